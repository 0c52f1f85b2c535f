#include "compare/evidence.h"

#include <math.h>

/* A process's peak memory moves by whole blocks of pages with the mere place of its files. */
#define MEMORY_EFFECT 0.05
#define MEMORY_BYTES (2 << 20)

double bdb_change(double before, double after)
{
    double change = before == after ? 0 : (after - before) / fabs(before);

    return isfinite(change) ? change : NAN;
}

int bdb_worse_way(const bdb_series *series)
{
    return (series->better == BDB_BETTER_LOWER) - (series->better == BDB_BETTER_HIGHER);
}

bdb_rule *bdb_rules_of(const bdb_evidence *evidence, const bdb_config *config, bdb_arena *arena)
{
    bdb_rule *rules = BDB_NEW(arena, bdb_rule, evidence->count);

    for (size_t i = 0; rules && i < evidence->count; i++)
        rules[i] = bdb_config_rule_for(config, evidence->lines[i].series);
    return rules;
}

static bool any_measured(const double *values, size_t from, size_t to)
{
    while (values && to > from && isnan(values[to - 1]))
        to--;
    return values && to > from;
}

/* A quantity that nothing names, such as "calls", is a count if it is always a whole number. */
bool bdb_is_countable(const bdb_series *series, const double *values, size_t count)
{
    const bdb_measure *measure = series->what->measure;

    if (measure->quantity != BDB_QUANTITY_OTHER)
        return measure->quantity == BDB_QUANTITY_COUNT || measure->quantity == BDB_QUANTITY_SIZE;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]) && values[i] != floor(values[i]))
            return false;
    return !measure->unit.name[0];
}

double bdb_min_effect(const bdb_series *series, const bdb_rule *rule, double level)
{
    if (!isnan(rule->min_effect) || !series->what->is_timed ||
        series->what->measure->quantity != BDB_QUANTITY_SIZE)
        return rule->min_effect;
    return fmax(MEMORY_EFFECT,
                level > 0 ? MEMORY_BYTES / level / bdb_series_unit(series)->scale : 0);
}

typedef struct {
    size_t group, line;
} place;

static int by_place(const void *a, const void *b)
{
    const place *left = a, *right = b;

    return left->group != right->group ? BDB_ORDER(left->group, right->group)
                                       : BDB_ORDER(left->line, right->line);
}

bool bdb_gate_view_of(const bdb_evidence *evidence, const bdb_rule *rules, bdb_take kind,
                      size_t from, size_t to, bdb_arena *arena, bdb_gate_view *view)
{
    place *places = BDB_NEW(arena, place, evidence->count);
    bdb_gate_series *series = BDB_NEW(arena, bdb_gate_series, evidence->count);
    size_t count = 0;

    view->line_of = BDB_NEW(arena, size_t, evidence->count);
    if (!places || !series || !view->line_of)
        return false;
    for (size_t i = 0; i < evidence->count; i++) {
        const bdb_line *line = &evidence->lines[i];

        if (any_measured(line->history.values, from, to) &&
            (kind != BDB_TAKE_CANDIDATE || line->candidate.count) &&
            (kind != BDB_TAKE_REPLAY || !isnan(line->history.values[to])))
            places[count++] = (place){ line->group, i };
    }
    bdb_sort(places, count, sizeof *places, by_place);
    for (size_t i = 0; i < count; i++) {
        const bdb_line *line = &evidence->lines[places[i].line];
        const bdb_rule *rule = &rules[places[i].line];
        const double *history = line->history.values;

        view->line_of[i] = places[i].line;
        series[i] = (bdb_gate_series){
            .history = history + from,
            .candidate = kind == BDB_TAKE_REPLAY ? history + to : line->candidate.values,
            .worse = rule->mute == BDB_YES ? 0 : bdb_worse_way(line->series),
            .countable = bdb_is_countable(line->series, history + from, to - from),
            .min_effect = bdb_min_effect(line->series, rule, line->history.last_value),
            .group = line->group,
            .want_limit = line->explain,
        };
    }
    view->input = (bdb_gate_input){
        .series = series,
        .count = count,
        .runs = to - from,
        .trials = kind == BDB_TAKE_REPLAY ? 1 : evidence->trials,
    };
    return true;
}
