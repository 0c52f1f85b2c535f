/* stats/shape.c: propose steps, test each against the noise around it, and join staircases. */
#include "stats/shape.h"

#include <math.h>
#include <stdlib.h>

#include "stats/fit.h"
#include "stats/summary.h"

/* What a step needs in a search of USUAL_SEARCH values: a gain in log-likelihood to be proposed,
 * and standard errors to be kept. */
static const double STEP_PRICE = 10.5;
static const double STEP_EVIDENCE = 4;
static const double USUAL_SEARCH = 2000;

/* Benchmark values crowd round their level more than their deviation suggests, so proposals look
 * for a core of this share of it. */
static const double CORE = 0.45;
static const double LEAST_NOISE = 0.003;

static const double MEMORY_ALLOWED = 0.15; /* of one run's error in the next, without penalty */
static const double FEW_BETWEEN = 0.06;    /* of the values, if there are really two levels */
static const double TAMED = 3;             /* deviations from its level that a value may keep */
static const double CHANGE_COST = 14;      /* in variances: what a fit pays for each position */

enum {
    NEAR = 40,        /* runs on each side that test a step */
    AROUND = 60,      /* runs on each side that show whether it is one of many flips */
    CLOSE = 10,       /* runs on each side that show whether it is abrupt */
    PRUNE_ROUNDS = 8, /* each stricter than the last, so that the weakest steps go first */
    FLIPS = 4,        /* fewer may be a change, its revert and its second try */
    STAIRCASE = 4,    /* this many gradual steps one way are a drift, straight or not */
};

bool bdb_shape_init(bdb_shape *shape, size_t capacity, size_t searched)
{
    double more_chances = log(fmax((double)searched / USUAL_SEARCH, 1));
    *shape = (bdb_shape){
        .changes = calloc(capacity + 1, sizeof *shape->changes),
        .tamed = calloc(capacity + 1, sizeof *shape->tamed),
        .price = STEP_PRICE + more_chances / 2,
        .evidence = sqrt(STEP_EVIDENCE * STEP_EVIDENCE + 2 * more_chances),
    };
    return bdb_levels_init(&shape->levels, capacity) && shape->changes && shape->tamed;
}

void bdb_shape_release(bdb_shape *shape)
{
    bdb_levels_release(&shape->levels);
    free(shape->changes);
    free(shape->tamed);
}

static size_t at_most(size_t count, size_t most)
{
    return count < most ? count : most;
}

static bdb_jump jump_between(const bdb_shape *shape, bdb_stretch left, bdb_stretch right)
{
    size_t before = at_most(left.to - left.from, NEAR),
           after = at_most(right.to - right.from, NEAR);
    return bdb_fit_jump(shape->values + right.from - before, before + after, before, LEAST_NOISE,
                        shape->levels.work);
}

/* A slow drift shows little near a step, so this compares runs from all over the two stretches. */
static double evidence_from_afar(const bdb_shape *shape, const bdb_stretch sides[2])
{
    double sample[2 * NEAR];
    size_t count = 0, at = 0;

    for (const bdb_stretch *side = sides; side < sides + 2; side++) {
        size_t length = side->to - side->from, taken = at_most(length, NEAR);
        at = count;
        for (size_t i = 0; i < taken; i++)
            sample[count++] = shape->values[side->from + i * length / taken];
    }
    return bdb_fit_jump(sample, count, at, LEAST_NOISE, shape->levels.work).evidence;
}

static bool is_weak(const bdb_shape *shape, bdb_stretch left, bdb_stretch right, double evidence)
{
    const bdb_stretch sides[2] = { left, right };
    return jump_between(shape, left, right).evidence < evidence &&
           (right.to - left.from <= 3 * (size_t)NEAR ||
            evidence_from_afar(shape, sides) < evidence + 1);
}

static void drop_weak_steps(bdb_shape *shape, double evidence)
{
    bdb_stretch *all = shape->levels.stretches;
    size_t last = 0;

    for (size_t i = 1; i < shape->levels.count; i++) {
        if (is_weak(shape, all[last], all[i], evidence))
            all[last].to = all[i].to;
        else
            all[++last] = all[i];
    }
    shape->levels.count = last + 1;
}

void bdb_shape_find_levels(bdb_shape *shape, const double *values, size_t length)
{
    bdb_levels *levels = &shape->levels;
    double noise = bdb_levels_noise(levels, values, length);

    shape->values = values;
    shape->length = length;
    shape->noise = fmax(noise, LEAST_NOISE);
    bdb_levels_split(levels, values, length, fmax(CORE * noise, LEAST_NOISE), shape->price);
    bdb_levels_join_flips(levels, values, FLIPS);
    for (int round = 2; round <= PRUNE_ROUNDS + 1; round++) /* the strictest round comes twice */
        drop_weak_steps(shape, shape->evidence * fmin((double)round / PRUNE_ROUNDS, 1));
    for (bdb_stretch *s = levels->stretches; s < levels->stretches + levels->count; s++)
        s->median = bdb_median_of(values + s->from, s->to - s->from, levels->work);
    bdb_levels_join_flips(levels, values, FLIPS);
}

static void tame_spikes(bdb_shape *shape)
{
    const bdb_levels *levels = &shape->levels;
    double reach = TAMED * shape->noise;

    for (const bdb_stretch *s = levels->stretches; s < levels->stretches + levels->count; s++)
        for (size_t i = s->from; i < s->to; i++)
            shape->tamed[i] = bdb_clamp(shape->values[i], s->median - reach, s->median + reach);
}

static double change_cost(const bdb_shape *shape)
{
    return CHANGE_COST * shape->noise * shape->noise;
}

/* +1 or -1 for a step into `stretch` that a slope would explain as well; 0 for an abrupt one. */
static int gradual_direction(const bdb_shape *shape, const bdb_stretch *stretch)
{
    size_t before = at_most(stretch->from, CLOSE);
    size_t count = before + at_most(shape->length - stretch->from, CLOSE);
    const double *around = shape->tamed + stretch->from - before;
    double step = bdb_fit_ramp(around, count, before - 1, before).misfit;
    double slope = bdb_fit_ramp(around, count, 0, count - 1).misfit;

    if (slope > step + change_cost(shape))
        return 0;
    return stretch->median > stretch[-1].median ? 1 : -1;
}

static double staircase_misfit(const bdb_shape *shape, const bdb_stretch *first,
                               const bdb_stretch *last, size_t from)
{
    double misfit = 0;
    for (const bdb_stretch *s = first; s <= last; s++)
        for (size_t i = s == first ? from : s->from; i < s->to; i++)
            misfit += (shape->tamed[i] - s->median) * (shape->tamed[i] - s->median);
    return misfit;
}

/* Adds one drift in place of the steps from `first` to `last`, if that explains them better. */
static bool add_drift(bdb_shape *shape, const bdb_stretch *first, const bdb_stretch *last)
{
    size_t steps = (size_t)(last - first), from = first->from;
    if (shape->count > 0 && shape->changes[shape->count - 1].to > from)
        from = shape->changes[shape->count - 1].to;

    bdb_ramp ramp = bdb_fit_best_ramp(shape->tamed + from, last->to - from, first->to - 1 - from,
                                      last->from - from);
    double saved = ((double)steps - 2) * change_cost(shape); /* a ramp has two positions */
    if (steps < STAIRCASE && ramp.misfit > staircase_misfit(shape, first, last, from) + saved)
        return false;
    shape->changes[shape->count++] =
        (bdb_bend){ from + ramp.from, from + ramp.to, ramp.before, ramp.after, true };
    return true;
}

/* Does the sequence keep going back and forth between the two levels, on both sides of `at`? */
static bool is_one_of_many_flips(const bdb_shape *shape, size_t at, bdb_jump jump)
{
    size_t before = at_most(at, AROUND), after = at_most(shape->length - at, AROUND);
    bdb_crossings left = bdb_fit_crossings(shape->values + at - before, before, jump);
    bdb_crossings right = bdb_fit_crossings(shape->values + at, after, jump);

    return left.flips + right.flips > FLIPS && (left.flips > 1 || before < NEAR) &&
           (right.flips > 1 || after < NEAR) &&
           (double)(left.between + right.between) < FEW_BETWEEN * (double)(before + after);
}

/* Noise that wanders makes a step look surer than it is. */
static void add_step(bdb_shape *shape, const bdb_stretch *stretch)
{
    bdb_jump jump = jump_between(shape, stretch[-1], *stretch);
    double memory = fmax(jump.memory - MEMORY_ALLOWED, 0);

    if (jump.evidence * sqrt((1 - memory) / (1 + memory)) >= shape->evidence &&
        !is_one_of_many_flips(shape, stretch->from, jump))
        shape->changes[shape->count++] =
            (bdb_bend){ stretch->from - 1, stretch->from, jump.before, jump.after, false };
}

void bdb_shape_find_changes(bdb_shape *shape)
{
    const bdb_stretch *first = shape->levels.stretches, *end = first + shape->levels.count;

    shape->count = 0;
    tame_spikes(shape);
    while (first + 1 < end) {
        const bdb_stretch *last = first + 1;
        int direction = gradual_direction(shape, last);
        while (direction != 0 && last + 1 < end && gradual_direction(shape, last + 1) == direction)
            last++;
        if (direction == 0 || !add_drift(shape, first, last))
            for (const bdb_stretch *s = first + 1; s <= last; s++)
                add_step(shape, s);
        first = last;
    }
}
