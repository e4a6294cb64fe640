# shellcheck shell=bash
# The Netty channels' class path, benchmark and long test. It uses the functions of build.sh, and the test those of
# test.sh. Only the last two fetch gRPC and Arrow.

: "${root:?}" "${build:?}" "${brief_jvm:?}"
# Each line of Netty, with a gRPC that was released for it. The channels are always compiled against the last.
netty_lines=("4.1.137.Final 1.79.0" "4.2.21.Final 1.85.1")
netty_targets=(java:efa soft:efa soft:efa-direct)

# "ofi4j classpath netty"
netty_class_path() {
    local entry entries kept=
    IFS=: read -ra entries <<<"$(<"$root/cli/target/classpath.txt")"
    for entry in "${entries[@]}"; do
        case ${entry##*/} in
            ofi4j-api-* | ofi4j-java-provider-* | ofi4j-jni-bridge-* | ofi4j-streams-* | ofi4j-netty-* | javacpp-*)
                kept+=$entry:
                ;;
        esac
    done
    printf '%s\n' "$kept$build/native/lib"
}

# build_with_grpc MODULE [MAVEN OPTION...]
build_with_grpc() {
    note "building $1"
    if ! (cd "$root" && MAVEN_OPTS=${MAVEN_OPTS:-$brief_jvm} mvn -B -q package -Pnetty -DskipTests -am -pl "$@") \
        </dev/null >"$build/netty.log" 2>&1; then
        tail -n 40 "$build/netty.log" >&2
        refuse "the build of $1 failed; $build/netty.log has all of it"
    fi
}

# Prints a module's class path. Within one build, Maven adds the libraries that the Java provider's jar has inside.
class_path_of() {
    printf '%s:%s\n' "$(tr : '\n' <"$root/$1/target/classpath.txt" | grep -v 'io_uring\|/agrona/' | paste -sd :)" \
        "$build/native/lib"
}

# "ofi4j bench netty"
bench_netty() {
    local module=benchmarks/netty
    if is_stale "$root/$module/target/classpath.txt" "$build/java.stamp" "$root/$module"/{pom.xml,src/main}; then
        locked build_with_grpc $module
        touch "$root/$module/target/classpath.txt"
    fi
    exec "${java:?}" -cp "$root/$module/target/classes:$(class_path_of $module)" org.ofi4j.bench.netty.NettyCommand "$@"
}

# run_suites NETTY TARGET TRANSPORT
run_suites() {
    local log=$build/logs/netty/$1-$2-$3.log code=0
    "$java" -ea -XX:+UseSerialGC -Dofi4j.test.all=true "-Dofi4j.target=$2" "-Dofi4j.test.transport=$3" \
        -cp "$(<"$build/netty/$1/classpath.txt")" org.junit.platform.console.ConsoleLauncher execute --disable-banner \
        --fail-if-no-tests --disable-ansi-colors -p org.ofi4j.netty.suites >"$log" 2>&1 || code=$?
    ((code == 0)) || note "see $log"
    return $code
}

# run_example TARGET CLASS TEXT
run_example() {
    local said
    said=$("$java" --add-opens=java.base/java.nio=ALL-UNNAMED "-Dofi4j.target=$1" \
        -cp "$root/netty/examples/target/classes:$(class_path_of netty/examples)" "examples.netty.$2") || return
    [[ $said == *"$3"* ]]
}

# The suites wait much of the time, so the transports run side by side.
check_suites_of_line() {
    local target lane=$build/netty/$1
    locked build_with_grpc netty/suites "-Dsuites.netty.version=$1" "-Dgrpc.version=$2"
    mkdir -p "$lane"
    cp -R "$root/netty/suites/target/test-classes" "$lane"
    printf '%s:%s\n' "$lane/test-classes" "$(class_path_of netty/suites)" >"$lane/classpath.txt"
    for target in "${netty_targets[@]}"; do
        check "Netty $1 and gRPC $2 on $target, with NIO" run_suites "$1" "$target" nio |
            check "Netty $1 and gRPC $2 on $target, with epoll" run_suites "$1" "$target" epoll
    done
}

# "ofi4j test --netty"
run_netty_checks() {
    local line target
    prepare_checks
    rm -rf "$build/netty" "$build/logs/netty"
    mkdir -p "$build/logs/netty"
    for line in "${netty_lines[@]}"; do
        check_suites_of_line "${line% *}" "${line#* }"
    done
    locked build_with_grpc netty/examples
    for target in "${netty_targets[@]}"; do
        check "the gRPC example on $target" briefly run_example "$target" GrpcGreeter "hello, world"
        check "the Arrow Flight example on $target" briefly run_example "$target" FlightNumbers "the sum is 499999500000"
    done
    check "the gRPC example in a Maven project elsewhere" briefly scripts/grpc_project_test.sh
    check "1000 seeds of streams in the simulation" locked mvn -B -ntp -q test -pl streams -am -Dtest=SeedsTest \
        -Dofi4j.seeds=1000 -Dofi4j.test.jitLevel=4
    summarise_checks
}
