/* schema/volatile.h: facts that change from run to run and say nothing about what was measured. */
#ifndef BDB_SCHEMA_VOLATILE_H
#define BDB_SCHEMA_VOLATILE_H
#include "schema/result.h"

/* The part of the value that lasts: all of it, an input file's name without its folder, or NULL
 * for a host name, a run id, an ARN, a date, a scratch path and their like. */
const char *bdb_lasting_value(const bdb_fact *fact);

#endif
