#!/bin/sh
# Puts uPlot's script, style and licence in a folder, from the npm package that web/package-lock.json
# names. Nothing else is fetched, and none of the package's code is run.
#   fetch-uplot.sh DIR
set -eu
target=$1
lock=$(dirname "$0")/../web/package-lock.json

field() {
    sed -n "/\"node_modules\/uplot\"/,/}/s/.*\"$1\": \"\(.*\)\".*/\1/p" "$lock"
}

fail() {
    echo "cannot fetch uPlot: $1" >&2
    exit 1
}

version=$(field version)
[ -f "$target/LICENSE" ] && grep -qs "(v$version)" "$target/uPlot.iife.min.js" && exit 0
command -v npm >/dev/null || fail "npm is not installed; 'make setup' installs it"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(cd "$scratch" && npm pack --silent --ignore-scripts --prefer-offline --fetch-retries=0 \
    --fetch-timeout=20000 "uplot@$version" >/dev/null) || fail "npm cannot reach its registry"
wanted=$(field integrity | sed 's/^sha512-//' | base64 -d | od -An -v -tx1 | tr -d ' \n')
[ "$(sha512sum <"$scratch/uplot-$version.tgz")" = "$wanted  -" ] ||
    fail "the package is not the one that web/package-lock.json names"
tar -xzf "$scratch/uplot-$version.tgz" -C "$scratch"
mkdir -p "$target"
cp "$scratch/package/dist/uPlot.iife.min.js" "$scratch/package/dist/uPlot.min.css" \
    "$scratch/package/LICENSE" "$target"
