#!/usr/bin/env bash
# Installs the jars into a repository of its own, and builds and runs the gRPC example against them in a temporary folder.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/netty.sh
source "$root/scripts/netty.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

greets() {
    [[ $(timeout 120 "$java" "-Dofi4j.target=$1" -cp "target/classes:$2" examples.netty.GrpcGreeter) == "hello, world" ]] ||
        { note "the gRPC example failed on $1" && exit 1; }
    note "the gRPC example ran on $1"
}

make_repository "$work/repository"
locked install_jars "-Dmaven.repo.local=$work/repository"
mkdir -p "$work/project/src/main/java"
cd "$work/project"
cp "$root/scripts/consumer-grpc/pom.xml" .
cp "$root/netty/examples/src/main/java/examples/netty/GrpcGreeter.java" src/main/java
mvn -B -ntp -q compile dependency:build-classpath "-Dmaven.repo.local=$work/repository" "-Dplatform=linux-$(uname -m)" \
    -Dmdep.outputFile=jars </dev/null
[[ $(<jars) != *"$root"* ]] || refuse "the class path reaches into the checkout"

OFI4J_LIBFABRIC=${OFI4J_LIBFABRIC:-$(find_libfabric_2)}
export OFI4J_LIBFABRIC
for target in "${netty_targets[@]}"; do
    greets "$target" "$(<jars)"
done
# The launcher's class path takes the place of ofi4j's jars.
greets java:efa "$(tr : '\n' <jars | grep -v '/org/ofi4j/\|/bytedeco/' | paste -sd :):$("$root/ofi4j" classpath netty)"
