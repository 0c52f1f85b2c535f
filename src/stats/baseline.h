/* stats/baseline.h: where a series stands now, and how far each run fell from where it stood. */
#ifndef BDB_STATS_BASELINE_H
#define BDB_STATS_BASELINE_H
#include "stats/axis.h"
#include "stats/gate.h"
#include "stats/levels.h"

typedef struct {
    bdb_axis axis;
    double level;  /* on the axis */
    double floor;  /* the least noise to assume, however quiet the history */
    size_t from;   /* the run at which the level starts */
    size_t length; /* measured runs since then */
    size_t used;   /* measured runs in all */
} bdb_baseline;

/* Scratch space, for histories of up to `runs` values. Release it even after a failure. */
typedef struct {
    bdb_levels levels;
    double *positions;
    size_t *indices;
} bdb_baseline_work;
bool bdb_baseline_work_init(bdb_baseline_work *work, size_t runs);
void bdb_baseline_work_release(bdb_baseline_work *work);

/* Fills `distances[0..runs)`, with NaN for the runs not measured. One run must be. */
bdb_baseline bdb_baseline_learn(const bdb_gate_series *series, size_t runs, bdb_baseline_work *work,
                                double *distances);

#endif
