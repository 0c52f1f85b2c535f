/* runners/axes/stopping.h: which samples to keep, and when there are enough. Arithmetic only. */
#ifndef BDB_RUNNERS_AXES_STOPPING_H
#define BDB_RUNNERS_AXES_STOPPING_H
#include "base/arena.h"

#define BDB_NOISES_KEPT 512
#define BDB_ENTROPIES_KEPT 299

typedef enum { BDB_STDREL, BDB_ENTROPY, BDB_SAMPLE_COUNT } bdb_criterion;

/* How a benchmark is measured. Times are in seconds. */
typedef struct {
    bdb_criterion criterion;
    double min_samples, timeout;
    double min_time, max_noise; /* stdrel; the noise is in percent */
    double max_angle, min_r2;   /* entropy; the angle is in degrees */
    double target_samples;      /* sample-count */
    double throttle_threshold;  /* percent of the device's clock; 0 keeps every sample */
    double throttle_delay;
    double skip_time; /* a state whose warm-up is quicker is skipped */
    bool no_batch, profile;
} bdb_method;

extern const bdb_method bdb_default_method;

/* Zero all but the first two. */
typedef struct {
    const bdb_method *method;
    bdb_arena *arena;
    size_t count;
    double total, mean, squares;

    double noises[BDB_NOISES_KEPT]; /* a ring */
    size_t noise_count, broken_noises;

    struct bdb_tally *tallies; /* of each distinct time, in order */
    size_t tally_count;
    double tally_weight;
    double entropies[BDB_ENTROPIES_KEPT]; /* a ring */
} bdb_stopper;

/* Takes one more sample, and gives whether that is enough. */
bool bdb_stopper_add(bdb_stopper *stopper, double seconds);

/* A zeroed one is ready. */
typedef struct {
    size_t dropped, in_a_row;
    double delay;
} bdb_throttle;

/* Gives whether to drop a sample that ran at `share` of the device's clock, which may be NaN. If
 * so, sleep for `delay`. */
bool bdb_throttle_drops(bdb_throttle *throttle, const bdb_method *method, double share);

#endif
