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

# expect_entry MODULE CLASSIFIER PATTERN
expect_entry() {
    local entries pom=("$repository/org/ofi4j/ofi4j-$1"/*/*.pom)
    entries=$("${java%java}jar" --list --file "${pom[0]%.pom}${2:+-$2}.jar")
    grep -q "$3" <<<"$entries" || fail "the ${2:-main} jar of $1 lacks $3"
}

check_jars() {
    local module library
    for module in api java-provider jni-bridge streams netty junit conformance; do
        expect_entry $module sources '\.java$'
        expect_entry $module javadoc '^index\.html$'
    done
    for library in {epoll,io_uring42}_{x86_64,aarch_64}; do
        expect_entry java-provider '' "liborg_ofi4j_shaded_netty_transport_native_$library.so"
    done
    expect_entry java-provider '' third-party/NOTICE.txt
    expect_entry java-provider '' third-party/Apache-2.0.txt
    for library in bridge soft-device soft-loader; do
        expect_entry jni-bridge "linux-$(uname -m)" "linux-$(uname -m)/libofi4j-$library.so"
        $has_aarch64 || continue
        expect_entry jni-bridge linux-aarch64 "linux-aarch64/libofi4j-$library.so"
        readelf -h "$packages/linux-aarch64/ofi4j-native/linux-aarch64/libofi4j-$library.so" | grep -q AArch64 ||
            fail "libofi4j-$library.so is not for aarch64"
    done
}

# expect_transfers TEXT JAVA_OPTION... MAIN_CLASS -- TARGET...: each target carries the word, and the output has the text.
expect_transfers() {
    local text=$1 options=() said target
    shift
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    said=$(timeout 120 "$java" "${options[@]}" "${@:2}")
    printf '%s\n' "$said"
    for target in "${@:2}"; do
        # Containers often forbid io_uring.
        [[ ${CI-} != true && $target == *io_uring && $said == *"$target is refused by the kernel"* ]] ||
            [[ $said == *"$target carried hello"* ]] || fail "$target carried nothing"
    done
    [[ $said == *"$text"* ]] || fail "no transfer ran on $text"
}

# host_netty VERSION: prints the class path of that Netty, with epoll and without io_uring.
host_netty() {
    local processor
    processor=$(uname -m)
    mvn -B -ntp -q -f "$root/config/host-netty.xml" dependency:build-classpath "-Dnetty.version=$1" \
        "-Dnetty.platform=linux-${processor/aarch64/aarch_64}" "-Dmdep.outputFile=$work/netty" </dev/null >&2
    cat "$work/netty"
}

check_beside_netty() {
    local version netty checkout each_io=("java:efa,link=tcp,io="{io_uring,epoll,nio})
    local as_modules=(--add-modules ALL-MODULE-PATH -cp target/classes consumer.NettyHost)
    checkout=$(class_path)
    [[ $jars != */io/netty/* && $jars != */org/agrona/* ]] || fail "the installed poms bring Netty or Agrona"
    expect_transfers "has no Netty" -cp "target/classes:$jars" consumer.NettyHost -- "${each_io[@]}"
    expect_transfers "has no Netty" -p "$jars" "${as_modules[@]}" -- "${each_io[@]}"
    for version in 4.1.118.Final 4.2.7.Final; do
        netty=$(host_netty $version)
        expect_transfers "has Netty" -cp "$netty:target/classes:$jars" consumer.NettyHost -- "${each_io[@]}"
        expect_transfers "has Netty" -p "$netty:$jars" "${as_modules[@]}" -- "${each_io[@]}"
        expect_transfers "has Netty" -cp "$netty:target/classes:$checkout" consumer.NettyHost -- "${each_io[@]}"
    done
}

make_repository "$repository"
locked install_jars "-Dmaven.repo.local=$repository"
check_jars

OFI4J_LIBFABRIC=${OFI4J_LIBFABRIC:-$(find_libfabric_2)}
export OFI4J_LIBFABRIC
cp -R "$root/scripts/consumer" "$work/project"
cd "$work/project"
mvn -B -ntp -q test dependency:build-classpath "-Dmaven.repo.local=$repository" "-Dplatform=linux-$(uname -m)" \
    -DincludeScope=runtime -Dmdep.outputFile=jars </dev/null
for suite in program/FabricTestAloneTest rules/{FabricTestBesideRules,JavaRules,SoftRules}Test; do
    report=$(<"${suite%/*}/target/surefire-reports/consumer.${suite#*/}.txt")
    [[ $report =~ run:\ ([0-9]+).*Skipped:\ ([0-9]+) ]] || fail "$suite has no report"
    ((BASH_REMATCH[1] > BASH_REMATCH[2])) || fail "no test passed in $suite: $report"
done

cd program
jars=$(<jars)
[[ $jars != *"$root"* ]] || fail "the class path reaches into the checkout"
targets=(java:efa sim:efa "native:tcp,guards=partial" soft:efa soft:efa-direct)
expect_transfers libfabric -cp "target/classes:$jars" consumer.TwoLoaders -- "${targets[@]}"
expect_transfers libfabric -cp target/classes -p "$jars" --add-modules ALL-MODULE-PATH consumer.Hello -- "${targets[@]}"
# With no native code at all, as on macOS: no jar has a library for this processor.
expect_transfers "(nio)" -Dos.arch=ppc64 -cp "target/classes:$jars" consumer.Hello -- java:efa
check_beside_netty
"$java" -cp "$(class_path)" "$root/docs/examples/src/main/java/examples/NettyServer.java" java:efa ||
    fail "the launcher's class path does not run NettyServer"

if ! $has_aarch64; then
    note "SKIPPED: the jar for aarch64, which needs aarch64-linux-gnu-g++. All else passed."
    exit 77
fi
