/* schema/check.h: are a record's fields of the types that v3 gives them?
 * Unknown keys and everything in extra_info are free, and null stands for absent. */
#ifndef BDB_SCHEMA_CHECK_H
#define BDB_SCHEMA_CHECK_H
#include "base/error.h"
#include "base/str.h"

typedef enum {
    BDB_CHECK_JOB,
    BDB_CHECK_CASE,
    BDB_CHECK_TEXT_CASE, /* of a record with no benchmark_values: it must hold text instead */
} bdb_check_kind;

/* The message starts with the path of the field. */
bool bdb_check_part(bdb_str text, bdb_check_kind kind, bdb_error *err);

/* How much of a value a message should quote, for "%.*s". */
int bdb_excerpt(bdb_str value);

#endif
