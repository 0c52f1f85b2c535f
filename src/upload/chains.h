/* upload/chains.h: first parents as they travel to and from `benchdb serve`, which is as
 * {"chains": [[commit, its parent, that one's parent...]...]}. */
#ifndef BDB_UPLOAD_CHAINS_H
#define BDB_UPLOAD_CHAINS_H
#include "base/arena.h"

/* Gives the shas in order, with "" after each chain, as bdb_store_add_ancestry takes them. Anything
 * else in `json` is a BDB_INPUT error that begins with `name`. */
bool bdb_chains_read(bdb_str json, const char *name, bdb_arena *arena, bdb_strings *chains,
                     bdb_error *err);

#endif
