/* stats/steps.c: find each series' levels, take the machine's noise out, and look again. */
#include "stats/steps.h"

#include <math.h>
#include <stdlib.h>

#include "stats/exact.h"
#include "stats/input.h"
#include "stats/noise.h"
#include "stats/peers.h"
#include "stats/shape.h"
#include "stats/summary.h"

typedef struct {
    const bdb_gate_input *input;
    bdb_shape shape;
    double *positions; /* of the sequence in hand, packed */
    size_t *indices;   /* the run of each */
    double *distances; /* a row for each series of the group in hand: runs less their level */
    double *machine;   /* for each run, that group's median distance */
    double *column;
    bdb_step *steps;
    size_t count, capacity;
} search;

static bool add(search *s, bdb_step step)
{
    if (s->count == s->capacity) {
        size_t capacity = 2 * s->capacity + 16;
        bdb_step *steps = realloc(s->steps, capacity * sizeof *steps);
        if (!steps)
            return false;
        s->steps = steps;
        s->capacity = capacity;
    }
    s->steps[s->count++] = step;
    return true;
}

static bool add_if_large(search *s, bdb_step step, double min_effect)
{
    double size = fabs(step.after - step.before);
    return size == 0 || size < min_effect * fabs(step.before) || add(s, step);
}

static bool find_exact_steps(search *s, size_t index)
{
    const bdb_gate_series *series = &s->input->series[index];
    bdb_step step = { .series = index, .before = NAN };

    for (step.at = 0; step.at < s->input->runs; step.at++) {
        step.after = series->history[step.at];
        if (!isfinite(step.after))
            continue;
        if (!isnan(step.before) && !add_if_large(s, step, bdb_exact_min_effect(series)))
            return false;
        step.before = step.after;
        step.previous = step.at;
    }
    return true;
}

/* Writes each of the `length` positions in hand, less its level, to its run in `row`. */
static void subtract_levels(search *s, size_t length, double *row)
{
    const bdb_levels *levels = &s->shape.levels;

    if (length == 0)
        return;
    bdb_shape_find_levels(&s->shape, s->positions, length);
    for (const bdb_stretch *at = levels->stretches; at < levels->stretches + levels->count; at++)
        for (size_t i = at->from; i < at->to; i++)
            row[s->indices[i]] = s->positions[i] - at->median;
}

/* Rows of series that do not follow the machine are all NaN. */
static void find_distances(search *s, const bdb_gate_series *series, double *row)
{
    size_t runs = s->input->runs;
    bdb_axis axis = bdb_axis_choose(series->history, runs, series->worse);

    for (size_t i = 0; i < runs; i++)
        row[i] = NAN;
    if (bdb_follows_machine(series, &axis))
        subtract_levels(s, bdb_axis_pack(&axis, series->history, runs, s->positions, s->indices),
                        row);
}

/* A lasting move of the whole group is a change to report, so only its noise is kept. */
static void find_machine(search *s, size_t count)
{
    size_t runs = s->input->runs, length = 0;

    for (size_t i = 0; i < runs; i++) {
        for (size_t j = 0; j < count; j++)
            s->column[j] = s->distances[j * runs + i];
        size_t measured = bdb_finite_first(s->column, count);
        s->machine[i] = 0;
        if (measured >= BDB_LEAST_PEERS) {
            s->machine[i] = s->positions[length] = bdb_median(s->column, measured);
            s->indices[length++] = i;
        }
    }
    subtract_levels(s, length, s->machine);
}

static bool find_noisy_steps(search *s, size_t index, const double *row)
{
    const bdb_gate_series *series = &s->input->series[index];
    size_t runs = s->input->runs;
    bdb_axis axis = bdb_axis_choose(series->history, runs, series->worse);
    size_t length = bdb_axis_pack(&axis, series->history, runs, s->positions, s->indices);
    double scale = bdb_noise_scale(row, runs);
    double loading = scale > 0 ? bdb_peers_loading(row, s->machine, runs, scale) : 0;

    if (length == 0)
        return true;
    for (size_t i = 0; i < length; i++)
        s->positions[i] -= loading * s->machine[s->indices[i]];
    bdb_shape_find_levels(&s->shape, s->positions, length);
    bdb_shape_find_changes(&s->shape);

    for (const bdb_bend *c = s->shape.changes; c < s->shape.changes + s->shape.count; c++) {
        bdb_step step = {
            .series = index,
            .at = s->indices[c->to],
            .previous = s->indices[c->from],
            .before = bdb_axis_value(&axis, c->before),
            .after = bdb_axis_value(&axis, c->after),
            .drift = c->drift && c->to > c->from + 1, /* between neighbours it is a step */
        };
        if (!add_if_large(s, step, bdb_series_min_effect(series)))
            return false;
    }
    return true;
}

static bool search_group(search *s, size_t first, size_t end)
{
    const bdb_gate_series *series = s->input->series;
    size_t runs = s->input->runs;
    bool ok = true;

    for (size_t i = first; i < end; i++)
        find_distances(s, &series[i], s->distances + (i - first) * runs);
    find_machine(s, end - first);
    for (size_t i = first; ok && i < end; i++)
        ok = bdb_exact_is(&series[i], runs, 0)
                 ? find_exact_steps(s, i)
                 : find_noisy_steps(s, i, s->distances + (i - first) * runs);
    return ok;
}

bool bdb_steps_find(const bdb_gate_input *input, bdb_step **steps, size_t *count)
{
    size_t runs = input->runs;
    search s = {
        .input = input,
        .positions = calloc(runs + 1, sizeof *s.positions),
        .indices = calloc(runs + 1, sizeof *s.indices),
        .distances = calloc(input->count + 1, (runs + 1) * sizeof *s.distances),
        .machine = calloc(runs + 1, sizeof *s.machine),
        .column = calloc(input->count + 1, sizeof *s.column),
    };
    bool ok = bdb_shape_init(&s.shape, runs, input->count * runs) && s.positions && s.indices &&
              s.distances && s.machine && s.column;

    for (size_t first = 0, end; ok && first < input->count; first = end) {
        end = bdb_group_end(input, first);
        ok = search_group(&s, first, end);
    }
    bdb_shape_release(&s.shape);
    free(s.positions);
    free(s.indices);
    free(s.distances);
    free(s.machine);
    free(s.column);
    if (!ok)
        free(s.steps);
    *steps = ok ? s.steps : NULL;
    *count = ok ? s.count : 0;
    return ok;
}
