# shellcheck shell=bash
# Installs what "ofi4j test" needs, or says what to install. It uses the functions of build.sh.

: "${build:?}"

# The releases of libfabric that "ofi4j test --releases" takes, oldest first.
releases=(2.1.0 2.3.1 2.4.0 2.5.1 2.6.0)

has_header() {
    [[ -f /usr/include/$1 || -f /usr/local/include/$1 || -f /opt/amazon/efa/include/$1 ]]
}

# Prints the Debian package of each thing that is missing.
missing_packages() {
    have "${JAVA_HOME:+$JAVA_HOME/bin/}javac" || echo default-jdk-headless
    local need
    for need in mvn:maven cc:gcc c++:g++ make:make cmake:cmake nm:binutils shellcheck:shellcheck \
        clang-format:clang-format ip:iproute2 nft:nftables unshare:util-linux fi_pingpong:libfabric-bin; do
        PATH=$PATH:/usr/sbin:/sbin have "${need%:*}" || echo "${need#*:}"
    done
    [[ $(uname -m) == aarch64 ]] || have aarch64-linux-gnu-g++ || echo g++-aarch64-linux-gnu
    has_header rdma/fabric.h || echo libfabric-dev
}

install_packages() {
    local packages as_root=()
    mapfile -t packages < <(missing_packages)
    ((${#packages[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if ! have apt-get || ! "${as_root[@]}" true 2>/dev/null; then
        refuse "install these first (the names are Debian's): ${packages[*]}"
    fi
    note "installing ${packages[*]}"
    "${as_root[@]}" apt-get -q update >&2 || note "apt-get update failed; trying the package lists as they are"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "${packages[@]}" >&2 ||
        refuse "apt-get could not install ${packages[*]}"
}

# The soft device needs libfabric 2.x, and an efadv.h as recent as FindEfadv.cmake asks for.
has_soft_device_needs() {
    [[ -n $(find_libfabric_2) ]] &&
        grep -qs wc_is_unsolicited {"$(deps_prefix)",/opt/amazon/efa,/usr/local,/usr}/include/infiniband/efadv.h
}

install_libfabric() {
    if has_soft_device_needs; then
        return
    fi
    [[ -z ${OFI4J_DEPS_PREFIX-} ]] ||
        refuse "OFI4J_DEPS_PREFIX is $OFI4J_DEPS_PREFIX, which lacks libfabric 2.x or rdma-core's headers"
    rm -rf "$build/deps"
    provide "$build/deps" lib/libfabric.so.1 "libfabric=${releases[-1]}" rdma-core ||
        refuse "the soft device needs libfabric 2.1 or later and a recent rdma-core's headers. If they are not to come" \
            "from conda-forge, name their prefix in OFI4J_DEPS_PREFIX."
}
