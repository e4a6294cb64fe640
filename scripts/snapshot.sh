# shellcheck shell=bash
# A copy of the build, on which "ofi4j test" runs the rules while Maven rebuilds the checkout. It uses build.sh.

: "${root:?}" "${build:?}" "${java:?}" "${brief_jvm:?}"
snapshot=$build/snapshot

take_snapshot() {
    local entries entry jars=()
    rm -rf "$snapshot"
    mkdir -p "$snapshot"
    cp -a "$build/native/lib" "$snapshot/lib"
    "${java%java}jar" --create --file "$snapshot/cli.jar" -C "$root/cli/target/classes" .
    IFS=: read -ra entries <<<"$(<"$root/cli/target/classpath.txt")"
    for entry in "${entries[@]}"; do
        if [[ $entry == "$root"/* ]]; then
            cp "$entry" "$snapshot/"
            entry=$snapshot/${entry##*/}
        fi
        jars+=("$entry")
    done
    (IFS=: && printf '%s\n' "$snapshot/cli.jar:${jars[*]}") >"$snapshot/jars"
}

# The runs start some hundreds of JVMs, which an archive of their classes spares much of the start-up.
archive_classes() {
    JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 '-XX:DumpLoadedClassList=$snapshot/%p.classes'" \
        "$root/ofi4j" conformance --on java:efa,link=tcp+soft:efa --rules MSG-3,MSG-5,RMA-8,ABORT-11,WAIT-3 || return
    # A JVM that is killed leaves its last line unfinished.
    local list
    for list in "$snapshot"/*.classes; do sed '$d' "$list"; done | sed 's/ id: .*//' | awk '!seen[$0]++' >"$snapshot/list"
    "$java" -Xshare:dump -XX:+UseSerialGC "-XX:SharedClassListFile=$snapshot/list" \
        "-XX:SharedArchiveFile=$snapshot/classes.jsa" -cp "$(<"$snapshot/jars")"
}

# Makes the launcher, and all that it starts, run on the snapshot and with assertions. Without the archive they are
# only slower.
use_snapshot() {
    OFI4J_SNAPSHOT=$(<"$snapshot/jars"):$snapshot/lib
    export OFI4J_SNAPSHOT
    local options="$brief_jvm -ea:org.ofi4j..."
    if [[ ! -f $snapshot/archive.log ]]; then
        archive_classes >"$snapshot/archive.log" 2>&1 || rm -f "$snapshot/classes.jsa"
    fi
    if [[ -f $snapshot/classes.jsa ]]; then
        options+=" '-XX:SharedArchiveFile=$snapshot/classes.jsa'"
    fi
    export JAVA_TOOL_OPTIONS="$options ${JAVA_TOOL_OPTIONS-}"
}

# on_snapshot COMMAND...
on_snapshot() (
    use_snapshot
    "$@"
)
