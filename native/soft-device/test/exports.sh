#!/usr/bin/env bash
# exports.sh DEVICE LIBFABRIC: the device defines every verb that libfabric imports, and exports nothing but its API.
set -euo pipefail

if [[ ! -f $2 ]]; then
    echo "no libfabric was found"
    [[ ${CI-} == true ]] && exit 1 || exit 77
fi

imports=$(nm -D --undefined-only "$2" | grep -oE '\b(_?ibv|efadv)_[a-z0-9_]+' | sort -u)
exports=$(nm -D --defined-only "$1" | awk '{ print $3 }' | sort -u)
grep -qx efadv_create_qp_ex <<<"$imports" || { echo "$2 has no EFA provider"; exit 1; }

missing=$(comm -23 <(echo "$imports") <(echo "$exports"))
[[ -z $missing ]] || { echo "not defined: $missing"; exit 1; }
# A version on an export would keep it from standing in for libibverbs's.
if grep -vxE '(ibv|efadv|ofi4j_soft)_[a-z0-9_]+' <<<"$exports"; then
    echo "these should not be exported"
    exit 1
fi
echo "all $(wc -l <<<"$imports") imports are defined"
