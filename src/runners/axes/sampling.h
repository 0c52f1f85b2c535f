/* runners/axes/sampling.h: timing one state, launch by launch from a cold cache, and in a batch. */
#ifndef BDB_RUNNERS_AXES_SAMPLING_H
#define BDB_RUNNERS_AXES_SAMPLING_H
#include "runners/axes/stopping.h"
#include "runners/gpu/timer.h"

/* In seconds, and in the handle's memory. */
typedef struct {
    double *gpu, *cpu;
    size_t count;
    double clock; /* the mean, in Hz; NaN if it was not read */
    size_t throttled;
    bool timed_out;

    double batch; /* for one launch; NaN if it was not taken */
    size_t batch_launches;
} bdb_state_times;

/* `sync` work waits for the GPU itself. */
bdb_state_times bdb_state_time(const bdb_work *work, const bdb_method *method, bool sync);

#endif
