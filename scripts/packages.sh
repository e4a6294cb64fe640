# shellcheck shell=bash
# "ofi4j install": the jars for other projects. It uses the functions of build.sh.

: "${root:?}" "${build:?}" "${native_libraries:?}"
packages=$build/packages

# gather_libraries FOLDER PROCESSOR: jni-bridge's pom makes a classifier jar of them.
gather_libraries() {
    local into=$packages/linux-$2/ofi4j-native/linux-$2
    if [[ -f $1/libofi4j-bridge.so ]]; then
        mkdir -p "$into"
        cp "$1"/libofi4j-*.so "$into"
    else
        note "there are no native libraries for linux-$2, so its jar is left out"
    fi
}

# make_repository FOLDER: it shares the user's downloads, and keeps ofi4j's jars from the user's repository.
make_repository() {
    local folder repository=$1
    mkdir -p "$repository/org"
    for folder in ~/.m2/repository/* ~/.m2/repository/org/*; do
        case ${folder#~/.m2/repository/} in
            org | org/ofi4j | *\*) ;;
            *) ln -s "$folder" "$repository/${folder#~/.m2/repository/}" ;;
        esac
    done
}

# install_jars [MAVEN OPTION...]
install_jars() {
    build
    rm -rf "$packages"
    gather_libraries "$native_libraries" "$(uname -m)"
    if [[ $(uname -m) != aarch64 ]] && have aarch64-linux-gnu-g++ && have cmake; then
        note "building the native part for aarch64"
        if ! compile_native "$build/aarch64" "-DCMAKE_TOOLCHAIN_FILE=$root/cmake/aarch64.cmake" -DBUILD_TESTING=OFF \
            >"$build/aarch64.log" 2>&1; then
            tail -n 40 "$build/aarch64.log" >&2
            return 1
        fi
        gather_libraries "$build/aarch64/lib/ofi4j-native" aarch64
    fi
    (cd "$root" && mvn -B -ntp -q install -Ppackages -Dmaven.test.skip=true \
        -pl .,bom,harness,api,java-provider,jni-bridge,streams,netty,junit,conformance "$@") </dev/null || return
    note "installed org.ofi4j:ofi4j-bom and its packages; docs/getting-started.md shows how to use them"
}
