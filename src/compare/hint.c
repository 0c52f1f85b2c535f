#include "compare/hint.h"

#include "schema/emit.h"

#define SAMPLE 40 /* new series that are held against every missing one */

typedef struct {
    const char *key, *before, *after;
    size_t count; /* of keys that differ, or of series that the key explains */
} difference;

static void note_difference(void *user, const char *key, const char *before, const char *after)
{
    difference *found = user;

    *found = (difference){ key, before, after, found->count + 1 };
}

static bool is_name(const char *key)
{
    return bdb_is_one_of(key, "benchmark.name model.name metric.name");
}

/* A setting is a likelier cause than a name, since any two models differ in their names alone. */
static difference nearest_missing(const bdb_evidence *evidence, const bdb_series *series)
{
    difference best = { 0 };

    for (size_t i = 0; i < evidence->count && (!best.key || is_name(best.key)); i++) {
        const bdb_series *old = evidence->lines[i].series;
        difference found = { 0 };

        if (evidence->lines[i].candidate.last || !bdb_same(old->shape, series->shape))
            continue;
        bdb_facts_diff(&old->what->facts, &series->what->facts, note_difference, &found);
        bdb_facts_diff(&old->hardware->facts, &series->hardware->facts, note_difference, &found);
        if (found.count == 1 && bdb_same(found.key, "metric.name"))
            found = (difference){ found.key, old->what->metric, series->what->metric, 1 };
        if (found.count == 1 && (!best.key || !is_name(found.key)))
            best = found;
    }
    return best;
}

static const char *advice_for(const difference *found, bdb_arena *arena)
{
    const char *before = bdb_json_quote(found->before, arena),
               *after = bdb_json_quote(found->after, arena);
    const char *line =
        is_name(found->key)
            ? bdb_arena_printf(arena, "\"renames\": [{\"from\": %s, \"to\": %s}]", before, after)
            : bdb_arena_printf(arena, "\"ignore\": [%s]", bdb_json_quote(found->key, arena));

    return bdb_arena_printf(arena,
                            "series are new only because %s changed (%s, was %s); if they measure "
                            "the same thing, put this in benchdb.json: {%s}",
                            found->key, found->after ? after : "absent",
                            found->before ? before : "absent", line);
}

const char *bdb_hint_changed_key(const bdb_evidence *evidence, bdb_arena *arena)
{
    difference keys[SAMPLE], *best = NULL;
    size_t sampled = 0, count = 0;

    for (size_t i = 0; i < evidence->count && sampled < SAMPLE; i++) {
        if (evidence->lines[i].history.last)
            continue;
        sampled++;

        difference found = nearest_missing(evidence, evidence->lines[i].series);
        size_t at = 0;
        if (!found.key)
            continue;
        while (at < count && !bdb_same(keys[at].key, found.key))
            at++;
        if (at == count)
            keys[count++] = found;
        else
            keys[at].count++;
        best = !best || keys[at].count > best->count ? &keys[at] : best;
    }
    return best && 2 * best->count >= sampled ? advice_for(best, arena) : NULL;
}

const char *bdb_hint_direction(const bdb_verdict *verdict, bdb_arena *arena)
{
    const bdb_row *example = NULL;
    size_t undirected = 0, directed = 0;

    for (size_t i = 0; i < verdict->count; i++) {
        const bdb_row *row = &verdict->rows[i];

        if (row->muted || !row->line->history.count || !row->line->candidate.count ||
            (row->line->series->what->is_timed && !bdb_worse_way(row->line->series)))
            continue;
        directed += row->line->series->better != BDB_BETTER_UNKNOWN;
        if (row->line->series->better == BDB_BETTER_UNKNOWN && undirected++ == 0)
            example = row;
    }
    if (!example || (directed && example->status == BDB_SAME))
        return NULL;
    return bdb_arena_printf(
        arena,
        "%zu series cannot gate, as which way is better is not known; say so in benchdb.json: "
        "{\"rules\": [{\"match\": %s, \"better\": \"lower\"}]} or \"higher\"",
        undirected, bdb_json_quote(example->line->series->what->metric, arena));
}

const char *bdb_hint_interleave(const bdb_verdict *verdict)
{
    const bdb_comparison *comparison = verdict->comparison;

    if (comparison->is_paired || comparison->ci || bdb_is_empty(comparison->baseline.sha) ||
        comparison->baseline.commits >= BDB_DRIFT_COMMITS)
        return NULL;
    for (const bdb_row *row = verdict->rows; row != BDB_END(verdict->rows, verdict->count); row++) {
        const bdb_series *series = row->line->series;
        bdb_quantity quantity = series->what->measure->quantity;

        if ((quantity == BDB_QUANTITY_TIME || quantity == BDB_QUANTITY_RATE) &&
            bdb_worse_way(series) && !row->gap && !row->broke_limit &&
            (row->status == BDB_REGRESSED || row->status == BDB_UNSURE ||
             row->status == BDB_IMPROVED))
            return "the two sides were not interleaved, so the machine may have drifted; 'benchdb "
                   "ab' rules that out";
    }
    return NULL;
}
