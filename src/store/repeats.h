/* store/repeats.h: finding the points that a run holds already. Private to src/store.
 *
 * A file may match each earlier point once, so equal records count by their number. What has been
 * matched is kept in scratch tables, so memory does not grow with the run. */
#ifndef BDB_STORE_REPEATS_H
#define BDB_STORE_REPEATS_H
#include "store/read.h"

/* Call when the present file meets a run of an earlier one, before adding to it. */
bool bdb_repeats_prepare(bdb_store *store, int64_t run, int64_t points, bdb_error *err);

/* Sets the point's id to that of an equal point that this file has not yet matched, or to 0. */
bool bdb_repeats_claim(bdb_store *store, int64_t run, bdb_point *point, bdb_error *err);

#endif
