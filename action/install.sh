# shellcheck shell=bash
# Sourced by both actions. Puts benchdb on PATH and the job's id in the environment, for this step
# and the ones after it.

# annotate LEVEL TEXT. The text is always our own: an input could hold a workflow command.
annotate() {
    printf '::%s title=benchdb::%s\n' "$1" "$2"
}

refuse() {
    annotate error "$1"
    exit 2
}

# is_on INPUT VALUE. The runner checks no input, and a misspelt one must not pass for false. An empty
# one is what an expression gives for a value that the event lacks.
is_on() {
    [[ ${2,,} =~ ^(true|false|)$ ]] || refuse "the input '$1' must be true or false"
    [[ ${2,,} == true ]]
}

install_benchdb() {
    local source home binary=${BENCHDB_INPUT_BINARY:-}
    source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
    home=${RUNNER_TEMP:-${TMPDIR:-/tmp}}/benchdb-action

    if [[ -z $binary ]]; then
        command -v benchdb > /dev/null && return
        binary=$source/build/benchdb
        [[ -x $binary ]] || binary=$home/build/benchdb
        if [[ ! -x $binary ]]; then
            [[ $(uname -s) == Linux ]] || refuse "benchdb runs on Linux only"
            echo "::group::Building benchdb"
            "$source/scripts/setup.sh" bare
            make -C "$source" BUILD="$home/build" CFLAGS=-O2 NVCC= HIPCC= MPI= "$binary"
            echo "::endgroup::"
        fi
    fi
    [[ -f $binary && -x $binary ]] || refuse "the input 'binary' names no program"
    mkdir -p "$home/bin"
    binary=$(realpath -- "$binary")
    ln -sf "$binary" "$home/bin/benchdb"
    export PATH=$home/bin:$PATH
    echo "$home/bin" >> "${GITHUB_PATH:-/dev/null}"
}

install_benchdb

# GitHub Enterprise Server gives no id here.
if [[ ${BENCHDB_INPUT_JOB_ID:-} =~ ^[0-9]+$ ]]; then
    export BENCHDB_JOB_ID=$BENCHDB_INPUT_JOB_ID
    echo "BENCHDB_JOB_ID=$BENCHDB_JOB_ID" >> "${GITHUB_ENV:-/dev/null}"
fi

# In a container the workspace belongs to another user, and git refuses it. This lasts for the step.
if [[ -n ${GITHUB_WORKSPACE:-} ]]; then
    settings=${GIT_CONFIG_COUNT:-0}
    export "GIT_CONFIG_KEY_$settings=safe.directory" "GIT_CONFIG_VALUE_$settings=$GITHUB_WORKSPACE"
    export GIT_CONFIG_COUNT=$((settings + 1))
fi

# The token is handed to benchdb alone. That is no barrier: a child can read this shell's first
# environment in /proc.
token=${BENCHDB_INPUT_TOKEN:-}
unset BENCHDB_INPUT_TOKEN
with_token() {
    GITHUB_TOKEN=${token:-${GITHUB_TOKEN:-}} "$@"
}
