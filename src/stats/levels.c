/* stats/levels.c: the best path through a grid of levels (the Viterbi algorithm).
 *
 * Each cell holds the score of the best path that now stands on its level. A value adds to the few
 * cells near it. Scores only grow, so the other cells can wait until a value comes near. */
#include "stats/levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/summary.h"

enum {
    CELLS_PER_DEVIATION = 2,
    REACH = 9,           /* cells either side of a value that it counts for */
    MOST_CELLS = 8192,   /* a wider range makes the grid coarser */
    LONGEST_FLIP = 25,   /* levels that last longer than this on average are real */
    LONGEST_PLAIN = 100, /* more values can show steps too small for the short cut to see */
};

static const double PLAIN_SHARE = 0.5; /* of the price, below which no level is looked for */

/* The upper quartile of the distance between two normal values, in deviations. */
static const double QUARTILE_OF_GAPS = 1.627;

bool bdb_levels_init(bdb_levels *levels, size_t capacity)
{
    *levels = (bdb_levels){
        .stretches = calloc(capacity + 1, sizeof *levels->stretches),
        .work = calloc(capacity + 1, sizeof *levels->work),
        .best_opened = calloc(capacity + 1, sizeof *levels->best_opened),
        .score = malloc(MOST_CELLS * sizeof *levels->score),
        .opened = malloc(MOST_CELLS * sizeof *levels->opened),
    };
    return levels->stretches && levels->work && levels->best_opened && levels->score &&
           levels->opened;
}

void bdb_levels_release(bdb_levels *levels)
{
    free(levels->stretches);
    free(levels->work);
    free(levels->best_opened);
    free(levels->score);
    free(levels->opened);
}

double bdb_levels_noise(bdb_levels *levels, const double *values, size_t count)
{
    if (count < 2)
        return 0;
    for (size_t i = 1; i < count; i++)
        levels->work[i - 1] = fabs(values[i] - values[i - 1]);
    return bdb_select(levels->work, count - 1, (count - 2) * 3 / 4) / QUARTILE_OF_GAPS;
}

/* Like a normal log-likelihood close by, but never below zero. */
static double vote(double cells_away)
{
    const double reach = (double)REACH / CELLS_PER_DEVIATION;
    double near = bdb_larger(1 - cells_away * cells_away * (1.0 / (REACH * REACH)), 0);
    return reach * reach / 4 * near * near;
}

/* Records, for each prefix of the values, where the last stretch of its best path opened. */
static void walk(bdb_levels *levels, const double *values, size_t count, double low, double width,
                 double price)
{
    double *score = levels->score, best = 0;
    size_t *opened = levels->opened, best_cell = 0;

    for (size_t i = 0; i < count; i++) {
        double place = (values[i] - low) / width + REACH, fresh = best - price;
        size_t first = (size_t)place - REACH + 1;
        double away = (double)first - place;
        for (size_t cell = first; cell < first + 2 * (size_t)REACH; cell++) {
            opened[cell] = score[cell] < fresh ? i : opened[cell];
            score[cell] = bdb_larger(score[cell], fresh) + vote(away++);
            best_cell = score[cell] > best ? cell : best_cell;
            best = bdb_larger(score[cell], best);
        }
        levels->best_opened[i] = opened[best_cell];
    }
}

static bdb_stretch stretch(bdb_levels *levels, const double *values, size_t from, size_t to)
{
    return (bdb_stretch){ from, to, bdb_median_of(values + from, to - from, levels->work) };
}

/* Page's running sums, for steps of one and of three deviations each way, say how much a new level
 * could gain. Most series have none near its price, and are spared the search. */
static bool is_plainly_level(const double *values, size_t count, double median, double noise,
                             double price)
{
    static const double steps[] = { -3, -1, 1, 3 };
    double sums[4] = { 0 }, most[4] = { 0 }, per_noise = 1 / noise;

    for (size_t i = 0; i < count; i++) {
        double size = (values[i] - median) * per_noise;
        for (size_t k = 0; k < 4; k++) {
            sums[k] = bdb_larger(sums[k] + steps[k] * (size - steps[k] / 2), 0);
            most[k] = bdb_larger(sums[k], most[k]);
        }
    }
    return fmax(fmax(most[0], most[1]), fmax(most[2], most[3])) < PLAIN_SHARE * price;
}

void bdb_levels_split(bdb_levels *levels, const double *values, size_t count, double noise,
                      double price)
{
    const size_t margin = 2 * REACH + 2;
    double low = values[0], high = values[0];

    levels->count = 1;
    levels->stretches[0] = stretch(levels, values, 0, count);
    if (count <= LONGEST_PLAIN &&
        is_plainly_level(values, count, levels->stretches[0].median, noise, price))
        return;
    for (size_t i = 1; i < count; i++) {
        low = bdb_smaller(values[i], low);
        high = bdb_larger(values[i], high);
    }
    double width = fmax(noise / CELLS_PER_DEVIATION, (high - low) / (double)(MOST_CELLS - margin));
    size_t cells = (size_t)((high - low) / width) + margin;
    memset(levels->score, 0, cells * sizeof *levels->score);
    memset(levels->opened, 0, cells * sizeof *levels->opened);
    walk(levels, values, count, low, width, price);

    levels->count = 0;
    for (size_t to = count; to > 0; to = levels->best_opened[to - 1])
        levels->count++;
    for (size_t to = count, i = levels->count; to > 0; to = levels->best_opened[to - 1])
        levels->stretches[--i] = stretch(levels, values, levels->best_opened[to - 1], to);
}

/* Does the third of three stretches go back to the level of the first? */
static bool returns(const bdb_stretch *three)
{
    return 3 * fabs(three[2].median - three[0].median) < fabs(three[1].median - three[0].median);
}

void bdb_levels_join_flips(bdb_levels *levels, const double *values, size_t flips)
{
    bdb_stretch *all = levels->stretches;
    size_t kept = 0;

    for (size_t first = 0; first < levels->count;) {
        size_t last = first + 1;
        while (last + 1 < levels->count && returns(&all[last - 1]))
            last++;
        if (last - first >= flips &&
            all[last].from - all[first].to <= (last - first - 1) * LONGEST_FLIP) {
            all[kept++] = stretch(levels, values, all[first].from, all[last].to);
            first = last + 1;
        } else {
            all[kept++] = all[first++];
        }
    }
    levels->count = kept;
}
