#!/bin/sh
# Formatters, linters and type checks. `make lint` passes the compiler's flags.
set -eu
cd "$(dirname "$0")/.."

files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

echo "== layers"
scripts/check-layers.sh
echo "== clang-format"
files '*.c' '*.h' '*.cu' '*.cuh' | xargs clang-format-14 --dry-run --Werror
echo "== shellcheck"
files '*.sh' .ci/run | xargs shellcheck
echo "== actionlint"
actionlint
echo "== ruff"
ruff check --quiet .
files '*.py' | xargs ruff format --quiet --diff
echo "== mypy"
files '*.py' ':!tests' | xargs "$(scripts/find-python.sh)" -m mypy --strict
echo "== clang-tidy"
files '*.c' | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I{} clang-tidy-14 --quiet {} -- "$@" 2>&1 |
    awk '!/warnings? generated/ { print; failed = 1 } END { exit failed }'
