#!/bin/sh
# Installs the two ClickHouses that the tests use, unless they are there:
#   install-clickhouse.sh FOLDER
# Debian's server has the real HTTP interface but is old. chdb, from its makers' npm package, has
# the current SQL engine but no server. Point BENCHDB_CHDB at FOLDER afterwards.
set -eu
folder=${1:?usage: install-clickhouse.sh FOLDER}

as_root=''
[ "$(id -u)" -eq 0 ] || as_root=sudo

missing=''
command -v clickhouse-server > /dev/null || [ -x /usr/sbin/clickhouse-server ] || missing=clickhouse-server
command -v npm > /dev/null || missing="$missing npm"
if [ -n "$missing" ]; then
    $as_root apt-get -qq update || true
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing > /dev/null
fi

if [ ! -d "$folder/node_modules/chdb" ]; then
    mkdir -p "$folder"
    npm install --silent --prefix "$folder" --ignore-scripts --no-audit --no-fund chdb@3.4.0
fi
