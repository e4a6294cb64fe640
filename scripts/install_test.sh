#!/usr/bin/env bash
# Tests what "ofi4j test" installs, on made-up hosts with recording stand-ins for dnf, apt-get and micromamba.
# shellcheck disable=SC2016 # the stand-ins and the child shell expand their own variables
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT

stand_in() {
    printf '#!%s\n%s\n' "$BASH" "$2" >"$work/bin/$1"
    chmod +x "$work/bin/$1"
}

write() {
    mkdir -p "$(dirname "$work/$1")"
    printf '%b\n' "$2" >"$work/$1"
}

# A host that has only a shell, its package manager and sudo.
new_host() {
    local tool
    rm -rf "${work:?}"/*
    mkdir "$work"/{bin,checkout}
    cp -R "$project/scripts" "$work/checkout"
    for tool in env grep mkdir rm true; do
        ln -s "$(type -P $tool)" "$work/bin/"
    done
    stand_in "$1" 'echo "${0##*/} $*"'
    stand_in sudo 'shift; "$@"'
    stand_in uname 'echo x86_64'
    stand_in rpm '[[ $3 == libubsan ]]'
    write host/etc/os-release "ID=\"$2\""
}

add_conda() {
    stand_in micromamba 'echo "micromamba ${*:9}"; mkdir -p "$5"/{bin,lib,include/rdma}
        : >"$5/bin/${9%=*}"; : >"$5/lib/libfabric.so.1"
        [[ $9 != libfabric=1.* ]] || printf "#define FI_%s_VERSION %s\n" MAJOR 1 MINOR 22 >"$5/include/rdma/fabric.h"'
}

# add_libfabric PREFIX MAJOR MINOR WORDS_IN_THE_LIBRARY
add_libfabric() {
    write "host/$1/include/rdma/fabric.h" "#define FI_MAJOR_VERSION $2\n#define FI_MINOR_VERSION $3"
    write "host/$1/include/infiniband/efadv.h" wc_is_unsolicited
    write "host/$1/lib64/libfabric.so.1" "$4"
}

# expect STORY CODE PATTERN: the pattern is for all that was said and run, less the notes of progress.
expect() {
    local code=0 said
    said=$(env -i PATH="$work/bin" root="$work/checkout" "$BASH" -euo pipefail -c 'source "$root/scripts/build.sh"
        host=$0; source "$root/scripts/install.sh"; install_packages; install_libfabric; install_tools' "$work/host" 2>&1) ||
        code=$?
    said=$(grep -v '^ofi4j: installing' <<<"$said" | paste -sd ';')
    # shellcheck disable=SC2053
    if [[ $code != "$2" || $said != $3 ]]; then
        echo "FAILED $1: exit code $code, and it said: $said"
        exit 1
    fi
    echo "ok     $1"
}

from_dnf="maven gcc gcc-c++ make cmake binutils iproute nftables util-linux findutils tar libasan libtsan"
linters="micromamba shellcheck=0.9.0;micromamba clang-format=14"

new_host dnf amzn
add_conda
add_libfabric usr 1 14 efa
expect "Amazon Linux takes from conda-forge what dnf lacks, and headers in place of old ones" 0 \
    "dnf -q install -y java-17-amazon-corretto-devel $from_dnf;micromamba libfabric=2.6.0 rdma-core;$linters;micromamba libfabric=1.22.0 rdma-core"

new_host dnf fedora
stand_in fi_pingpong true
add_libfabric opt/amazon/efa 2 1 "FABRIC_1.8 efa-direct"
expect "with AWS's libfabric, a host without conda only loses the linters" 0 \
    "dnf -q install -y java-devel $from_dnf;ofi4j: *to get shellcheck=0.9.0 from conda-forge;ofi4j: *to get clang-format=14 from conda-forge"

add_libfabric opt/amazon/efa 2 0 FABRIC_1.8
expect "a libfabric that is too old needs conda" 2 "*install micromamba*libfabric=2.6.0*OFI4J_DEPS_PREFIX."
stand_in micromamba 'exit 1'
expect "a failure of conda is named" 2 "*micromamba could not install libfabric=2.6.0*"
stand_in dnf 'exit 1'
expect "a failure of dnf is named" 2 "ofi4j: dnf could not install java-devel $from_dnf"

new_host apt-get debian
add_conda
expect "Debian takes its own names" 0 \
    "apt-get -q update;apt-get -q install * default-jdk-headless * g++ * shellcheck * g++-aarch64-linux-gnu libfabric-dev;*"
