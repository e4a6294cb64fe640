# shellcheck shell=bash
# Building on demand. The launcher sources this file after setting $root.

: "${root:?}"
build=$root/build
native_libraries=$build/native/lib/ofi4j-native
tools=$build/tools
# What comes before the path of each of the host's files. A test of these scripts names a made-up tree.
host=
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
# For a JVM that ends before the optimising compiler and a parallel collector repay their time.
brief_jvm="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

# shellcheck source=scripts/conda.sh
source "$root/scripts/conda.sh"

note() {
    printf 'ofi4j: %s\n' "$*" >&2
}

refuse() {
    note "$@"
    exit 2
}

have() {
    command -v "$1" >/dev/null
}

# Runs a build step while no other launcher does.
locked() {
    mkdir -p "$build" || refuse "cannot write to $build"
    {
        if have flock; then flock 9; fi
        "$@" 9>&-
    } 9>"$build/lock"
}

# is_stale STAMP PATH...: folders count too, since removing a file changes only its folder.
is_stale() {
    [[ ! -f $1 || -n $(find "${@:2}" -newer "$1" -print -quit 2>/dev/null) ]]
}

# Release 2.0 added this symbol version.
is_libfabric_2() {
    [[ -f $1 ]] && grep -qaF FABRIC_1.8 "$1"
}

# has_efadv PREFIX: whether the host or the prefix, if any, has an efadv.h as recent as FindEfadv.cmake asks for.
has_efadv() {
    grep -qs wc_is_unsolicited {"$1","$host"{/opt/amazon/efa,/usr/local,/usr}}/include/infiniband/efadv.h
}

# Prints the prefix that supplies libfabric and rdma-core's headers, or nothing if the system does.
deps_prefix() {
    if [[ -n ${OFI4J_DEPS_PREFIX-} ]]; then
        (CDPATH='' cd "$OFI4J_DEPS_PREFIX" 2>/dev/null && pwd) || printf '%s\n' "$OFI4J_DEPS_PREFIX"
    elif [[ -f $build/deps/lib/libfabric.so.1 ]]; then
        printf '%s\n' "$build/deps"
    elif [[ ${OFI4J_LIBFABRIC-} == */lib/libfabric.so.1 && -f $OFI4J_LIBFABRIC ]] && ! has_efadv ""; then
        (CDPATH='' cd "${OFI4J_LIBFABRIC%lib/libfabric.so.1}" && pwd)
    fi
}

# Prints the folder that has the headers of libfabric 1.17 or later, or nothing.
fabric_headers() {
    local folder prefix pattern='FI_MAJOR_VERSION ([0-9]+).*define FI_MINOR_VERSION ([0-9]+)'
    prefix=$(deps_prefix)
    for folder in "$host"{/opt/amazon/efa,/usr/local,/usr} ${prefix:+"$prefix"} "$tools/libfabric"; do
        if [[ -f $folder/include/rdma/fabric.h && $(<"$folder/include/rdma/fabric.h") =~ $pattern ]] &&
            ((BASH_REMATCH[1] > 1 || BASH_REMATCH[2] >= 17)); then
            printf '%s\n' "$folder/include"
            return
        fi
    done
}

provide_release() {
    provide "$build/releases/$1" lib/libfabric.so.1 "libfabric=$1"
}

# This is conda-forge's last release that has headers and fi_pingpong. It brings rdma-core's headers too.
provide_headers() {
    provide "$tools/libfabric" include/rdma/fabric.h libfabric=1.22.0 rdma-core
}

# Prints the path of a libfabric 2.x, or nothing.
find_libfabric_2() {
    local prefix file
    prefix=$(deps_prefix)
    for file in {"${prefix:-$host/opt/amazon/efa}","$host"{/opt/amazon/efa,/usr/local,/usr}}/lib{,64,/*-linux-gnu}/libfabric.so.1; do
        if is_libfabric_2 "$file"; then
            printf '%s\n' "$file"
            return
        fi
    done
}

class_path() {
    printf '%s:%s\n' "$(<"$root/cli/target/classpath.txt")" "$build/native/lib"
}

build_java() {
    have "$java" || refuse "cannot find $java: install a JDK, 17 or later, or correct JAVA_HOME"
    if [[ -f $root/cli/target/classpath.txt && -d $root/cli/target/classes ]] &&
        ! is_stale "$build/java.stamp" "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main \
            "$root"/docs/rules.md; then
        return
    fi
    have mvn || refuse "cannot find mvn: install Maven, which builds ofi4j on first use"
    note "building the Java part"
    # The stamp dates from the start, so that an edit made during the build is noticed.
    rm -f "$build/java.stamp"
    touch "$build/java.started"
    if ! (cd "$root" && MAVEN_OPTS=${MAVEN_OPTS:-$brief_jvm} mvn -B -q package -Dmaven.test.skip=true) </dev/null \
        >"$build/java.log" 2>&1; then
        tail -n 40 "$build/java.log" >&2
        note "the Java build failed; $build/java.log has all of it"
        exit 1
    fi
    mv "$build/java.started" "$build/java.stamp"
}

# compile_native FOLDER [CMAKE_OPTION...]
compile_native() {
    cmake -S "$root/native" -B "$1" "-DOFI4J_DEPS_PREFIX=$(deps_prefix)" "-DOFI4J_LIBFABRIC_INCLUDE_DIR=$(fabric_headers)" \
        "${@:2}" && cmake --build "$1" --parallel "$(getconf _NPROCESSORS_ONLN)"
}

# Leaves the reason beside our libraries. A target gives it if it finds one of them missing.
explain_missing() {
    mkdir -p "$native_libraries"
    printf '%s\n' "$1" >"$native_libraries/missing.txt"
}

# The Java targets need none of this, so a failure is reported and the command goes on.
build_native() {
    local stamp=$build/native.stamp inputs
    if [[ $(uname -s) != Linux ]]; then
        explain_missing "it runs only on Linux"
        return
    elif ! have cmake || ! have "${CC:-cc}"; then
        explain_missing "its build needs CMake and compilers for C and C++"
        rm -f "$stamp"
        return
    fi
    # Whoever names a libfabric wants its targets, and conda-forge's releases from 2.0 on come without headers.
    if [[ -n ${OFI4J_LIBFABRIC-} && -z $(fabric_headers) ]] && conda_client >/dev/null; then
        provide_headers || true
    fi
    inputs=$(deps_prefix):$(fabric_headers)
    # The Java build writes the JNI sources.
    if is_stale "$stamp" "$root/native" "$root/cmake" "$build/java.stamp" || [[ $(<"$stamp") != "$inputs" ]] ||
        [[ ! -d $build/native ]]; then
        note "building the native part"
        rm -f "$stamp" "$build/native.failed"
        printf '%s\n' "$inputs" >"$build/native.started"
        if ! compile_native "$build/native" </dev/null >"$build/native.log" 2>&1; then
            # A library of an earlier build may no longer fit the Java classes.
            rm -f "$native_libraries"/libofi4j*
            touch "$build/native.failed"
            explain_missing "the native build failed, as $build/native.log shows"
        elif [[ -z $(fabric_headers) ]]; then
            explain_missing "its build needs the headers of libfabric 1.17 or later, such as Debian's libfabric-dev"
        else
            explain_missing "its build needs infiniband/efadv.h of a recent rdma-core, such as conda-forge's"
        fi
        mv "$build/native.started" "$stamp"
    fi
    if [[ -f $build/native.failed ]]; then
        note "the native build failed (see $build/native.log), so only the Java targets are available"
    fi
}

build() {
    build_java
    build_native
}
