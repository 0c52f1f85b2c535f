/* base/gunzip.h: undoing gzip on bytes that are in memory. */
#ifndef BDB_BASE_GUNZIP_H
#define BDB_BASE_GUNZIP_H
#include "base/buf.h"
#include "base/input_limits.h"

static inline bool bdb_is_gzip(bdb_str bytes)
{
    return bytes.len >= 2 && memcmp(bytes.ptr, "\x1f\x8b", 2) == 0;
}

/* Appends the text of the first gzip member, and leaves the others in `bytes`. Damage, or filling
 * `out` past `limit`, is a BDB_INPUT error. */
bool bdb_gunzip(bdb_str *bytes, size_t limit, bdb_buf *out, bdb_error *err);

/* The limit for all the members of a pulled file of this size. */
static inline size_t bdb_most_pulled(size_t packed)
{
    return bdb_most_inflated(packed) < BDB_MAX_PULLED ? bdb_most_inflated(packed) : BDB_MAX_PULLED;
}

#endif
