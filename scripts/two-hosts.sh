#!/usr/bin/env bash
# Runs the rules, or a benchmark, between two network namespaces, which stand in for two hosts.
#
#   scripts/two-hosts.sh TARGET_A TARGET_B [bench NAME] [OPTION...]
#
# The options go to the side that connects. The namespaces have no name, no route to anywhere else, and end with
# their processes, so nothing is left behind even if this script is killed. It needs root or user namespaces.
# The exit status is that of the side that connects, or 77 if namespaces cannot be made here.
set -euo pipefail

readonly HOST_A=192.0.2.1 HOST_B=192.0.2.2 PORT=7471 UNAVAILABLE=77
ofi4j=$(dirname "$(readlink -f "$0")")/../ofi4j

if (($# < 2)) || [[ $# == 3 && $3 == bench ]]; then
    echo "usage: $0 TARGET_A TARGET_B [bench NAME] [OPTION...]" >&2
    exit 2
fi

if [[ -z ${OFI4J_IN_HOST_A:-} ]]; then
    isolate=(unshare --net)
    ((EUID == 0)) || isolate+=(--user --map-root-user)
    if ! why=$("${isolate[@]}" ip link set lo up 2>&1); then
        echo "SKIPPED: this needs unshare, ip, and root or user namespaces: $why" >&2
        exit "$UNAVAILABLE"
    fi
    "$ofi4j" classpath >/dev/null # A first build needs the network.
    OFI4J_IN_HOST_A=1 exec "${isolate[@]}" "$0" "$@"
fi

target_a=$1 target_b=$2
shift 2
run=("$ofi4j" conformance)
if [[ ${1-} == bench ]]; then
    run=("$ofi4j" bench "$2")
    shift 2
fi

# Host B lives as long as this process, which waits for the end of its input.
coproc holder { exec unshare --net sh -c 'echo; exec cat'; }
read -r -u "${holder[0]}"
# shellcheck disable=SC2154 # coproc sets it.
host_b=$holder_PID
on_b=(nsenter --target "$host_b" --net)

ip link add name veth-a type veth peer name veth-b netns "$host_b"
ip -batch - <<<"address add $HOST_A/30 dev veth-a
link set veth-a up
link set lo up"
"${on_b[@]}" ip -batch - <<<"address add $HOST_B/30 dev veth-b
link set veth-b up
link set lo up"

exec {said}< <(exec setpriv --pdeathsig TERM "${on_b[@]}" "${run[@]}" --listen "$PORT" --on "$target_b,bind=$HOST_B")
listener=$!
read -r -u "$said" || exit 2 # It listens, or has said on standard error why not.

status=0
"${run[@]}" --connect "$HOST_B:$PORT" --on "$target_a,bind=$HOST_A" "$@" || status=$?
if ((status <= 1)); then
    wait "$listener"
fi
exit "$status"
