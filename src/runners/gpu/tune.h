/* runners/gpu/tune.h: finding which of several algorithms keeps up the highest rate. */
#ifndef BDB_RUNNERS_GPU_TUNE_H
#define BDB_RUNNERS_GPU_TUNE_H
#include "runners/gpu/timer.h"

/* The work reads the first, and sets the second. */
typedef struct {
    size_t candidate;
    bool supported;
} bdb_contest;

/* Leaves the winner in `contest`. Candidate 0 is the favourite. It takes about twice `seconds`. */
void bdb_tune(const bdb_work *work, bdb_contest *contest, size_t candidates, double seconds);

#endif
