# shellcheck shell=bash
# "ofi4j test": every check. A failed one does not stop the others. It uses the functions of build.sh.

: "${root:?}" "${build:?}" "${brief_jvm:?}"
# shellcheck source=scripts/install.sh
source "$root/scripts/install.sh"
# shellcheck source=scripts/peers.sh
source "$root/scripts/peers.sh"
# shellcheck source=scripts/snapshot.sh
source "$root/scripts/snapshot.sh"

# The arguments of each run between two network namespaces.
two_host_runs=(
    "java:efa soft:efa --rules MSG,TAG,RMA,SRX,PEER"
    "soft:efa-direct soft:efa-direct --rules MSG,RMA,RNR,ABORT-3"
    "java:efa soft:efa bench rma-bw --size 64K --verify --seconds 0.05 --warm-up 0.1"
)

# The arguments of each "ofi4j diff" run.
diff_runs=(
    "--on java:efa --on soft:efa --seed 1 --cases 40"
    "--on java:efa --on soft:efa,guards=partial --seed 41 --cases 60"
    "--on java:efa-direct --on soft:efa-direct --seed 1 --cases 100"
)

# The bridge's targets for "ofi4j bench mr-abort". The benchmarks' own tests run it on the Java provider.
abort_runs=(
    "soft:efa --op read --close target"
    "soft:efa-direct --mode partial --op writedata"
    "native:shm,guards=partial --mode tagged"
)

# A line for each check that has ended. It is a file, since checks run side by side.
summary=$build/checks.txt
queue_logs=$build/logs/checks

# check NAME COMMAND...: exit code 77 says that the check cannot run here, which CI does not accept.
check() {
    local outcome=ok code=0 TIMEFORMAT='%0R %0U %0S' times=$build/times.$BASHPID elapsed user system
    note "checking: $1"
    { time "${@:2}" 2>&4 4>&- || code=$?; } 4>&2 2>"$times"
    read -r elapsed user system <"$times"
    rm "$times"
    if ((code == 77)) && [[ ${CI-} != true ]]; then
        outcome=SKIPPED
    elif ((code != 0)); then
        outcome=FAILED
    fi
    printf '%-7s %4d s %4d s of CPU  %s\n' $outcome "$elapsed" $((user + system)) "$1" >>"$summary"
}

# Runs a command whose JVMs are all short-lived, with ofi4j's assertions.
briefly() {
    JAVA_TOOL_OPTIONS="$brief_jvm -ea:org.ofi4j... ${JAVA_TOOL_OPTIONS-}" "$@"
}

needs() {
    have "$1" || {
        note "SKIPPED: this needs $1"
        return 77
    }
}

check_scripts() {
    needs shellcheck || return
    find ofi4j .ci/run scripts native -type f \( -name '*.sh' -o -name ofi4j -o -name run \) -exec shellcheck -x {} +
}

check_c_format() {
    needs clang-format || return
    find cmake native -name '*.[ch]' -exec clang-format --dry-run --Werror {} +
}

# Maven skips a compilation whose classes are current, and the static checks are part of it.
check_java() {
    rm -rf ./*/target/classes {benchmarks/{peers,netty},{docs,netty}/examples,spark/cluster}/target/classes &&
        mvn -B -ntp --fail-at-end -Pchecks,peers,microbenchmarks,netty,spark verify
}

newer_jdk() {
    local home
    for home in "${OFI4J_NEWER_JDK-}" /usr/lib/jvm/*25*; do
        if [[ -x $home/bin/java ]]; then
            printf '%s\n' "$home"
            return
        fi
    done
    note "no JDK 25 is under /usr/lib/jvm or named by OFI4J_NEWER_JDK"
    return 77
}

# The simulation's test pins the digest of a trace, so this also shows that a seed replays on either JDK.
check_tests_on_newer_jdk() {
    local home
    home=$(newer_jdk) || return
    mvn -B -ntp -q test -pl java-provider -am "-Djvm=$home/bin/java" \
        '-Dtest=SimulationTest,NetworkTest,MonitoringTest,!SimulationTest#manyEndpoints*'
}

check_rules_on_newer_jdk() {
    local home
    home=$(newer_jdk) || return
    # The archive of classes fits only the JDK that made it.
    JAVA_HOME=$home JAVA_TOOL_OPTIONS="$brief_jvm -ea:org.ofi4j..." \
        "$root/ofi4j" conformance --on java:efa+soft:efa --rules MSG,RMA-1,ABORT-3,SRX,WAIT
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

prepare_checks() {
    OFI4J_DEPS_PREFIX=${OFI4J_DEPS_PREFIX:+$(deps_prefix)}
    cd "$root" || exit 1
    # Tests have JVMs of their own.
    export MAVEN_OPTS=${MAVEN_OPTS:-$brief_jvm}
    install_packages
    locked install_libfabric
    locked install_tools
    locked build_strictly
    : >"$summary"
}

summarise_checks() {
    printf '\n%s\n%d s in all\n' "$(<"$summary")" $SECONDS
    ! grep -q ^FAILED "$summary"
}

# queued NAME COMMAND...: runs the next check of the queue, unless another lane has taken it.
queued() {
    local log=$queue_logs/$((++position)).log
    (set -C && : >"$log") 2>/dev/null || return 0
    check "$@" </dev/null >"$log" 2>&1
}

# These need only a build, so they run beside Maven. The longest come first, so that the lanes end together.
work_through_queue() {
    local position=0 run arguments
    queued "conformance on the variants, some under C2" on_snapshot env OFI4J_ONE_LANE=1 scripts/variants.sh --quick
    queued "conformance on every available target" on_snapshot "$root/ofi4j" conformance
    queued "ABORT, SRX and WAIT on libfabric ${releases[0]}" on_snapshot scripts/releases.sh --quick "${releases[0]}"
    queued "sanitizers" scripts/sanitize.sh
    for run in "${two_host_runs[@]}"; do
        read -ra arguments <<<"$run"
        queued "two hosts $run" on_snapshot scripts/two-hosts.sh "${arguments[@]}"
    done
    queued "the rules on a newer JDK" on_snapshot check_rules_on_newer_jdk
    for run in "${diff_runs[@]}"; do
        read -ra arguments <<<"$run"
        queued "diff $run" on_snapshot "$root/ofi4j" diff "${arguments[@]}" --save "$build/diff"
    done
    for run in "${abort_runs[@]}"; do
        read -ra arguments <<<"$run"
        queued "mr-abort on $run" on_snapshot "$root/ofi4j" bench mr-abort --regions 256 --rounds 2 --verify \
            --on "${arguments[@]}"
    done
    queued "shell scripts" check_scripts
    queued "launcher" scripts/launcher_test.sh
    queued "installer" scripts/install_test.sh
    queued "C format" check_c_format
}

# The rules wait much of the time for timers and silences, so two lanes of them fill about one core.
start_queue() {
    locked take_snapshot
    rm -rf "$queue_logs"
    mkdir -p "$queue_logs"
    note "the rules and the other checks that need no Maven run beside it, and write to $queue_logs"
    # Job control gives them a process group, by which an interrupted run ends them all.
    set -m
    (
        on_snapshot true # This makes the archive of classes.
        work_through_queue | work_through_queue
    ) </dev/null &
    queue_lanes=$!
    set +m
    trap 'kill -- "-$queue_lanes" 2>/dev/null' EXIT
}

finish_queue() {
    local code=0
    work_through_queue
    wait "$queue_lanes" || code=$?
    trap - EXIT
    find "$queue_logs" -name '*.log' -print0 | sort -zV | xargs -0 cat
    ((code == 0)) || echo "FAILED  a lane of the queue ended with status $code" >>"$summary"
}

# The queue's output is thousands of lines, and a CI service shows the end first.
repeat_failed_rules() {
    awk '/^FAIL / { left = 8 } left-- > 0 || /^  rerun: /' "$queue_logs"/*.log | head -n 40 | cut -c 1-240
}

run_every_check() {
    prepare_checks
    provide_ucx
    # The soft device's own tests take this library too. If it is missing, the check of that release says so.
    if locked provide_release "${releases[0]}"; then
        export OFI4J_TEST_LIBFABRICS=${OFI4J_TEST_LIBFABRICS:-$build/releases/${releases[0]}/lib/libfabric.so.1}
    fi
    start_queue
    check "native tests" ctest --test-dir "$build/native" --output-on-failure --no-tests=error --parallel 2
    check "Java static checks and tests" locked check_java
    check "the simulation on a newer JDK" check_tests_on_newer_jdk
    check "packages" briefly scripts/packages_test.sh
    check "the jars' libraries load on glibc 2.26" scripts/old_glibc_test.sh
    check "compatibility of the API" briefly scripts/compatibility.sh
    check "a small job on Spark" on_clusters ClusterChecks small
    check "races" scripts/races.sh
    finish_queue
    summarise_checks || {
        repeat_failed_rules
        return 1
    }
}

# "ofi4j test --releases [VERSION...]"
run_on_releases() {
    local version
    (($# > 0)) || set -- "${releases[@]}"
    for version; do
        [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
            refuse "\"$version\" is no release of libfabric. The tested ones are: ${releases[*]}"
    done
    conda_client >/dev/null || refuse "install micromamba, mamba or conda, which gets the releases from conda-forge"
    prepare_checks
    locked take_snapshot
    use_snapshot
    scripts/releases.sh "$@"
}
