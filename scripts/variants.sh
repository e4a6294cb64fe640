#!/usr/bin/env bash
# Runs the rules on the variants of the targets that a plain "ofi4j conformance" leaves out, two at a time.
# With --quick, it takes only some rules of ABORT, whose matrix is most of a run's time. A variant that differs from
# another run in one layer then takes only the rules that reach that layer, and mere combinations are left out.
# Some runs use the optimising compiler, C2, as a user's program does. They fail unless it has compiled the hot paths.
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
# shellcheck source=scripts/runs.sh
source "$root/scripts/runs.sh"

others=INFO,LIFE,AV,MSG,TAG,RMA,ATOM,MR,SRX,WAIT,CQ,CNTR,RNR,FLOW,PEER,FORK
case $#:${1-} in
    0:)
        all=ABORT,$others,ADAPTER,HMEM,BATCH raw=ABORT,SRX,WAIT
        rdma=$all sockets=$all verbs=$all wire=$all withheld=$all emulated=$all direct=$all
        ;;
    1:--quick)
        all=ABORT-3,ABORT-6,$others raw=ABORT-2,SRX,WAIT
        rdma=INFO,MSG-1,RMA,MR,ABORT-3,CNTR
        emulated=INFO,MSG,RMA,ATOM,MR,ABORT-3,ABORT-6,SRX,CNTR,RNR,FLOW-2,FLOW-8,PEER-1,PEER-3,PEER-7,FORK,HMEM-4
        withheld=INFO,MR
        sockets=LIFE,MSG-1,RMA-1,ABORT-3,SRX-3,WAIT,PEER,FORK
        verbs=LIFE,MSG-1,RMA,ABORT-3,ABORT-6,WAIT,CQ,RNR
        wire=MSG,TAG,RMA,ATOM,ABORT-3,RNR,PEER,HMEM-1
        direct=MSG,RMA,ABORT-3,ABORT-6,WAIT,RNR
        ;;
    *) refuse "usage: variants.sh [--quick]" ;;
esac

# With atomics, which only efa has.
soft=soft:efa,guards=partial
# A target or pair, its rules, and for a run under C2 the packages of its providers.
runs=(
    "soft:efa,rdma=none,guards=partial $emulated" "soft:efa-direct,rdma=none $rdma" "soft:efa,rdma=read $withheld"
    "$soft INFO,ATOM,RMA-5,HMEM-4" "$soft,rdma=write $rdma" "soft:efa,shm=on,guards=partial SRX-7,WAIT-6,WAIT-10"
    "soft:efa,guards=off $raw" "soft:efa-direct,guards=off $raw" "native:tcp,guards=off $raw" "native:shm,guards=off $raw"
    "$soft,datapath=verbs $verbs" "soft:efa-direct,datapath=verbs $verbs"
    "java:efa,rdma=none $emulated" "java:efa,rdma=read $rdma" "java:efa,profile=2.6 $all"
    "java:efa,guards=partial+$soft $all emulation bridge" "$soft+java:efa,guards=partial $wire"
    "java:efa-direct,guards=partial+soft:efa-direct $direct emulation bridge"
    "java:efa,link=shm,reorder=off $all emulation" "java:efa-direct,link=shm,reorder=off $direct emulation"
    "java:efa,link=tcp,reorder=off $wire" "java:efa,link=tcp,io="{epoll,nio}" $sockets"
)
# These combine layers that the runs above reach one by one. The plain target takes shm within a host, and io_uring.
(($# > 0)) || runs+=(
    "soft:efa,rdma=read,guards=partial $all" "soft:efa-direct,rdma=write $all" "java:efa-direct,rdma=read $all"
    "soft:efa-direct+java:efa-direct,guards=partial $all" "java:efa-direct,link=tcp,reorder=off $all"
    "java:"{efa,efa-direct}",link=shm $all"
    "java:efa,link=tcp,io=io_uring $all" "java:efa-direct,link=tcp,io="{io_uring,epoll,nio}" $all"
)

# compiled_by_c2 PATTERN AT_LEAST: whether C2, which is level 4, has compiled so many methods in this run.
compiled_by_c2() {
    local count
    count=$(cat "$log".jit.* | grep -oE "Installing method \(4\) $1[^ ]*" | sort -u | wc -l)
    echo "C2 has compiled $count methods that match $1"
    ((count >= $2)) || { echo "FAILED: that is fewer than $2" && return 1; }
}

run_one() {
    if (($# == 2)); then
        "$root/ofi4j" conformance --on "$1" --rules "$2"
        return
    fi
    # This variable overrides the workers' own options. With the low thresholds, most rules meet compiled code.
    # The directives spare C2 the work on JUnit and the rules themselves.
    local package options=(-XX:TieredStopAtLevel=4 -XX:CompileThresholdScaling=1 -XX:CompileCommand=quiet
        '-XX:CompileCommand=CompileThresholdScaling,org.ofi4j.*::*,0.2'
        '-XX:CompileCommand=CompileThresholdScaling,org.ofi4j.bridge.*::*,0.01'
        -XX:+UnlockDiagnosticVMOptions -XX:-DisplayVMOutput "'-XX:CompilerDirectivesFile=$root/config/c2-directives.json'"
        "'-Xlog:nmethod+install:file=\"$log.jit.%p\"::filecount=0'")
    _JAVA_OPTIONS=${options[*]} "$root/ofi4j" conformance --on "$1" --rules "$2" || return
    for package in 'internal\.core' "${@:3}"; do
        compiled_by_c2 "org\\.ofi4j\\.$package\\." 15 || return
    done
}

"$root/ofi4j" classpath >/dev/null
run_all "$build/logs/variants" 1 "${runs[@]}"
