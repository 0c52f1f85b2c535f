/* query/ancestry.h: first parents, from git as far as it has them and then from the store. */
#ifndef BDB_QUERY_ANCESTRY_H
#define BDB_QUERY_ANCESTRY_H
#include "query/catalog.h"

typedef struct {
    bdb_strings shas;     /* the commit itself, then its ancestors */
    bdb_map depths;       /* from a sha to its place in `shas` */
    bdb_map short_depths; /* the same for its first digits, counted from 1 */
    bool complete;        /* it reaches the root, so a commit that is not in it is no ancestor */
    int64_t cutoff;       /* no commit past its end is likely to be first measured later; or 0 */
} bdb_chain;

bool bdb_chain_of(bdb_catalog *catalog, const char *sha, bdb_chain *chain, bdb_error *err);
long bdb_chain_depth(const bdb_chain *chain, const char *sha); /* -1 if it is not there */

/* Lengthens a chain that stops short, from the catalog's origin if it has one. */
void bdb_chain_deepen(bdb_catalog *catalog, bdb_chain *chain);

/* Does the store's first-parent line from `sha`, which is not in the chain, run into it? Then the
 * commit is later than the chain or beside it. Zero `seen` for each chain. */
bool bdb_chain_is_behind(bdb_catalog *catalog, const bdb_chain *chain, const char *sha,
                         bdb_map *seen, bool *is_behind, bdb_error *err);

/* Is the store's first-parent line from `sha` known to pass through `ancestor`? */
bool bdb_is_known_descendant(bdb_catalog *catalog, const char *sha, const char *ancestor,
                             bool *descends, bdb_error *err);

/* The newer of the local branch and the origin's; "" if git has neither. */
const char *bdb_branch_tip(bdb_catalog *catalog, const char *branch);

#endif
