/* runners/axes/values.h: an axis' values, from NVBench's syntax. */
#ifndef BDB_RUNNERS_AXES_VALUES_H
#define BDB_RUNNERS_AXES_VALUES_H
#include "base/arena.h"

#include <benchdb/axes.h>

#define BDB_MOST_STATES 100000 /* of one benchmark */

/* Each value is in one plain spelling, and a power of two is the power itself. */
bool bdb_axis_parse(benchdb_axis_type type, const char *text, bdb_arena *arena, bdb_strings *values,
                    bdb_error *err);

#endif
