#!/usr/bin/env bash
# Runs the rules on the variants of the targets that a plain "ofi4j conformance" leaves out, two at a time.
# With --quick, it takes only some rules of ABORT, whose matrix is most of a run's time. A variant that differs from
# another run in one layer then takes only the rules that reach that layer.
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
        all=ABORT,$others,ADAPTER,HMEM raw=ABORT,SRX,WAIT
        rdma=$all sockets=$all verbs=$all wire=$all withheld=$all emulated=$all
        socket_fabrics=(efa efa-direct)
        ;;
    1:--quick)
        all=ABORT-3,ABORT-6,$others raw=ABORT-2,ABORT-5,SRX,WAIT
        rdma=INFO,MSG-1,RMA,MR,ABORT-3,CNTR
        emulated=INFO,MSG,RMA,ATOM,MR,ABORT-3,ABORT-6,SRX,CNTR,RNR,FLOW-2,FLOW-8,PEER-1,PEER-3,PEER-7,FORK,HMEM-4
        withheld=INFO,MR
        sockets=LIFE,MSG-1,RMA-1,ABORT-3,SRX-3,WAIT,PEER,FORK
        verbs=LIFE,MSG-1,RMA,ABORT-3,ABORT-6,WAIT,CQ,RNR
        wire=MSG,TAG,RMA,ATOM,ABORT-3,RNR,PEER,HMEM-1
        # Both fabrics share the sockets' code.
        socket_fabrics=(efa)
        ;;
    *) refuse "usage: variants.sh [--quick]" ;;
esac

# A target or pair, its rules, and for a run under C2 the packages of its providers.
runs=(
    "soft:efa,rdma=none,guards=partial $emulated" "soft:efa,rdma=read,guards=partial $rdma" "soft:efa-direct,rdma=none $rdma"
    "soft:efa,guards=partial INFO,ATOM,RMA-5,HMEM-4" "soft:efa,rdma=read $withheld"
    "soft:efa,guards=off $raw" "soft:efa-direct,guards=off $raw" "native:tcp,guards=off $raw" "native:shm,guards=off $raw"
    "soft:efa,shm=on,guards=partial SRX-7,WAIT-6,WAIT-10"
    "java:efa,rdma=none $emulated" "java:efa,rdma=read $rdma" "java:efa-direct,rdma=read $rdma" "java:efa,profile=2.6 $all"
)
for fabric in efa efa-direct; do
    # With atomics, which only efa has.
    soft=soft:${fabric/%efa/efa,guards=partial}
    runs+=("$soft,datapath=verbs $verbs" "$soft,rdma=write $rdma")
    runs+=("java:$fabric,guards=partial+$soft $all emulation bridge" "$soft+java:$fabric,guards=partial $wire")
    runs+=("java:$fabric,link=shm,reorder=off $all emulation" "java:$fabric,link=tcp,reorder=off $wire")
    # Within one host, the plain target takes this link too.
    (($# > 0)) || runs+=("java:$fabric,link=shm $all")
done
for fabric in "${socket_fabrics[@]}"; do
    for io in io_uring epoll nio; do
        runs+=("java:$fabric,link=tcp,io=$io $sockets")
    done
done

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
