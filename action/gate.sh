#!/usr/bin/env bash
# The step of action.yml: pull, measure until the verdict is settled, record, judge and comment.
set -euo pipefail
# shellcheck source=action/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

[[ -n $BENCHDB_INPUT_RUN$BENCHDB_INPUT_RESULTS ]] || exit 0
[[ $BENCHDB_INPUT_MAX_RUNS =~ ^[1-9][0-9]?$ ]] || refuse "the input 'max-runs' must be from 1 to 99"
records=false comments=false
if is_on record "$BENCHDB_INPUT_RECORD"; then records=true; fi
if is_on comment "$BENCHDB_INPUT_COMMENT"; then comments=true; fi

scratch=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/benchdb.XXXXXX")
own=$scratch/own.db # this job's results alone
stamped=$scratch/stamped.jsonl
export BENCHDB_SHARD=${BENCHDB_INPUT_SHARD:-${BENCHDB_SHARD:-}}
BENCHDB_RESULTS=$(realpath -m -- "${BENCHDB_INPUT_RESULTS:-$scratch/results}")
export BENCHDB_RESULTS
mkdir "$scratch/results"
if [[ -n $BENCHDB_INPUT_RUN ]]; then
    # A name with an extension is a file for the command to write, and any other a folder.
    if [[ $BENCHDB_INPUT_RESULTS != */ && ${BENCHDB_RESULTS##*/} == ?*.* ]]; then
        mkdir -p -- "$(dirname -- "$BENCHDB_RESULTS")"
    elif [[ ! -e $BENCHDB_RESULTS ]]; then
        mkdir -p -- "$BENCHDB_RESULTS"
    fi
fi

config=(${BENCHDB_INPUT_CONFIG:+--config="$BENCHDB_INPUT_CONFIG"})
judging=(
    "${config[@]}"
    ${BENCHDB_INPUT_BASELINE:+--baseline="$BENCHDB_INPUT_BASELINE"}
    ${BENCHDB_INPUT_GATE:+--gate="$BENCHDB_INPUT_GATE"}
    ${BENCHDB_INPUT_EXPECT_SHARDS:+--expect-shards="$BENCHDB_INPUT_EXPECT_SHARDS"}
)

# What went wrong besides the verdict. The step goes on, so that no result is lost, and fails at the end.
trouble=0
note_trouble() {
    annotate error "$2"
    trouble=$1
}

has_results() {
    [[ -n $(find -H "$BENCHDB_RESULTS" -type f "$@" -print -quit 2> /dev/null) ]]
}

ingest() {
    benchdb ingest --db "$own" "${config[@]}" --format json "$@" -- "$BENCHDB_RESULTS"
}

# collect ROUND
collect() {
    local said='' status=0

    if has_results; then
        said=$(ingest) || status=$?
    fi
    # The very same numbers, written again, are a second run and not the first one's file.
    if (($1 > 1)) && [[ $said == *'"stored":0,'* ]] && has_results -cnewer "$scratch/started"; then
        ingest --timestamp "$(($(date +%s) + $1))" > /dev/null || status=$?
    fi
    ((status != 2)) || note_trouble 2 "Some results could not be read; the log says why."
    if [[ -e $own ]]; then
        # With no rules, since broken ones must not keep results out of the history.
        benchdb export --db "$own" --config <(echo '{}') --quiet --output "$stamped"
    fi
    if [[ -s $stamped ]]; then
        benchdb ingest "${config[@]}" --quiet "$stamped"
    fi
}

# The command may also store its results itself, with `benchdb record` or `benchdb run`.
measure() {
    touch "$scratch/started"
    sleep 0.05 # files get their times from a coarse clock
    BENCHDB_DB=$own bash -eo pipefail -c "$BENCHDB_INPUT_RUN" ||
        note_trouble 3 "The benchmarks' command failed."
}

# A narrow failure asks for another run too, so the exit status does not decide this.
wants_rerun() {
    : > "$scratch/outputs"
    GITHUB_OUTPUT=$scratch/outputs GITHUB_STEP_SUMMARY='' \
        with_token benchdb compare "${judging[@]}" > /dev/null 2>&1 || true
    grep -qx rerun=true "$scratch/outputs"
}

runs_accepted_code() {
    [[ $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch|repository_dispatch|release)$ ]]
}

# A bucket or a table may hold many repositories, and only a branch needs upkeep.
pulling=(--repo="$GITHUB_REPOSITORY") uploading=()
[[ $BENCHDB_INPUT_HISTORY != git:* ]] || pulling=() uploading=(--compact)

has_history=true
benchdb pull "${config[@]}" "${pulling[@]}" -- "$BENCHDB_INPUT_HISTORY" || has_history=false

for ((round = 1; ; round++)); do
    [[ -z $BENCHDB_INPUT_RUN ]] || measure
    collect "$round"
    if [[ -z $BENCHDB_INPUT_RUN ]] || ((trouble || round >= BENCHDB_INPUT_MAX_RUNS)) || ! wants_rerun; then
        break
    fi
    echo "One more run could change the verdict, so the benchmarks run again."
done

if [[ -n $BENCHDB_INPUT_OUTPUT ]]; then
    if [[ -s $stamped ]]; then
        mkdir -p -- "$BENCHDB_INPUT_OUTPUT"
        # Artifacts of several jobs may be unpacked into one folder.
        cp -- "$stamped" "$BENCHDB_INPUT_OUTPUT/results-$(sha256sum < "$stamped" | cut -c 1-16).jsonl"
    else
        note_trouble 3 "The benchmarks left no results in \$BENCHDB_RESULTS."
    fi
    exit "$trouble"
fi

# Before judging, since a regression on main is history too.
recorded=false
if $records && [[ -s $stamped ]] && runs_accepted_code; then
    if benchdb upload "${config[@]}" "${uploading[@]}" --to="$BENCHDB_INPUT_HISTORY" "$stamped"; then
        recorded=true
    else
        note_trouble 2 "The results were not added to the history; the log says why."
    fi
fi
echo "recorded=$recorded" >> "$GITHUB_OUTPUT"
$has_history || note_trouble 2 "The history could not be pulled; the log says why."

status=0
with_token benchdb compare "${judging[@]}" --report "$scratch/verdict.json" || status=$?
if [[ -s $scratch/verdict.json ]]; then
    echo "report=$scratch/verdict.json" >> "$GITHUB_OUTPUT"
    if $comments && [[ $GITHUB_EVENT_NAME == pull_request* ]]; then
        with_token benchdb comment --from "$scratch/verdict.json" ||
            annotate warning "The comment was not posted; the job's summary has the verdict."
    fi
fi
exit $((status == 1 || !trouble ? status : trouble))
