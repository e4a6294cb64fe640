#!/usr/bin/env bash
# Runs the rules and the manual's examples on conda-forge's releases of libfabric, two runs at a time.
#
#   scripts/releases.sh [--quick] VERSION...
#
# With --quick, it takes only ABORT, SRX and WAIT on the two soft: targets. It exits with 77 without a conda client.
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
# shellcheck source=scripts/runs.sh
source "$root/scripts/runs.sh"

quick=false
if [[ ${1-} == --quick ]]; then
    quick=true
    shift
fi
(($# > 0)) || refuse "usage: releases.sh [--quick] VERSION..."

is_at_least() {
    printf '%s\n' "$2" "$1" | sort -CV
}

# Prints the runs of a release, one "VERSION TARGET [RULES]" a line.
runs_of() {
    local targets=(soft:efa soft:efa-direct)
    if $quick; then
        printf "$1 %s ABORT,SRX,WAIT,HMEM-1,HMEM-8\n" "${targets[@]}"
        return
    fi
    # The default is the direct data path, which efa-direct has from 2.3 on, and efa from 2.4 on: see where efa_cq.c
    # calls efa_data_path_direct_cq_initialize. Before that, datapath=verbs would repeat the default's run.
    if is_at_least "$1" 2.4; then targets+=("soft:efa,datapath=verbs,guards=partial"); fi
    if is_at_least "$1" 2.3; then targets+=("soft:efa-direct,datapath=verbs"); fi
    printf "$1 %s\n" "${targets[@]}" native:{tcp,shm},guards=partial examples bridge
    printf "$1 %s ATOM,RMA-5\n" soft:efa,guards=partial
    printf "$1 %s MSG,TAG,RMA,STALL\n" java:efa+soft:efa soft:efa+java:efa
}

# run_tests MODULE TESTS: they end as a run of the rules does, with their totals.
run_tests() {
    local code=0 said
    # The snapshot's archive of classes does not fit Maven's class path. With CI set, a missing target fails.
    said=$(cd "$root" && locked env -u JAVA_TOOL_OPTIONS CI=true mvn -B -ntp test -pl "$1" -am "-Dtest=$2" </dev/null) ||
        code=$?
    printf '%s\n' "$said"
    [[ $said =~ .*Tests\ run:\ ([1-9][0-9]*),\ Failures:\ ([0-9]+),\ Errors:\ ([0-9]+),\ Skipped:\ ([0-9]+) ]] || return 1
    local failed=$((BASH_REMATCH[2] + BASH_REMATCH[3])) skipped=${BASH_REMATCH[4]}
    echo "$((BASH_REMATCH[1] - failed - skipped)) passed, $failed failed, $skipped skipped"
    return $code
}

run_one() {
    export OFI4J_LIBFABRIC=$build/releases/$1/lib/libfabric.so.1
    if [[ $2 == examples ]]; then
        run_tests docs/examples 'ExamplesTest#hello+cacheBlocks+fileServer+nettyServer'
    elif [[ $2 == bridge ]]; then
        run_tests jni-bridge ReleaseTest,DepartedPeersTest
    else
        # A release that lacks a target has failed, where a variant would be skipped.
        "$root/ofi4j" conformance --on "$2" ${3:+--rules "$3"} --html "$log.html" || return 1
    fi
}

runs=()
for version in $(printf '%s\n' "$@" | sort -uV); do
    provide_release "$version" || exit
    mapfile -t -O ${#runs[@]} runs < <(runs_of "$version")
done
"$root/ofi4j" classpath >/dev/null
run_all "$build/logs/releases" 2 "${runs[@]}"
