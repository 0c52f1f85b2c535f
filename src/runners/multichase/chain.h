/* runners/multichase/chain.h: a cycle of pointers through an arena, which no prefetcher can follow.
 */
#ifndef BDB_RUNNERS_MULTICHASE_CHAIN_H
#define BDB_RUNNERS_MULTICHASE_CHAIN_H
#include <stdbool.h>
#include <stddef.h>

/* In bytes. Each is a power of two, and none is larger than the next. */
typedef struct {
    size_t stride, window, arena;
} bdb_chain_shape;

/* Visits the windows in random order, and within each its elements in random order, so that few
 * loads miss the TLB. Each pointer is at a random place in its element, so that every set of a
 * cache is used. Gives a place to start, or NULL for want of memory. */
void **bdb_chain_build(char *memory, const bdb_chain_shape *shape);

void **bdb_chain_follow(void **from, size_t loads);

/* Does it stay in the arena, and first come back after exactly one load for each element? */
bool bdb_chain_is_whole(const char *memory, const bdb_chain_shape *shape, void **start);

#endif
