/* serve/spool.h: a request's body as it arrives. A large one waits in a scratch file, so that many
 * slow uploads do not add up in memory. A zeroed spool is ready to use. */
#ifndef BDB_SERVE_SPOOL_H
#define BDB_SERVE_SPOOL_H
#include "base/buf.h"

#define BDB_MOST_IN_MEMORY ((size_t)512 << 10) /* for one connection */

typedef struct {
    size_t length;

    /* Private. */
    bdb_buf recent; /* what is not in the file yet */
    bool has_file;
    int file;
    void *mapped;
} bdb_spool;

void bdb_spool_release(bdb_spool *spool);
bool bdb_spool_add(bdb_spool *spool, bdb_str bytes, bdb_error *err);

/* All of it, with a NUL after it, until the spool is released. Call it once, at the end. */
bool bdb_spool_view(bdb_spool *spool, bdb_str *all, bdb_error *err);

#endif
