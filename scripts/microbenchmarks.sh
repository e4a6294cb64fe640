#!/usr/bin/env bash
# Builds the JMH benchmarks and runs them. The arguments are JMH's: "-h" lists them.
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"

module=$root/microbenchmarks

build_microbenchmarks() {
    build
    if [[ ! -d $module/target/classes ]] || is_stale "$build/microbenchmarks.stamp" "$build/java.stamp"; then
        note "building the microbenchmarks"
        (cd "$root" && mvn -B -q compile -Pmicrobenchmarks -pl microbenchmarks -am) </dev/null >&2
        touch "$build/microbenchmarks.stamp"
    fi
}

locked build_microbenchmarks
exec "$java" -cp "$module/target/classes:$(class_path):$(<"$module/target/classpath.txt")" org.openjdk.jmh.Main "$@"
