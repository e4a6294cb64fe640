#!/usr/bin/env bash
# Checks that libraries need no newer symbol version than Amazon Linux 2 has: glibc 2.26, and the runtime of GCC 7.
#
#   scripts/old_glibc_test.sh [LIBRARY...]    the default is those that "ofi4j install" has put in the jars
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"

declare -A newest=([GLIBC]=2.26 [GLIBCXX]=3.4.24 [CXXABI]=1.3.11 [GCC]=7.0.0)

# Prints a line for each version that is too new or unknown, with the symbols that have it.
too_new() {
    local needs version limit
    needs=$(readelf --version-info --wide "$1" | sed -n '/^Version needs/,$ s/.*Name: \([^ ]*\).*/\1/p') || exit 2
    for version in $needs; do
        limit=${newest[${version%_*}]-}
        if [[ -z $limit ]] || ! printf '%s\n' "${version##*_}" "$limit" | sort -CV; then
            echo "$1 needs $version:" "$(readelf --dyn-syms --wide "$1" | grep -o "[^ ]*@$version " | tr -d '\n')"
        fi
    done
}

(($# > 0)) || set -- "$build"/packages/*/ofi4j-native/*/*.so
faults=$(for library; do too_new "$library"; done)
if [[ -n $faults ]]; then
    printf '%s\n' "$faults" >&2
    note "use an older function, or add it to cmake/Ofi4jOldGlibc.cmake"
    exit 1
fi

# A library that needs a version from the future proves that the check can fail.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'GLIBC_2.100 { future; };' >"$work/map"
"${CC:-cc}" -shared -fPIC -x c -o "$work/libfuture.so" "-Wl,--version-script=$work/map" - <<<'void future(void) {}'
"${CC:-cc}" -shared -fPIC -x c -o "$work/libuser.so" - "-L$work" -lfuture <<<'void future(void); void use(void) { future(); }'
if [[ $(too_new "$work/libuser.so") != *future@GLIBC_2.100* ]]; then
    note "the check does not notice a newer version"
    exit 1
fi
note "$# libraries need nothing newer than glibc ${newest[GLIBC]}"
