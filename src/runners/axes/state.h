/* runners/axes/state.h: one combination of a benchmark's values, on one GPU. */
#ifndef BDB_RUNNERS_AXES_STATE_H
#define BDB_RUNNERS_AXES_STATE_H
#include "runners/axes/request.h"
#include "runners/axes/sampling.h"

struct benchdb_state {
    const bdb_choice *choice;
    const char *values[BENCHDB_MOST_AXES];
    bdb_gpu gpu;
    double items, bytes;
    bool measured;
    bdb_state_times times;
};

#endif
