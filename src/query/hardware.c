#include "query/hardware.h"

#include "base/hash.h"

#define ARCH "benchmark.extra_info.arch"

typedef struct {
    bdb_catalog *catalog;
    const bdb_picks *picks;
    const bdb_table *baseline;
    bdb_comparison *out;
    bdb_map classes, labels; /* of the candidate */
} checker;

/* A record with no runners may name its machine in extra_info. NULL if it does neither. */
static const char *label_of(const bdb_series *series)
{
    return series->hardware->facts.count ? series->hardware->label
                                         : bdb_facts_get(&series->what->facts, ARCH);
}

/* NULL if the baseline has this hardware, else what it has in its place. */
static const char *find_other(const checker *c, const bdb_series *ours, const bdb_hardware *newest)
{
    const char *other = newest->label;

    for (size_t i = 0; i < c->baseline->row_count; i++) {
        const bdb_series *theirs = c->catalog->series[i];

        if (!c->baseline->rows[i].newest || theirs->hardware != ours->hardware)
            continue;
        if (!label_of(ours) || !label_of(theirs) || bdb_same(label_of(theirs), label_of(ours)))
            return NULL;
        other = label_of(theirs);
    }
    return other;
}

static void name_difference(void *user, const char *key, const char *theirs, const char *ours)
{
    bdb_fact *found = user;

    (void)theirs;
    (void)ours;
    found->value = found->key ? "more" : NULL;
    found->key = key;
}

static void check_seen(checker *c, const bdb_series *ours, const bdb_hardware *newest)
{
    const char *other = find_other(c, ours, newest), *advice = "";
    bdb_arena *arena = c->catalog->arena;
    bdb_fact only = { 0 };

    if (!other)
        return;
    bdb_facts_diff(&newest->facts, &ours->hardware->facts, name_difference, &only);
    if (only.key && !only.value)
        advice = bdb_arena_printf(
            arena, "; if %s does not matter, put this in benchdb.json: {\"ignore\": [\"%s\"]}",
            only.key, only.key);
    bdb_strings_add(
        &c->out->gaps, arena,
        bdb_arena_printf(
            arena,
            "the baseline was never measured on this hardware (%s), only on others such as %s; "
            "measure it here, or pass --any-hardware to compare across machines%s",
            label_of(ours) ? label_of(ours) : ours->hardware->label, other, advice));
}

static void check_line(checker *c, const bdb_line *line, const bdb_hardware *newest)
{
    const bdb_series *series = line->series;
    const char *label = label_of(series);
    uint64_t key[] = { series->hardware->hash, bdb_hash(bdb_str_of(label), 0) };
    bdb_arena *arena = c->catalog->arena;

    if (!line->candidate.last || bdb_map_find(&c->labels, BDB_KEY(key)) ||
        bdb_config_rule_for(c->catalog->config, series).mute == BDB_YES)
        return;
    bdb_map_put(&c->labels, arena, BDB_KEY(key));
    bdb_map_put(&c->classes, arena, BDB_KEY(series->hardware->hash));
    if (label)
        c->out->hardware = bdb_arena_printf(arena, "%s%s%s", c->out->hardware,
                                            *c->out->hardware ? "; " : "", label);
    if (newest)
        check_seen(c, series, newest);
}

static bool mention_others(checker *c, bdb_error *err)
{
    bdb_arena *arena = c->catalog->arena;

    for (size_t i = 0; i < c->picks->count; i++) {
        const bdb_run *run = c->picks->items[i].run;

        if (!bdb_same(run->sha, c->baseline->newest->sha))
            continue;

        const bdb_hardware *hardware = bdb_catalog_hardware(c->catalog, run, err);
        if (!hardware)
            return false;
        if (bdb_map_find(&c->classes, BDB_KEY(hardware->hash)))
            continue;
        bdb_map_put(&c->classes, arena, BDB_KEY(hardware->hash));
        bdb_strings_add(
            &c->out->notes, arena,
            bdb_arena_printf(
                arena, "the baseline's commit was also measured on %s, and the candidate was not",
                hardware->label));
    }
    return true;
}

bool bdb_check_hardware(bdb_catalog *catalog, const bdb_picks *picks, const bdb_table *baseline,
                        bdb_comparison *comparison, bdb_error *err)
{
    checker c = { .catalog = catalog, .picks = picks, .baseline = baseline, .out = comparison };
    const bdb_hardware *newest = NULL;

    if (picks->count && !(newest = bdb_catalog_hardware(catalog, picks->items[0].run, err)))
        return false;
    for (size_t i = 0; i < comparison->evidence.count; i++)
        check_line(&c, &comparison->evidence.lines[i], newest);
    return !baseline->newest || comparison->is_subset || mention_others(&c, err);
}
