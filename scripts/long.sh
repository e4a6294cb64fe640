# shellcheck shell=bash
# "ofi4j test --long [NAME...]": the long forms of the reliability tests. It uses the functions of test.sh.

: "${root:?}"

# Long forms that are commands, one "NAME COMMAND..." a line. Each package of stress/ is a long form by itself.
long_commands=(
    "races scripts/races.sh --long"
    "sanitizers scripts/sanitize.sh --long"
    "server ./ofi4j soak --on java:efa"
    "server ./ofi4j soak --on java:efa-direct"
    "server ./ofi4j soak --on soft:efa"
    "server ./ofi4j soak --on soft:efa-direct"
    "simulation mvn -B -ntp test -pl java-provider -am -Dtest=SimulationTest#manyEndpoints* -Dofi4j.sim.endpoints=1000"
    "variants scripts/variants.sh"
    "wire scripts/sanitize.sh --fuzz"
)

stress_tests=stress/src/test/java/org/ofi4j/stress

# Prints the names on one line.
long_names() {
    local entry names=" "
    for entry in "$root/$stress_tests"/*/; do
        entry=${entry%/}
        [[ ! -d $entry ]] || names+="${entry##*/} "
    done
    for entry in "${long_commands[@]}"; do
        [[ $names == *" ${entry%% *} "* ]] || names+="${entry%% *} "
    done
    printf '%s\n' "$names"
}

check_long() {
    local entry arguments
    if [[ -d $stress_tests/$1 ]]; then
        check "$1" locked mvn -B -ntp test -pl stress -am -Dofi4j.long=true -Dsurefire.failIfNoSpecifiedTests=false \
            "-Dtest=org/ofi4j/stress/$1/**/*Test"
    fi
    for entry in "${long_commands[@]}"; do
        read -ra arguments <<<"$entry"
        [[ ${arguments[0]} != "$1" ]] || check "$1: ${arguments[*]:1}" "${arguments[@]:1}"
    done
}

run_long_forms() {
    local name known
    read -ra known <<<"$(long_names)"
    (($# > 0)) || set -- "${known[@]}"
    for name; do
        [[ $name != *' '* && " ${known[*]} " == *" $name "* ]] ||
            refuse "there is no long test \"$name\". The names are: ${known[*]}"
    done
    prepare_checks
    for name; do
        check_long "$name"
    done
    summarise_checks
}
