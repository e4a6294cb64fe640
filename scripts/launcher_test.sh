#!/usr/bin/env bash
# Tests the launcher's own logic on a copy, with recording stand-ins for mvn, java and cmake.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
copy="$work/a copy"
mkdir -p "$copy"/{api/src/main,native,cmake} "$work"/{bin,elsewhere}
cp -R "$project"/{ofi4j,scripts} "$copy"
touch "$copy"/{pom.xml,api/src/main/A.java}
ln -s "../a copy/ofi4j" "$work/elsewhere/link"
for tool in bash cat dirname readlink find mkdir rm mv touch tail grep uname getconf flock true; do
    ln -s "$(type -P $tool)" "$work/bin/"
done

stand_in() {
    printf '#!%s\n%s\n' "$(type -P bash)" "$2" >"$work/bin/$1"
    chmod +x "$work/bin/$1"
}

launch() {
    code=0
    (cd "$work/elsewhere" && env -i PATH="$work/bin" ./link "$@") >"$work/out" 2>"$work/err" || code=$?
}

# expect STORY CODE OUTPUT ERRORS: the last two are patterns.
expect() {
    # shellcheck disable=SC2053
    if [[ $code != "$2" || $(<"$work/out") != $3 || $(<"$work/err") != $4 ]]; then
        echo "FAILED $1: exit code $code"
        cat "$work/out" "$work/err"
        exit 1
    fi
    echo "ok     $1"
}

# Dates the last build and its sources back, so that the next change is later on any file system.
age() {
    find "$copy" -exec touch -t 200001010000 {} +
}

launch info
expect "no JDK" 2 "" "*install a JDK*"
# shellcheck disable=SC2016 # the stand-in expands it
stand_in java 'printf "[%s]" "${@:3}"; exit 3'
launch info
expect "no Maven" 2 "" "*install Maven*"
stand_in mvn 'echo the compiler objects; exit 1'
launch info
expect "a failed Java build" 1 "" "*the compiler objects*the Java build failed*"

stand_in mvn 'echo noise; mkdir -p cli/target/classes; echo a.jar >cli/target/classpath.txt'
launch classpath
expect "the first use builds, with only a JDK and Maven" 0 "a.jar:$copy/build/native/lib" "ofi4j: building the Java part"
launch info "two words"
expect "arguments and the exit code pass through" 3 '\[org.ofi4j.cli.Main\]\[info\]\[two words\]' ""
age
rm "$copy/api/src/main/A.java"
launch classpath
expect "a removed source rebuilds" 0 "a.jar:*" "ofi4j: building the Java part"

launch soft-run --
expect "soft-run without a program" 2 "" "*usage*"
launch soft-run -- absent
expect "soft-run of a missing program" 2 "" "*no such program: absent"
launch soft-run -- true
expect "soft-run without the device" 2 "" "*soft device is not built*"
launch test
expect "test without a package manager" 2 "" "*install these first*cmake*"
launch test --lung
expect "test with a wrong option" 2 "" "*usage: ofi4j test*"
launch test --releases 2.1.0 newest
expect "a wrong release lists the right ones" 2 "" "*\"newest\" is no release*2.1.0*"
launch test --releases
expect "releases without a conda client" 2 "" "*install micromamba*"
mkdir -p "$copy/stress/src/test/java/org/ofi4j/stress/sample"
launch test --long simple
expect "a wrong long test lists the right ones" 2 "" "*no long test \"simple\"*sample*"

launch classpath
reason=$copy/build/native/lib/ofi4j-native/missing.txt
cp "$reason" "$work/out"
expect "without CMake, the targets are left the reason" 0 "*needs CMake*" ""
stand_in cc true
stand_in cmake "mkdir -p '$copy/build/native'; exit 1"
launch classpath
expect "a failed native build leaves the Java part" 0 "a.jar:*" "*building the native part*native build failed*"
cp "$reason" "$work/out"
expect "the targets are told of the failure" 0 "the native build failed*native.log*" "*"
stand_in cmake true
age
touch "$copy/native/new.c"
launch classpath
expect "a new C source rebuilds" 0 "a.jar:*" "ofi4j: building the native part"
launch classpath
expect "nothing is stale" 0 "a.jar:*" ""
