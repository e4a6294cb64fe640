#!/usr/bin/env bash
# Checks with japicmp that programs and providers written against a baseline commit still compile and link.
#
#   scripts/compatibility.sh [COMMIT]    the default is in config/api-baseline
#
# Without the history it exits with 77, or where CI=true with 1.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"
cd "$root"

modules=(harness api java-provider junit conformance)
public='org.ofi4j;org.ofi4j.group;org.ofi4j.spi;org.ofi4j.sim;org.ofi4j.junit'
public+=';org.ofi4j.conformance.runner.ConformanceSuite;org.ofi4j.conformance.runner.ConformanceCommand'
work=$build/compatibility

baseline=${1:-$(grep -v '^#' config/api-baseline)}
if [[ ! -e .git ]] || ! git cat-file -e "$baseline^{commit}" 2>/dev/null; then
    if [[ -e .git && $(git rev-parse --is-shallow-repository) == false ]]; then
        refuse "the baseline \"$baseline\" is no commit of this clone"
    fi
    note "SKIPPED: the API is not checked, since this copy's history does not reach $baseline." \
        "Use a full clone, or \"git fetch --unshallow\"."
    [[ ${CI-} == true ]] && exit 1 || exit 77
fi

locked build_java
mvn -B -ntp -q -f config/japicmp.xml dependency:build-classpath "-Dmdep.outputFile=$work/japicmp.txt" </dev/null

libraries=$(tr : '\n' <cli/target/classpath.txt | grep -vF "$root/" | paste -sd:):$(<"$work/japicmp.txt")
rm -rf "$work/old" "$work/new"
mkdir -p "$work/old/classes" "$work/new"
# A baseline may lack a module whose packages were then part of another.
mapfile -t sources < <(git ls-tree --name-only "$baseline" "${modules[@]/%//src/main/java}")
git archive "$baseline" "${sources[@]}" | tar -x -C "$work/old"
find "$work/old" -name '*.java' ! -name module-info.java -printf '"%p"\n' >"$work/old/sources"
"${java%java}javac" -nowarn -proc:none -encoding UTF-8 --release 17 -cp "$libraries" \
    -d "$work/old/classes" "@$work/old/sources"
for module in "${modules[@]}"; do
    cp -R "$module/target/classes/org" "$work/new"
done

is_compatible() {
    "${java%java}jar" --create --file "$work/old.jar" -C "$work/old/classes" org
    "${java%java}jar" --create --file "$work/new.jar" -C "$work/new" org
    "$java" -cp "$(<"$work/japicmp.txt")" japicmp.JApiCmp \
        --old-classpath "$work/old.jar:$libraries" --new-classpath "$work/new.jar:$libraries" \
        --old "$work/old.jar" --new "$work/new.jar" --include "$public" --include-exclusively --only-incompatible \
        --error-on-binary-incompatibility --error-on-source-incompatibility
}

is_compatible
rm "$work/new/org/ofi4j/Counter.class"
if is_compatible >"$work/proof.log" 2>&1 || ! grep -q org.ofi4j.Counter "$work/proof.log"; then
    note "the check does not notice that a public class is gone"
    exit 1
fi
note "the public API is compatible with that of $baseline"
