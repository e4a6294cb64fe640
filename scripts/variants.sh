#!/usr/bin/env bash
# Runs the rules on the variants of the targets that a plain "ofi4j conformance" leaves out, two at a time.
# With --quick, it takes only some rules of ABORT, whose matrix is most of a run's time. A variant that differs from
# another run in one layer then takes only the rules that reach that layer.
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
others=INFO,LIFE,AV,MSG,TAG,RMA,ATOM,MR,SRX,WAIT,CQ,CNTR,RNR,FLOW,PEER,FORK
case $#:${1-} in
    0:)
        all=ABORT,$others raw=ABORT,SRX,WAIT
        rdma=$all sockets=$all
        ;;
    1:--quick)
        all=ABORT-3,ABORT-6,$others raw=ABORT-2,ABORT-5,SRX,WAIT
        rdma=INFO,MSG-1,RMA,MR,ABORT-3,CNTR
        sockets=LIFE,MSG-1,RMA-1,ABORT-3,SRX-3,WAIT,PEER,FORK
        ;;
    *)
        echo "usage: variants.sh [--quick]" >&2
        exit 2
        ;;
esac

# A target or pair, and its rules.
runs=(
    "soft:efa,rdma=none $all" "soft:efa,rdma=read $rdma" "soft:efa-direct,rdma=none $rdma"
    "soft:efa,guards=off $raw" "soft:efa-direct,guards=off $raw" "native:tcp,guards=off $raw" "native:shm,guards=off $raw"
    "soft:efa,shm=on SRX-7,WAIT-6,WAIT-10"
    "java:efa,rdma=none $all" "java:efa,rdma=read $rdma" "java:efa-direct,rdma=read $rdma" "java:efa,profile=2.6 $all"
)
for fabric in efa efa-direct; do
    runs+=("java:$fabric+soft:$fabric $all" "soft:$fabric+java:$fabric $all")
    runs+=("java:$fabric,link=shm,reorder=off $all" "java:$fabric,link=tcp,reorder=off $all")
    # Within one host, the plain target takes this link too.
    (($# > 0)) || runs+=("java:$fabric,link=shm $all")
    for io in io_uring epoll nio; do
        runs+=("java:$fabric,link=tcp,io=$io $sockets")
    done
done

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# Each lane takes the next run that the other has not taken. An unavailable target is a failure only in CI.
lane() {
    local run target rules started code verdict
    for run in "${runs[@]}"; do
        read -r target rules <<<"$run"
        mkdir "$logs/$target" 2>/dev/null || continue
        started=$SECONDS code=0 verdict=ok
        "$root/ofi4j" conformance --on "$target" --rules "$rules" >"$logs/$target/out" 2>&1 || code=$?
        if ((code == 2)) && [[ ${CI-} != true ]]; then
            verdict=SKIPPED
        elif ((code != 0)); then
            verdict=FAILED
            touch "$logs/failed"
            cat "$logs/$target/out"
        fi
        printf '%-7s %4d s  %-38s %s\n' $verdict $((SECONDS - started)) "$target" \
            "$(tail -n 2 "$logs/$target/out" | paste -sd ' ')"
    done
}

"$root/ofi4j" classpath >/dev/null
lane &
lane
wait
[[ ! -e $logs/failed ]]
