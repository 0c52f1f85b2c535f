/* upload/bridge.h: the commits between a measured one and the last that the destination has, so
 * that a job with a clone of depth 1 can still put them all in order. */
#ifndef BDB_UPLOAD_BRIDGE_H
#define BDB_UPLOAD_BRIDGE_H
#include "base/map.h"
#include "upload/target.h"

#define BDB_COMMIT_DIGITS 12 /* as many as tell measured commits apart */

/* Zero it but for `link`. */
typedef struct {
    bdb_link *link;
    bdb_map measured, parents;
    unsigned questions; /* put to git */
} bdb_bridges;

/* The branch may be in any spelling that is the same for all calls. */
void bdb_bridges_note_measured(bdb_bridges *bridges, const char *branch, const char *commit);

/* The commit and its first parents, a sha a line; "" if its records say as much, by naming the
 * parent. */
bool bdb_bridge_from(bdb_bridges *bridges, const char *branch, const char *sha, bool names_parent,
                     const char **text, bdb_error *err);

#endif
