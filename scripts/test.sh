# shellcheck shell=bash
# "ofi4j test": every check. A failed one does not stop the others. It uses the functions of build.sh.

: "${root:?}" "${build:?}"
# shellcheck source=scripts/install.sh
source "$root/scripts/install.sh"

# The arguments of each "ofi4j conformance" run. An empty line is the default run, on every available target.
conformance_runs=(
    ""
)

# The arguments of each run between two network namespaces.
two_host_runs=(
    "java:efa soft:efa --rules MSG,TAG,RMA,SRX,PEER"
    "soft:efa-direct soft:efa-direct --rules MSG,RMA,RNR,ABORT-3"
)

summary=()
failures=0

# check NAME COMMAND...: exit code 77 says that the check cannot run here, which CI does not accept.
check() {
    local started=$SECONDS outcome=ok code=0
    note "checking: $1"
    "${@:2}" || code=$?
    if ((code == 77)) && [[ ${CI-} != true ]]; then
        outcome=SKIPPED
    elif ((code != 0)); then
        outcome=FAILED
        failures=$((failures + 1))
    fi
    summary+=("$(printf '%-7s %4d s  %s' $outcome $((SECONDS - started)) "$1")")
}

check_scripts() {
    find ofi4j .ci/run scripts native -type f \( -name '*.sh' -o -name ofi4j -o -name run \) -exec shellcheck -x {} +
}

check_c_format() {
    find native -name '*.[ch]' -exec clang-format --dry-run --Werror {} +
}

# Maven skips a compilation whose classes are current, and the static checks are part of it.
check_java() {
    rm -rf ./*/target/classes && mvn -B -ntp -Pchecks verify
}

build_strictly() {
    build_java
    # New packages may have made more of native/ buildable.
    rm -f "$build/native.stamp"
    build_native
    if [[ -f $build/native.failed ]]; then
        tail -n 40 "$build/native.log" >&2
        exit 1
    fi
}

run_every_check() {
    OFI4J_DEPS_PREFIX=${OFI4J_DEPS_PREFIX:+$(deps_prefix)}
    cd "$root" || exit 1
    install_packages
    locked install_libfabric
    locked build_strictly

    check "shell scripts" check_scripts
    check "launcher" scripts/launcher_test.sh
    check "C format" check_c_format
    check "native tests" ctest --test-dir "$build/native" --output-on-failure --no-tests=error
    check "Java static checks and tests" locked check_java
    local run arguments
    for run in "${conformance_runs[@]}"; do
        read -ra arguments <<<"$run"
        check "conformance $run" "$root/ofi4j" conformance "${arguments[@]}"
    done
    for run in "${two_host_runs[@]}"; do
        read -ra arguments <<<"$run"
        check "two hosts $run" scripts/two-hosts.sh "${arguments[@]}"
    done

    printf '%s\n' "" "${summary[@]}"
    ((failures == 0))
}
