/* All that is in the working folder. */
#ifndef BDB_TESTS_SNAPSHOT_H
#define BDB_TESTS_SNAPSHOT_H
#include "base/arena.h"

typedef struct {
    bdb_arena arena;
    struct {
        const char *name; /* a folder's ends with a slash, and comes before what it holds */
        bdb_buf bytes;
    } * files;
    size_t count;
    uint64_t hash;
} snapshot;

/* Both end the program if they fail. */
snapshot snapshot_take(void);
void snapshot_restore(const snapshot *wanted);

void snapshot_release(snapshot *taken);

/* Replaces the contents of `bytes` with those of the open file. */
void read_whole(int fd, bdb_buf *bytes);

#endif
