#!/usr/bin/env bash
# Runs the shim and the soft device under sanitizers.
#   (nothing)         their C tests and the canaries, under ASan with UBSan, and under TSan
#   --long            those ten times, and then the rules through a JVM that has ASan preloaded
#   --fuzz [SECONDS]  libFuzzer on the soft device's frames, for ten minutes unless told otherwise; it needs Clang
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"

export UBSAN_OPTIONS=print_stacktrace=1
# libfabric is not instrumented, so TSan would see its copies but not its atomics.
export TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0:ignore_noninstrumented_modules=1

# compile FOLDER SANITIZERS CMAKE_OPTION...
compile() {
    mkdir -p "$1"
    if ! compile_native "$1" "-DOFI4J_SANITIZE=$2" "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g" -DOFI4J_JNI_SOURCES=none \
        "${@:3}" >"$1/build.log" 2>&1; then
        tail -n 40 "$1/build.log" >&2
        exit 1
    fi
    if [[ ! -x $1/shim/test/shim-test ]]; then
        note "the soft device or libfabric is missing; \"./ofi4j test\" installs them"
        exit 77
    fi
}

# c_tests SANITIZERS LEFT_OUT ROUNDS
c_tests() {
    local folder=$build/sanitize-${1%,*}
    compile "$folder" "$1"
    ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel 2 --repeat "until-fail:$3" -E "$2"
}

all_c_tests() {
    c_tests address,undefined 'soft-run|soft-exports' "$1"
    # The fuzzer has one thread.
    c_tests thread 'soft-run|soft-exports|soft-fuzz' "$1"
}

# The JVM handles SIGSEGV itself and never frees its own memory. TSan cannot run it at all.
rules_in_jvm() {
    local folder=$build/sanitize-jvm path target
    "$root/ofi4j" classpath >/dev/null
    compile "$folder" address,undefined "-DOFI4J_JNI_SOURCES=$root/jni-bridge/target/jni"
    path=$folder/lib:$root/cli/target/classes:$(<"$root/cli/target/classpath.txt")
    rm -f "$folder"/report.*
    local code=0 log=log_path=$folder/report
    for target in soft:efa-direct {soft:efa,native:tcp,native:shm},guards=partial; do
        LD_PRELOAD="$("${CC:-cc}" -print-file-name=libasan.so) $("${CXX:-c++}" -print-file-name=libstdc++.so)" \
            ASAN_OPTIONS=handle_segv=0:detect_leaks=0:$log UBSAN_OPTIONS=$UBSAN_OPTIONS:$log \
            "$java" -cp "$path" org.ofi4j.cli.Main conformance --on "$target" | tail -n 20 || code=1
    done
    # A case that is known to crash libfabric would otherwise hide a report.
    if cat "$folder"/report.* 2>/dev/null; then code=1; fi
    return $code
}

fuzz() {
    local folder=$build/sanitize-fuzz
    if ! have clang; then
        note "libFuzzer needs Clang (Debian: clang and libclang-rt-dev)"
        exit 77
    fi
    compile "$folder" address,undefined -DCMAKE_C_COMPILER=clang -DOFI4J_LIBFUZZER=ON
    mkdir -p "$folder/corpus"
    "$folder/soft-device/fuzz/soft-fuzz" "$folder/corpus" "-max_total_time=$1" -max_len=2048 -len_control=0 \
        -timeout=60 -verbosity=0 -print_final_stats=1 "-artifact_prefix=$folder/"
}

case $#:${1-} in
    0:) all_c_tests 1 ;;
    1:--long)
        all_c_tests 10
        rules_in_jvm
        ;;
    [12]:--fuzz) fuzz "${2:-600}" ;;
    *) refuse "usage: sanitize.sh [--long | --fuzz [SECONDS]]" ;;
esac
