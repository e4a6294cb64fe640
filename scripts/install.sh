# shellcheck shell=bash
# Installs what "ofi4j test" needs, or says what to install. It uses the functions of build.sh.

: "${build:?}" "${tools:?}" "${host?}" "${java:?}"

# The releases of libfabric that "ofi4j test --releases" takes, oldest first.
releases=(2.1.0 2.3.1 2.4.0 2.5.1 2.6.0)

# missing COMMAND:PACKAGE...: prints the package of each command that is missing.
missing() {
    local need
    for need; do
        PATH=$PATH:$host/usr/sbin:$host/sbin have "${need%:*}" || echo "${need##*:}"
    done
}

missing_for_apt() {
    missing "${java%java}javac:default-jdk-headless" mvn:maven cc:gcc c++:g++ make:make cmake:cmake nm:binutils \
        shellcheck:shellcheck clang-format:clang-format ip:iproute2 nft:nftables unshare:util-linux fi_pingpong:libfabric-bin
    [[ $(uname -m) == aarch64 ]] || missing aarch64-linux-gnu-g++:g++-aarch64-linux-gnu
    [[ -n $(fabric_headers) ]] || echo libfabric-dev
}

# Only what Amazon Linux 2023 has, since one unknown name fails them all. Its libfabric is left to AWS's installer.
missing_for_dnf() {
    local jdk=java-devel runtime
    if grep -qsx 'ID="\?amzn"\?' "$host/etc/os-release"; then
        jdk=java-17-amazon-corretto-devel
    fi
    missing "${java%java}javac:$jdk" mvn:maven cc:gcc c++:gcc-c++ make:make cmake:cmake nm:binutils ip:iproute \
        nft:nftables unshare:util-linux find:findutils tar:tar
    for runtime in libasan libubsan libtsan; do
        rpm --quiet -q $runtime || echo $runtime
    done
}

install_packages() {
    local manager=apt family=Debian packages as_root=()
    if have dnf && ! have apt-get; then
        manager=dnf family="Amazon Linux"
    fi
    mapfile -t packages < <("missing_for_$manager")
    ((${#packages[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if ! { have apt-get || have dnf; } || ! "${as_root[@]}" true 2>/dev/null; then
        refuse "install these first (the names are $family's): ${packages[*]}"
    fi
    note "installing ${packages[*]}"
    if [[ $manager == dnf ]]; then
        "${as_root[@]}" dnf -q install -y "${packages[@]}" >&2 || refuse "dnf could not install ${packages[*]}"
        return
    fi
    "${as_root[@]}" apt-get -q update >&2 || note "apt-get update failed; trying the package lists as they are"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "${packages[@]}" >&2 ||
        refuse "apt-get could not install ${packages[*]}"
}

# Takes from conda-forge what the system's packages lack, in Debian 12's releases. A check skips without its tool.
install_tools() {
    PATH=$PATH:$host/opt/amazon/efa/bin:$tools/libfabric/bin:$tools/shellcheck/bin:$tools/clang-format/bin
    have shellcheck || provide "$tools/shellcheck" bin/shellcheck shellcheck=0.9.0 || true
    have clang-format || provide "$tools/clang-format" bin/clang-format clang-format=14 || true
    if [[ -z $(fabric_headers) ]] || ! have fi_pingpong; then
        provide_headers || [[ -n $(fabric_headers) ]] ||
            refuse "the bridge needs the headers of libfabric 1.17 or later, which AWS's EFA installer also brings"
    fi
}

# The soft: targets need libfabric 2.1, which added efa-direct.
has_soft_device_needs() {
    grep -qsaF efa-direct "$(find_libfabric_2)" && has_efadv "$(deps_prefix)"
}

install_libfabric() {
    if has_soft_device_needs; then
        return
    fi
    [[ -z ${OFI4J_DEPS_PREFIX-} ]] ||
        refuse "OFI4J_DEPS_PREFIX is $OFI4J_DEPS_PREFIX, which lacks libfabric 2.1 or later, or rdma-core's headers"
    rm -rf "$build/deps"
    provide "$build/deps" lib/libfabric.so.1 "libfabric=${releases[-1]}" rdma-core ||
        refuse "the soft device needs libfabric 2.1 or later and a recent rdma-core's headers. If they are not to come" \
            "from conda-forge, name their prefix in OFI4J_DEPS_PREFIX."
}
