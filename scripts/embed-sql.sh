#!/bin/sh
# Prints the C header or source that embeds sql/.
#   embed-sql.sh header|source FILE...
# In sql/*.sql, each line "-- name: x" starts the string bdb_sql_x. Each file in sql/migrations is
# one entry of bdb_migrations, and must be numbered without gaps.
set -eu
kind=$1
shift
awk -v kind="$kind" '
function finish() { if (open && kind == "source") print "    \"\";"; open = 0 }
function begin(name) {
    finish()
    open = 1
    print (kind == "source" ? "const char " name "[] =" : "extern const char " name "[];")
}
BEGIN { print "/* Generated from sql/. */"; if (kind == "source") print "#include \"sql.h\"" }
FNR == 1 { finish() }
FNR == 1 && FILENAME ~ /migrations\// {
    if (FILENAME !~ sprintf("migrations/%04d_", ++migrations)) {
        print FILENAME ": expected migration number " migrations > "/dev/stderr"
        exit 1
    }
    begin("bdb_migration_" migrations)
}
/^-- name: / { begin("bdb_sql_" $3); next }
/^--/ || /^$/ { next }
open && kind == "source" { gsub(/[\\"?]/, "\\\\&"); print "    \"" $0 "\\n\"" }
END {
    finish()
    if (kind == "header") {
        print "#define BDB_FORMAT_VERSION " migrations
        print "extern const char *const bdb_migrations[BDB_FORMAT_VERSION];"
    } else {
        print "const char *const bdb_migrations[BDB_FORMAT_VERSION] = {"
        for (i = 1; i <= migrations; i++) print "    bdb_migration_" i ","
        print "};"
    }
}' "$@"
