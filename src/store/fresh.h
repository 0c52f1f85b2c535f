/* store/fresh.h: v3 lines that were measured just now, on their way to a file or the store.
 * They cannot be repeats, and a fault in one is the caller's: a BDB_USAGE error. */
#ifndef BDB_STORE_FRESH_H
#define BDB_STORE_FRESH_H
#include "store/ingest.h"

/* The file that the lines go to when the user names `path`. */
const char *bdb_fresh_path(const char *path, bdb_arena *arena);

/* Appends them to `out`, stamped. */
bool bdb_fresh_stamp(bdb_stamper *stamper, bdb_str lines, bdb_buf *out, bdb_error *err);

/* In a transaction of their own. After a failure the store must be closed. */
bool bdb_fresh_store(bdb_store *store, bdb_ingest *ingest, bdb_str lines, bdb_error *err);

#endif
