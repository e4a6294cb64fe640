#!/usr/bin/env bash
# Installs the jars into a repository of its own, and builds and runs scripts/consumer against them in a temporary folder.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
repository=$work/repository
has_aarch64=false
if [[ $(uname -m) == aarch64 ]] || have aarch64-linux-gnu-g++; then has_aarch64=true; fi

fail() {
    note "packages: $*"
    exit 1
}

# It shares the user's downloads, and keeps ofi4j's jars from the user's repository.
make_repository() {
    local folder
    mkdir -p "$repository/org"
    for folder in ~/.m2/repository/* ~/.m2/repository/org/*; do
        case ${folder#~/.m2/repository/} in
            org | org/ofi4j | *\*) ;;
            *) ln -s "$folder" "$repository/${folder#~/.m2/repository/}" ;;
        esac
    done
}

# expect_entry MODULE CLASSIFIER PATTERN
expect_entry() {
    local entries
    entries=$("${java%java}jar" --list --file "$repository/org/ofi4j/ofi4j-$1"/*/"ofi4j-$1"-*"-$2.jar")
    grep -q "$3" <<<"$entries" || fail "the $2 jar of $1 lacks $3"
}

check_jars() {
    local module library
    for module in api java-provider jni-bridge conformance; do
        expect_entry $module sources '\.java$'
        expect_entry $module javadoc '^index\.html$'
    done
    for library in bridge soft-device soft-loader; do
        expect_entry jni-bridge "linux-$(uname -m)" "linux-$(uname -m)/libofi4j-$library.so"
        $has_aarch64 || continue
        expect_entry jni-bridge linux-aarch64 "linux-aarch64/libofi4j-$library.so"
        readelf -h "$packages/linux-aarch64/ofi4j-native/linux-aarch64/libofi4j-$library.so" | grep -q AArch64 ||
            fail "libofi4j-$library.so is not for aarch64"
    done
}

# expect_transfers TEXT JAVA_OPTION... -- TARGET...: each target carries the word, and the output has the text.
expect_transfers() {
    local text=$1 options=() said target
    shift
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    said=$(timeout 120 "$java" "${options[@]}" consumer.Transfer "${@:2}")
    printf '%s\n' "$said"
    for target in "${@:2}"; do
        [[ $said == *"$target carried hello"* ]] || fail "$target carried nothing"
    done
    [[ $said == *"$text"* ]] || fail "no transfer ran on $text"
}

make_repository
locked install_jars "-Dmaven.repo.local=$repository"
check_jars

OFI4J_LIBFABRIC=${OFI4J_LIBFABRIC:-$(find_libfabric_2)}
export OFI4J_LIBFABRIC
cp -R "$root/scripts/consumer" "$work/project"
cd "$work/project"
mvn -B -ntp -q test dependency:build-classpath "-Dmaven.repo.local=$repository" "-Dplatform=linux-$(uname -m)" \
    -DincludeScope=runtime -Dmdep.outputFile=jars </dev/null
for suite in Java Soft; do
    report=$(<target/surefire-reports/consumer.${suite}RulesTest.txt)
    [[ $report =~ run:\ ([0-9]+).*Skipped:\ ([0-9]+) ]] || fail "${suite}RulesTest has no report"
    ((BASH_REMATCH[1] > BASH_REMATCH[2])) || fail "no rule passed in ${suite}RulesTest: $report"
done

jars=$(<jars)
[[ $jars != *"$root"* ]] || fail "the class path reaches into the checkout"
targets=(java:efa sim:efa native:tcp soft:efa soft:efa-direct)
expect_transfers libfabric -cp "target/classes:$jars" -- "${targets[@]}"
expect_transfers libfabric -cp target/classes -p "$jars" --add-modules ALL-MODULE-PATH -- "${targets[@]}"
# With no native code at all, as on macOS.
expect_transfers "(nio)" -cp "target/classes:$(tr : '\n' <jars | grep -v 'linux-\|jni-bridge' | paste -sd:)" -- java:efa

if ! $has_aarch64; then
    note "SKIPPED: the jar for aarch64, which needs aarch64-linux-gnu-g++. All else passed."
    exit 77
fi
