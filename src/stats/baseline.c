/* stats/baseline.c: levels between steps, and a slow average within each. */
#include "stats/baseline.h"

#include <math.h>
#include <stdlib.h>

#include "stats/summary.h"

static const double LEVEL_PRICE = 12; /* two runs at a far level gain 10, and three 15 */
static const double FOLLOW = 0.1;     /* the share of each run's distance that the level follows */
static const double FOLLOW_MOST = 3;  /* deviations; a spike pulls no harder than this */
enum { FLIPS = 3 };                   /* there, back and there again */

static const double ODD_SIZE = 4;                 /* deviations */
enum { ODD_START = 3, LEAST_FOR_ODD_START = 10 }; /* runs */

/* Another build of the same code moves a timing a little, and a count hardly at all. A timing that
 * mostly repeats is rounded, and its noise is hidden rather than absent. */
static const double TIMING_FLOOR = 0.005;
static const double COUNT_FLOOR = 0.001;
static const double ROUNDED_FLOOR = 0.02;

bool bdb_baseline_work_init(bdb_baseline_work *work, size_t runs)
{
    work->positions = calloc(runs + 1, sizeof *work->positions);
    work->indices = calloc(runs + 1, sizeof *work->indices);
    return bdb_levels_init(&work->levels, runs) && work->positions && work->indices;
}

void bdb_baseline_work_release(bdb_baseline_work *work)
{
    bdb_levels_release(&work->levels);
    free(work->positions);
    free(work->indices);
}

/* Returns the level after the last run of the stretch. */
static double follow(const bdb_baseline_work *work, bdb_stretch stretch, double noise,
                     double *distances)
{
    double level = stretch.median, most = FOLLOW_MOST * noise;
    /* The median has seen these runs and not the next, so they lie too close to it. */
    double length = (double)(stretch.to - stretch.from);
    double hindsight = length > 1 ? length / (length - 1) : 1;

    for (size_t i = stretch.from; i < stretch.to; i++) {
        double distance = work->positions[i] - level;
        distances[work->indices[i]] = distance * hindsight;
        level += FOLLOW * bdb_clamp(distance, -most, most);
    }
    return level;
}

/* First runs that stand apart may be the end of an earlier level, so they are not called noise. */
static void forget_odd_start(const bdb_baseline_work *work, double noise, double *distances)
{
    for (size_t i = 0; i < ODD_START; i++) {
        double *distance = &distances[work->indices[i]];
        if (fabs(*distance) < ODD_SIZE * noise)
            return;
        *distance = NAN;
    }
}

bdb_baseline bdb_baseline_learn(const bdb_gate_series *series, size_t runs, bdb_baseline_work *work,
                                double *distances)
{
    bdb_baseline baseline = { .axis = bdb_axis_choose(series->history, runs, series->worse) };
    bdb_levels *levels = &work->levels;

    baseline.used =
        bdb_axis_pack(&baseline.axis, series->history, runs, work->positions, work->indices);
    double noise = bdb_levels_noise(levels, work->positions, baseline.used);
    baseline.floor = series->countable ? COUNT_FLOOR : noise > 0 ? TIMING_FLOOR : ROUNDED_FLOOR;
    bdb_levels_split(levels, work->positions, baseline.used, fmax(noise, baseline.floor),
                     LEVEL_PRICE);
    bdb_levels_join_flips(levels, work->positions, FLIPS);

    for (size_t i = 0; i < runs; i++)
        distances[i] = NAN;
    for (size_t i = 0; i < levels->count; i++) {
        bdb_stretch stretch = levels->stretches[i];
        baseline.level = follow(work, stretch, noise, distances);
        baseline.from = work->indices[stretch.from];
        baseline.length = stretch.to - stretch.from;
    }
    if (baseline.used > LEAST_FOR_ODD_START)
        forget_odd_start(work, fmax(noise, baseline.floor), distances);
    return baseline;
}
