#!/usr/bin/env bash
# soft_run.sh LAUNCHER: libfabric's own unmodified programs work through "ofi4j soft-run".
# fi_pingpong's control port listens on all addresses, so this runs only in a network namespace of its own.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
launcher=$1

fail() {
    echo "FAILED: $*"
    exit 1
}

if [[ ${2-} != inside ]]; then
    if ! "$launcher" soft-run -- fi_info --version; then
        [[ ${CI-} == true ]] && exit 1 || exit 77
    fi
    if ! unshare --user --map-root-user --net true; then
        echo "skipped: this system does not allow a network namespace"
        [[ ${CI-} == true ]] && exit 1 || exit 77
    fi
    exec unshare --user --map-root-user --net bash "$0" "$launcher" inside
fi

ip link set lo up
TMPDIR=$(mktemp -d)
export TMPDIR
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$TMPDIR"' EXIT

# ping_pong LARGEST_SIZE ARGUMENT...: the size shows which fabric ran, since the program skips what is too long.
ping_pong() {
    local command=(timeout 60 "$launcher" soft-run -- fi_pingpong -p efa "${@:2}") table
    "${command[@]}" >/dev/null &
    server=$!
    until [[ -n $(ss -Hltn 'sport = 47592') ]]; do
        kill -0 "$server" || fail "the server of ${*:2} did not start"
        sleep 0.05
    done
    table=$("${command[@]}" 127.0.0.1) || fail "the client of ${*:2}"
    wait "$server" || fail "the server of ${*:2}"
    server=
    echo "$table"
    grep -qE "^$1 +10 +=10 " <<<"$table" || fail "${*:2} did not reach $1"
}

check_library() {
    local fabrics rdma
    fabrics=$("$launcher" soft-run -- fi_info -p efa)
    grep -qx ' *fabric: efa' <<<"$fabrics" || fail "fi_info lacks efa"
    grep -qx ' *fabric: efa-direct' <<<"$fabrics" || fail "fi_info lacks efa-direct"

    ping_pong 4k -e rdm -c
    ping_pong 4k -e dgram -c
    for rdma in all write read none; do
        OFI4J_SOFT_RDMA=$rdma ping_pong 1m -e rdm -m tagged
    done
}

check_refusal() {
    local complaint
    ! complaint=$("$launcher" soft-run -- fi_info -p efa 2>&1) || fail "$OFI4J_LIBFABRIC was accepted"
    grep -qF 'Install libfabric 2.1 or later' <<<"$complaint" || fail "$OFI4J_LIBFABRIC gave: $complaint"
}

check_library
IFS=: read -ra others <<<"${OFI4J_TEST_LIBFABRICS-}"
for library in "${others[@]}"; do
    release=$(LD_PRELOAD=$(realpath "$library") fi_info --version | sed -n 's/^libfabric: //p')
    echo "libfabric $release"
    case $release in
        1.* | 2.0.*) OFI4J_LIBFABRIC=$library check_refusal ;;
        *) OFI4J_LIBFABRIC=$library check_library ;;
    esac
done

# Release 2.0 has the symbol version of 2.1.
echo FABRIC_1.8 >"$TMPDIR/libfabric.so.1"
OFI4J_LIBFABRIC=$TMPDIR/libfabric.so.1 check_refusal
rm "$TMPDIR/libfabric.so.1"

for setting in RDMA=some DATAPATH=rings LIMITS=none REORDER=yes SEED=-1 TIMEOUT_MS=0 BIND=0.0.0.0; do
    if complaint=$(env "OFI4J_SOFT_$setting" "$launcher" soft-run -- fi_info -p efa 2>&1); then
        fail "$setting was accepted"
    fi
    grep -qi "${setting%=*}.* must be" <<<"$complaint" || fail "$setting gave: $complaint"
done

[[ -z $(ls -A "$TMPDIR") ]] || fail "the device left files behind: $(ls -A "$TMPDIR")"
