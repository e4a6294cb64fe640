# shellcheck shell=bash
# JUCX and Aeron, which only a benchmark that names them fetches and builds. It uses the functions of build.sh.
# What fails here is reported, and the benchmark then skips or refuses that peer.

: "${root:?}" "${build:?}"
peers=$root/benchmarks/peers

build_peers() {
    local stamp=$build/peers.stamp
    if [[ -d $peers/target/classes && -f $peers/target/classpath.txt ]] &&
        ! is_stale "$stamp" "$build/java.stamp" "$peers/pom.xml" "$peers/src/main"; then
        return
    fi
    note "building the peers in Java"
    rm -f "$stamp"
    if (cd "$root" && mvn -B -q compile -Ppeers -pl benchmarks/peers -am) </dev/null >"$build/peers.log" 2>&1; then
        touch "$stamp"
    else
        note "JUCX and Aeron did not build; see $build/peers.log"
    fi
}

# JUCX 1.18 fails on older releases of UCX, such as Debian 12's, so the system's is used only if it is named.
install_ucx() {
    [[ -n ${OFI4J_UCX_PREFIX-} ]] || provide "$build/ucx" lib/libucp.so.0 ucx=1.18.1 || true
}

provide_ucx() {
    locked install_ucx
    if [[ -z ${OFI4J_UCX_PREFIX-} && -d $build/ucx ]]; then
        export OFI4J_UCX_PREFIX=$build/ucx
    fi
}

# Takes the arguments of "ofi4j bench", and exports what org.ofi4j.bench.peers.PeerProgram reads.
prepare_peers() {
    local arguments=" $* " jucx=false aeron=false
    [[ $arguments != *' -h '* && $arguments != *' --help '* ]] || return 0
    if [[ ${1-} == peers && $arguments != *' --rows'* ]]; then
        arguments+="jucx aeron "
    fi
    [[ $arguments != *[\ ,=]jucx[\ ,]* ]] || jucx=true
    [[ $arguments != *[\ ,=]aeron[\ ,]* ]] || aeron=true
    if $jucx; then
        provide_ucx
    fi
    if $jucx || $aeron; then
        locked build_peers
        if [[ -f $build/peers.stamp ]]; then
            OFI4J_PEERS_CLASSPATH=$peers/target/classes:$(<"$peers/target/classpath.txt")
            export OFI4J_PEERS_CLASSPATH
        fi
    fi
}
