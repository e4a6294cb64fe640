#!/usr/bin/env bash
# exports.sh DEVICE LIBFABRIC...: the device defines every verb that each libfabric imports, and exports nothing but
# its API. The libraries in OFI4J_TEST_LIBFABRICS count too.
set -euo pipefail

if [[ ! -f $2 ]]; then
    echo "no libfabric was found"
    [[ ${CI-} == true ]] && exit 1 || exit 77
fi

exports=$(nm -D --defined-only "$1" | awk '{ print $3 }' | sort -u)
# A version on an export would keep it from standing in for libibverbs's.
if grep -vxE '(_?ibv|efadv|ofi4j_soft)_[a-z0-9_]+' <<<"$exports"; then
    echo "these should not be exported"
    exit 1
fi

IFS=: read -ra others <<<"${OFI4J_TEST_LIBFABRICS-}"
for library in "${@:2}" "${others[@]}"; do
    imports=$(nm -D --undefined-only "$library" | { grep -oE '\b(_?ibv|efadv)_[a-z0-9_]+' || true; } | sort -u)
    grep -qx efadv_create_qp_ex <<<"$imports" || { echo "$library has no EFA provider"; exit 1; }
    missing=$(comm -23 <(echo "$imports") <(echo "$exports"))
    [[ -z $missing ]] || { echo "$library imports what is not defined: $missing"; exit 1; }
    echo "all $(wc -l <<<"$imports") imports of $library are defined"
done
