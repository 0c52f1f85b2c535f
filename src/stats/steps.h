/* stats/steps.h: where a history stepped to a new level, and where it only drifted. */
#ifndef BDB_STATS_STEPS_H
#define BDB_STATS_STEPS_H
#include "stats/gate.h"

typedef struct {
    size_t series;
    size_t at;            /* a step: the first run at the new level; a drift: its last run */
    size_t previous;      /* a step: the last measured run before `at`; a drift: its first run */
    double before, after; /* the two levels, in the series' unit */
    bool drift;           /* a gradual change with no single step to blame */
} bdb_step;

/* Reads the histories of `input`, of any length; `candidate` and `trials` are not read. The caller
 * frees `*steps` (NULL if there are none), which is ordered by series and then by run. False only
 * when memory runs out. */
bool bdb_steps_find(const bdb_gate_input *input, bdb_step **steps, size_t *count);

#endif
