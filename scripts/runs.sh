# shellcheck shell=bash
# Makes runs of the rules two at a time, and prints a table of them. It uses the functions of build.sh.
# With OFI4J_ONE_LANE set, it makes one at a time.
# The caller defines run_one, which gets the words of a run, and finds the stem of its files in $log.

row_format='%-7s %6s %7s %10s %6s %7s  %s\n'

# Prints the row of the run that has ended with this exit code. An unavailable target is a failure only in CI.
row_of() {
    local code=$1 seconds=$2 name=$3 verdict=ok said passed=- failed=- skipped=- deviations=-
    said=$(tail -n 20 "$log.log")
    if [[ $said =~ ([0-9]+)\ passed,\ ([0-9]+)\ failed,\ ([0-9]+)\ skipped ]]; then
        passed=${BASH_REMATCH[1]} failed=${BASH_REMATCH[2]} skipped=${BASH_REMATCH[3]}
    fi
    if [[ $said =~ deviations,[^:]*:\ ([0-9]+) ]]; then
        deviations=${BASH_REMATCH[1]}
    fi
    if ((code == 2)) && [[ ${CI-} != true ]]; then
        verdict=SKIPPED
    elif ((code != 0)) || [[ $passed == - ]]; then
        verdict=FAILED
    fi
    # shellcheck disable=SC2059
    printf "$row_format" $verdict "$passed" "$skipped" "$deviations" "$failed" "$seconds" "$name"
}

# Each lane takes the next run that the other has not taken.
lane() {
    local folder=$1 name_words=$2 run words name log started code
    for run in "${@:3}"; do
        read -ra words <<<"$run"
        name=${words[*]:0:name_words}
        log=$folder/${name// /-}
        (set -C && : >"$log.log") 2>/dev/null || continue
        started=$SECONDS code=0
        (run_one "${words[@]}") >"$log.log" 2>&1 || code=$?
        row_of $code $((SECONDS - started)) "$name" >"$log.row"
        note "$name: $(cut -d ' ' -f 1 "$log.row")"
    done
}

# run_all FOLDER NAME_WORDS RUN...: the first words of a run name it, and its log in the folder.
run_all() {
    local run words name table
    rm -rf "$1"
    mkdir -p "$1"
    # A background job would ignore Ctrl-C. The parts of a pipeline do not.
    { [[ -n ${OFI4J_ONE_LANE-} ]] || lane "$@" >&2; } | lane "$@"
    table=$(
        # shellcheck disable=SC2059
        printf "$row_format" '' passed skipped deviations failed seconds run
        for run in "${@:3}"; do
            read -ra words <<<"$run"
            name=${words[*]:0:$2}
            name=$1/${name// /-}
            if ! grep -qs '^ok' "$name.row"; then cat "$name.log" >&2; fi
            cat "$name.row" || echo "FAILED  $run left no result"
        done
    )
    printf '\n%s\n' "$table" | tee "$1/table.txt"
    note "the logs are in $1"
    ! grep -q ^FAILED "$1/table.txt"
}
