#include "stats/causes.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

#define REACH 4       /* runs, that a step may move */
#define LEAST_CROWD 8 /* series; fewer may have stepped near each other by chance */
#define WINDOW 100    /* runs, that noise and flips are judged by */
#define LONE_ODDS 0.2 /* of a cause that moves one series alone, against one that moves another */
#define JUMP_TO_DEVIATION 1.0484 /* from the median distance between neighbours */
#define LEAST_FLIPS 6
#define LEAST_SHARE 0.15 /* of the runs, at each level */
#define DISTINCT 10      /* median distances from a level, between the two */
#define LEAST_GAP 0.02

static double noise_near(const double *values, size_t runs, size_t at)
{
    double jumps[WINDOW], last = NAN;
    size_t count = 0;

    for (size_t i = at > WINDOW / 2 ? at - WINDOW / 2 : 0; i < runs && count < WINDOW; i++) {
        if (!isfinite(values[i]))
            continue;
        jumps[count++] = fabs(values[i] - last);
        last = values[i];
    }
    return JUMP_TO_DEVIATION * bdb_median(jumps, count);
}

/* The log-likelihood that is lost if the step were at `to`. */
static double cost_of_moving(const double *values, const bdb_step *step, size_t to, double noise)
{
    double own = to > step->at ? step->after : step->before, cost = 0;
    double other = to > step->at ? step->before : step->after;

    for (size_t i = to < step->at ? to : step->at; i < (to < step->at ? step->at : to); i++)
        if (isfinite(values[i]))
            cost += (pow((values[i] - other) / noise, 2) - pow((values[i] - own) / noise, 2)) / 2;
    return cost;
}

/* `first` and `end` keep it between the series' other steps. */
static void align(const bdb_gate_input *input, bdb_step *step, size_t first, size_t end,
                  size_t *crowds)
{
    const double *values = input->series[step->series].history;
    double noise = NAN, best = log(LONE_ODDS + (double)--crowds[step->at]);
    bdb_step moved = *step;

    first = step->at > first + REACH ? step->at - REACH : first;
    for (size_t to = first; to < end && to <= step->at + REACH; to++) {
        size_t previous = to;

        if (crowds[to] < LEAST_CROWD || crowds[to] <= crowds[step->at] || !isfinite(values[to]))
            continue;
        while (previous && !isfinite(values[--previous]))
            continue;
        noise = isnan(noise) ? noise_near(values, input->runs, step->at) : noise;

        double odds = log((double)crowds[to]) - cost_of_moving(values, step, to, noise);
        if (noise > 0 && previous < to && isfinite(values[previous]) && odds > best) {
            best = odds;
            moved.at = to;
            moved.previous = previous;
        }
    }
    *step = moved;
    crowds[step->at]++;
}

bool bdb_steps_align(const bdb_gate_input *input, bdb_step *steps, size_t count)
{
    size_t *crowds = calloc(input->runs + 1, sizeof *crowds);

    if (!crowds)
        return false;
    for (size_t i = 0; i < count; i++)
        crowds[steps[i].at] += !steps[i].drift;
    for (size_t i = 0; i < count; i++) {
        bool has_earlier = i > 0 && steps[i - 1].series == steps[i].series;
        bool has_later = i + 1 < count && steps[i + 1].series == steps[i].series;

        if (!steps[i].drift)
            align(input, &steps[i], has_earlier ? steps[i - 1].at + 1 : 0,
                  has_later ? steps[i + 1].previous + 1 : input->runs, crowds);
    }
    free(crowds);
    return true;
}

bool bdb_is_bimodal(const double *values, size_t count, double *low, double *high)
{
    double recent[WINDOW], work[WINDOW];
    size_t used = 0, flips = 0, between = 0;

    while (count && used < WINDOW)
        if (isfinite(values[--count]))
            recent[used++] = values[count];
    if (used < 3 * (size_t)LEAST_FLIPS)
        return false;

    size_t edge = (size_t)(LEAST_SHARE * (double)used);
    for (size_t i = 0; i < used; i++)
        work[i] = recent[i];

    double middle = bdb_select(work, used, edge) / 2 + bdb_select(work, used, used - 1 - edge) / 2;
    size_t below = 0, above = used;
    for (size_t i = 0; i < used; i++) {
        work[recent[i] > middle ? --above : below++] = recent[i];
        flips += i > 0 && (recent[i] > middle) != (recent[i - 1] > middle);
    }
    if (flips < LEAST_FLIPS || below <= edge || used - below <= edge)
        return false;
    *low = bdb_median(work, below);
    *high = bdb_median(work + below, used - below);

    double gap = *high - *low;
    for (size_t i = 0; i < used; i++) {
        work[i] = fabs(recent[i] - (recent[i] > middle ? *high : *low));
        between += fabs(recent[i] - (*low + gap / 2)) < gap / 4;
    }
    return gap >= LEAST_GAP * fabs(*low) && gap > DISTINCT * bdb_median(work, used) &&
           between <= edge / 3;
}
