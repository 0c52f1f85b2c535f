/* upload/git/bridge.h: the commits between a measured one and the last that the data branch has, so
 * that a job with a clone of depth 1 can still put them all in order. */
#ifndef BDB_UPLOAD_GIT_BRIDGE_H
#define BDB_UPLOAD_GIT_BRIDGE_H
#include "upload/git/branch.h"

/* Zero it but for `link`. */
typedef struct {
    bdb_link *link;
    bdb_map measured, parents;
    unsigned questions; /* put to git */
} bdb_bridges;

/* Both as the layout spells them. */
void bdb_bridges_note_measured(bdb_bridges *bridges, const char *branch, const char *commit);

/* The text of the commit's ancestry file; "" if its records say as much, by naming the parent. */
bool bdb_bridge_from(bdb_bridges *bridges, const char *branch, const char *sha, bool names_parent,
                     const char **text, bdb_error *err);

#endif
