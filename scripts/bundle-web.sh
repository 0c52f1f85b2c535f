#!/bin/sh
# Joins web/ into app.js and app.css. Browsers refuse modules on file://, so each becomes a function
# of one plain script. A build needs no Node.js for that.
#   bundle-web.sh UPLOT_DIR OUTPUT_DIR
# Modules may use `import { a, b } from "./x.js"` and `export` before a declaration, with no cycle.
set -eu
uplot=$1
out=$2
web=$(dirname "$0")/../web

notice() {
    echo "/*! uPlot"
    cat "$uplot/LICENSE"
    echo "*/"
}

modules() {
    awk -v root="$web" '
function fail(text) { print root "/" text > "/dev/stderr"; exit 1 }
function resolve(from, path) {
    sub(/[^\/]*$/, "", from)
    sub(/^\.\//, "", path)
    if (sub(/^\.\.\//, "", path)) sub(/[^\/]*\/$/, "", from)
    return from path
}
function add(name,    file, line, more, body, exported, parts, other) {
    if (state[name] == "done") return
    if (state[name] == "open") fail(name ": imports itself, by way of others")
    state[name] = "open"
    file = root "/" name
    while ((getline line < file) > 0) {
        if (line ~ /^import /) {
            while (line !~ /;$/ && (getline more < file) > 0) line = line more
            if (line !~ /^import [{].*[}] from "[^"]*";$/ || line ~ / as /) fail(name ": cannot join: " line)
            split(line, parts, "\"")
            add(other = resolve(name, parts[2]))
            sub(/^import/, "const", line)
            sub(/ from ".*/, " = modules[\"" other "\"];", line)
        } else if (sub(/^export /, "", line)) {
            if (line !~ /^(const|function|async function|class) /) fail(name ": cannot join: export " line)
            split(line, parts, /[ (]/)
            exported = exported (line ~ /^async/ ? parts[3] : parts[2]) ", "
        }
        body = body line "\n"
    }
    if (body == "") fail(name ": cannot be read")
    printf "modules[\"%s\"] = (() => {\n%sreturn { %s};\n})();\n", name, body, exported
    state[name] = "done"
}
BEGIN {
    print "(() => {\n\"use strict\";\nconst modules = {};"
    add("main.js")
    print "})();"
}'
}

: >"$out/app.js"
: >"$out/app.css"
if [ -n "$uplot" ] && [ -f "$uplot/uPlot.iife.min.js" ]; then
    { notice && cat "$uplot/uPlot.iife.min.js" && echo; } >"$out/app.js"
    { cat "$uplot/uPlot.min.css" && echo; } >"$out/app.css"
else
    echo "no uPlot: the dashboard will have tables in place of its charts; 'make uplot' fetches it"
fi
{ echo "/* benchdb */" && modules; } >>"$out/app.js"
{ echo "/* benchdb */" && cat "$web"/style/*.css; } >>"$out/app.css"
