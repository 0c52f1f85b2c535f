/* stats/exact.c: recognising and judging series without noise. */
#include "stats/exact.h"

#include <math.h>

enum {
    LEAST_REPEATS = 2,    /* three equal values */
    RUNS_PER_REPEAT = 3,  /* commits may change the value, but one run in three must repeat it */
    CHANGES_PER_UNDO = 4, /* beyond one revert, going back this often is flicker */
    RUNS_PER_BLIP = 200,  /* a value that lasts one run and goes back is noise, unless this rare */
};

typedef struct {
    size_t used, repeats, changes, undone, blips;
    size_t since; /* the first run with the latest value */
    double latest;
} habits;

static habits habits_of(const double *values, size_t count)
{
    habits seen = { .latest = NAN };
    double earlier = NAN;
    size_t lasted = 0;

    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        if (values[i] == seen.latest) {
            seen.repeats++;
            lasted++;
        } else {
            seen.changes += seen.used > 0;
            seen.undone += values[i] == earlier;
            seen.blips += values[i] == earlier && lasted == 1;
            earlier = seen.latest;
            seen.latest = values[i];
            seen.since = i;
            lasted = 1;
        }
        seen.used++;
    }
    return seen;
}

bool bdb_exact_is(const bdb_gate_series *series, size_t runs, size_t trials)
{
    habits past = habits_of(series->history, runs);
    if (past.changes == 0 && past.latest == 0)
        return true;
    if (!series->countable)
        return false;

    habits now = habits_of(series->candidate, trials);
    if (past.changes == 0 && now.changes == 0 && now.latest == 0)
        return true;
    return past.repeats + now.repeats >= LEAST_REPEATS &&
           past.repeats * RUNS_PER_REPEAT + 1 >= past.used &&
           past.blips <= past.used / RUNS_PER_BLIP &&
           past.undone <= 1 + past.changes / CHANGES_PER_UNDO + past.used / RUNS_PER_BLIP;
}

double bdb_exact_min_effect(const bdb_gate_series *series)
{
    return isnan(series->min_effect) ? 0 : series->min_effect;
}

void bdb_exact_judge(const bdb_gate_series *series, size_t runs, size_t trials,
                     bdb_gate_result *result)
{
    habits past = habits_of(series->history, runs);
    double sign = series->worse < 0 ? -1 : 1, lowest = INFINITY, highest = -INFINITY;
    double margin = bdb_exact_min_effect(series) * fabs(past.latest);

    for (size_t i = 0; i < trials; i++) {
        if (!isfinite(series->candidate[i]))
            continue;
        lowest = fmin(lowest, sign * (series->candidate[i] - past.latest));
        highest = fmax(highest, sign * (series->candidate[i] - past.latest));
    }
    result->baseline = past.latest;
    result->level_from = past.since;
    result->used = past.used;
    result->reason = BDB_BECAUSE_EXACT;
    if (series->want_limit) /* the mildest trial decides, so the others stand that much further */
        result->limit = lowest == highest ? past.latest + sign * margin
                                          : result->candidate + sign * (margin - lowest);

    if (lowest > 0 && lowest >= margin)
        result->finding = BDB_FOUND_WORSE;
    else if (highest < 0 && -highest >= margin)
        result->finding = BDB_FOUND_BETTER;
    else if (lowest != highest && fmax(highest, -lowest) >= margin)
        result->reason = BDB_BECAUSE_NOT_REPEATED;
    else if (lowest != 0 || highest != 0)
        result->reason = BDB_BECAUSE_SMALL;
}
