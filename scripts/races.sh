#!/usr/bin/env bash
# Runs the jcstress tests of stress/races: "scripts/races.sh [--long]". It exits with 77 on a single core.
set -euo pipefail

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"

case $* in
    '') targets=(java:efa) iterations=1 milliseconds=200 ;;
    --long) targets=(java:efa soft:efa-direct "native:tcp,guards=partial") iterations=5 milliseconds=1000 ;;
    *) refuse "usage: scripts/races.sh [--long]" ;;
esac
if (($(nproc) < 2)); then
    note "jcstress needs two cores"
    exit 77
fi

cd "$root"
path=$("$root/ofi4j" classpath)
locked mvn -B -ntp -q -Praces -pl stress/races -am test-compile
target=$root/stress/races/target
cd "$target" # jcstress writes its results where it runs.
for on in "${targets[@]}"; do
    # A small stride, because each sample holds a queue or an endpoint until its stride ends.
    "$java" -cp "$target/test-classes:$(<classpath.txt):$path" org.openjdk.jcstress.Main -c 2 -f 1 -fsm 1 \
        -sc false -af NONE -iters "$iterations" -time "$milliseconds" -strideSize 8 -strideCount 2 \
        -r "results/${on/:/-}" -jvmArgs "-ea -Dofi4j.target=$on"
done
