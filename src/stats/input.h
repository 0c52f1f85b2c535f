/* stats/input.h: readings of the input that the gate and the change finder share. */
#ifndef BDB_STATS_INPUT_H
#define BDB_STATS_INPUT_H
#include <math.h>

#include "stats/axis.h"
#include "stats/gate.h"

/* One past the last series of the group that starts at `first`. */
static inline size_t bdb_group_end(const bdb_gate_input *input, size_t first)
{
    size_t end = first + 1;
    while (end < input->count && input->series[end].group == input->series[first].group)
        end++;
    return end;
}

/* For a series that has noise. */
static inline double bdb_series_min_effect(const bdb_gate_series *series)
{
    return isnan(series->min_effect) ? BDB_GATE_MIN_EFFECT : series->min_effect;
}

/* Would a slow machine make it worse? Not a count, a series of unknown direction, or one that
 * reaches zero. */
static inline bool bdb_follows_machine(const bdb_gate_series *series, const bdb_axis *axis)
{
    return series->worse != 0 && !series->countable && axis->logarithmic;
}

#endif
