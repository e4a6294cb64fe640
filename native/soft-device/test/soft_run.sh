#!/usr/bin/env bash
# soft_run.sh LAUNCHER PATH_WITNESS: libfabric's own unmodified programs work through "ofi4j soft-run".
# fi_pingpong's control port listens on all addresses, so this runs only in a network namespace of its own.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
launcher=$1
witness=$2

fail() {
    echo "FAILED: $*"
    exit 1
}

if [[ ${3-} != inside ]]; then
    if ! "$launcher" soft-run -- fi_info --version; then
        [[ ${CI-} == true ]] && exit 1 || exit 77
    fi
    if ! unshare --user --map-root-user --net true; then
        echo "skipped: this system does not allow a network namespace"
        [[ ${CI-} == true ]] && exit 1 || exit 77
    fi
    exec unshare --user --map-root-user --net bash "$0" "$launcher" "$witness" inside
fi

ip link set lo up
TMPDIR=$(mktemp -d)
export TMPDIR
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$TMPDIR"' EXIT

# ping_pong DATA_PATH MAX_SIZE ARGUMENT...: the size shows which fabric ran, since the program skips what is too long.
ping_pong() {
    local path=$1
    shift
    local command=(timeout 60 env "LD_PRELOAD=$witness" "$launcher" soft-run -- fi_pingpong -p efa "${@:2}") table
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
    grep -qx "data path: $path" <<<"$table" || fail "${*:2} did not take the $path path"
}

check_library() {
    local fabrics rdma
    fabrics=$("$launcher" soft-run -- fi_info -p efa)
    grep -qx ' *fabric: efa' <<<"$fabrics" || fail "fi_info lacks efa"
    grep -qx ' *fabric: efa-direct' <<<"$fabrics" || fail "fi_info lacks efa-direct"
    fabrics=$(OFI4J_SOFT_DEVICES=32 "$launcher" soft-run -- fi_info -p efa -f efa-direct -d soft_31-rdm -v)
    grep -qx ' *bus_id: 132' <<<"$fabrics" || fail "fi_info does not put the last adapter at PCI 0000:84:00.0"

    # The direct data path came to efa-direct in 2.3, and to efa in 2.4. It needs efadv_query_cq at the build.
    local release on_efa=direct on_efa_direct=direct
    release=$("$launcher" soft-run -- fi_info --version | sed -n 's/^libfabric: //p')
    case $release in
        2.[12].*) on_efa=verbs on_efa_direct=verbs ;;
        2.3.*) on_efa=verbs ;;
    esac
    # shellcheck disable=SC2016 # The variable is that of the inner shell.
    "$launcher" soft-run -- sh -c 'grep -qaF efadv_query_cq "${LD_PRELOAD##*:}"' || on_efa=verbs on_efa_direct=verbs

    ping_pong $on_efa_direct 4k -e rdm -c
    ping_pong $on_efa_direct 4k -e dgram -c
    for rdma in all write read; do
        OFI4J_SOFT_RDMA=$rdma ping_pong $on_efa 1m -e rdm -m tagged
    done
    # libfabric never takes the rings of the oldest generation.
    OFI4J_SOFT_RDMA=none ping_pong verbs 1m -e rdm -m tagged
    OFI4J_SOFT_DATAPATH=verbs ping_pong verbs 4k -e rdm -c
    OFI4J_SOFT_DATAPATH=verbs ping_pong verbs 1m -e rdm -m tagged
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

for setting in RDMA=some DATAPATH=rings LIMITS=none REORDER=yes SEED=-1 TIMEOUT_MS=0 BIND=0.0.0.0 DEVICES=33; do
    if complaint=$(env "OFI4J_SOFT_$setting" "$launcher" soft-run -- fi_info -p efa 2>&1); then
        fail "$setting was accepted"
    fi
    grep -qi "${setting%=*}.* must be" <<<"$complaint" || fail "$setting gave: $complaint"
done

[[ -z $(ls -A "$TMPDIR") ]] || fail "the device left files behind: $(ls -A "$TMPDIR")"
