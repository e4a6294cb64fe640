# shellcheck shell=bash
# The shuffle for Spark: its jar, its checks and its benchmark, which alone fetch Spark. It uses build.sh.

: "${root:?}" "${build:?}" "${java:?}" "${native_libraries:?}" "${brief_jvm:?}"
spark_folder=$build/spark
spark_jar=$spark_folder/ofi4j-spark.jar

# A release of Spark is written SPARK_SCALA.
spark_checks=(java:efa soft:efa soft:efa-direct settings service refusals 3.5.10_2.12 3.5.10_2.13)

# spark_maven WHAT ARGUMENT...
spark_maven() {
    note "$1"
    mkdir -p "$spark_folder"
    if ! (cd "$root" && MAVEN_OPTS=${MAVEN_OPTS:-$brief_jvm} mvn -B -q "${@:2}") </dev/null \
        >"$spark_folder/maven.log" 2>&1; then
        tail -n 40 "$spark_folder/maven.log" >&2
        note "that failed; $spark_folder/maven.log has all of it"
        exit 1
    fi
}

# build_spark_module FOLDER JAR: builds a module of ours, unless its jar is newer than all that goes into it.
build_spark_module() {
    if is_stale "$root/$1/target/$2" "$root/pom.xml" \
        "$root"/{api,java-provider,jni-bridge,spark,"$1"}/{pom.xml,src/main}; then
        spark_maven "building $1" package -Pspark -pl "$1" -am -Dmaven.test.skip=true
        touch "$root/$1/target/$2"
    fi
}

# Adds this host's native libraries to Maven's jar.
build_spark_jar() {
    local shaded=$root/spark/target/shaded.jar staging=$spark_folder/staging library url
    build
    build_spark_module spark shaded.jar
    is_stale "$spark_jar" "$shaded" "$native_libraries" || return 0
    rm -rf "$staging"
    mkdir -p "$staging/files/ofi4j-native/linux-$(uname -m)"
    for library in "$native_libraries"/libofi4j-*.so; do
        [[ ! -f $library ]] || cp "$library" "$staging/files/ofi4j-native/linux-$(uname -m)"
    done
    # On this host, that folder leads to the build's libfabric, also from the copies that Spark makes of the jar.
    url=${native_libraries%ofi4j-native}
    url=${url//%/%25}
    printf 'Class-Path: file:%s\n' "${url// /%20}" >"$staging/manifest"
    cp "$shaded" "$staging/new.jar"
    "${java%java}jar" --update --file "$staging/new.jar" --manifest "$staging/manifest" -C "$staging/files" .
    mv "$staging/new.jar" "$spark_jar"
    rm -r "$staging"
}

# provide_spark RELEASE: makes a folder of links to its jars in Maven's repository.
provide_spark() {
    local folder=$spark_folder/$1 jars jar
    [[ ! -d $folder || -n $(find -L "$folder" -type l) ]] || return 0
    rm -rf "$folder" "$folder.new"
    mkdir -p "$folder.new"
    spark_maven "getting Spark ${1%_*} for Scala ${1#*_}" -f spark/cluster/distribution.xml \
        "-Dcluster.spark=${1%_*}" "-Dcluster.scala=${1#*_}" "-Dmdep.outputFile=$folder.txt" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath
    IFS=: read -ra jars <<<"$(<"$folder.txt")"
    for jar in "${jars[@]}"; do
        ln -sf "$jar" "$folder.new"
    done
    mv "$folder.new" "$folder"
}

# prepare_clusters RELEASE
prepare_clusters() {
    build
    build_spark_module spark/cluster jobs.jar
    build_spark_jar
    provide_spark "$1"
}

# on_clusters CLASS ARGUMENT...: by default, the clusters have the release that the jar is compiled against.
on_clusters() (
    if [[ $(uname -s) != Linux ]]; then
        note "SKIPPED: the clusters run only on Linux"
        return 77
    fi
    spark_release=$(sed -n 's|.*<spark.version>\(.*\)</spark.version>|\1_2.13|p' "$root/pom.xml")
    locked prepare_clusters "$spark_release"
    # shellcheck disable=SC2086 # The options are separate words.
    "$java" $brief_jvm "-Dofi4j.spark.folder=$spark_folder" "-Dofi4j.spark.release=$spark_release" \
        -cp "$root/spark/cluster/target/jobs.jar:$spark_folder/$spark_release/*:$(class_path)" \
        "org.ofi4j.spark.cluster.$1" "${@:2}"
)

# "ofi4j test --spark [NAME...]". It also uses the functions of test.sh.
run_spark_checks() {
    local name pattern='^[0-9]+\.[0-9]+\.[0-9]+_2\.1[23]$'
    (($# > 0)) || set -- "${spark_checks[@]}"
    for name; do
        [[ $name =~ $pattern || $name == *:* || " small ${spark_checks[*]} " == *" $name "* ]] ||
            refuse "there is no check \"$name\". Name a target, a release, or some of: small ${spark_checks[*]}"
    done
    install_packages
    locked install_libfabric
    locked install_tools
    for name; do
        [[ ! $name =~ $pattern ]] || locked provide_spark "$name"
    done
    on_clusters ClusterChecks "$@"
}
