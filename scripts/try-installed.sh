#!/bin/sh
# Has a copy of benchdb do its main job, away from any checkout.
#   try-installed.sh [COMMAND...]    such as benchdb (the default), or an emulator and a path
set -eu
[ $# -gt 0 ] || set -- benchdb
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# store BRANCH COMMIT VALUE COMMAND...
store() {
    branch=$1 commit=$(printf '%040d' "$2") when=$((1700000000 + $2)) value=$3
    shift 3
    "$@" record --quiet --mode local --branch "$branch" --sha "$commit" --timestamp "$when" \
        --model parse --metric latency_ms --value "$value"
}

"$@" --version
for number in 1 2 3 4 5 6; do
    store main "$number" "10.$number" "$@"
done
store topic 7 10.3 "$@"
"$@" compare --mode local --baseline main
store topic 8 25 "$@"
status=0
"$@" compare --mode local --baseline main || status=$?
[ "$status" -eq 1 ] || { echo "the slowdown gave status $status, not 1" >&2 && exit 1; }
"$@" db check
