#include "query/fleet.h"

#include "base/hash.h"
#include "stats/summary.h"

#include <math.h>
#include <stdio.h>

/* Runs longer than this before a node's newest are of the node as it used to be. */
#define VISIT (24 * 3600)
#define TREND_SAMPLES 20
#define TREND_PARTS 5

typedef struct {
    bdb_catalog *catalog;
    bdb_fleet *fleet;
    bdb_map nodes, checks;
    bdb_fleet_node *node;
    const bdb_run *run;
    bool as_it_is; /* the run has the inventory of the node's newest */
    bdb_buf scratch;
} loader;

static bdb_series *check_for(loader *l, const bdb_series *series)
{
    bdb_arena *arena = l->catalog->arena;
    uint64_t key = bdb_hash(bdb_str_of(series->shape), series->what->hash);
    bdb_entry *entry = bdb_map_put(&l->checks, arena, BDB_KEY(key));

    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;

    bdb_series *check = BDB_NEW(arena, bdb_series, 1),
               **slot = check ? BDB_PUSH(arena, l->fleet->checks, l->fleet->check_count) : NULL;
    if (!slot)
        return NULL;
    *check = *series;
    check->index = l->fleet->check_count - 1;
    snprintf(check->id, sizeof check->id, "%016llx", (unsigned long long)key);
    return entry->pointer = *slot = check;
}

static double level_of(loader *l, const bdb_point *point, size_t from, size_t count)
{
    bdb_buf_cut(&l->scratch, 0);
    for (size_t i = from; i < from + count; i++)
        bdb_buf_add(&l->scratch, &(double){ bdb_point_sample(point, i) }, sizeof(double));
    return l->scratch.failed ? NAN : bdb_median((double *)(void *)l->scratch.data, count);
}

static void read_trend(loader *l, const bdb_sighting *sighting, const bdb_series *check,
                       bdb_node_reading *reading)
{
    size_t count = bdb_point_sample_count(sighting->point), part = count / TREND_PARTS;
    double factor = bdb_unit_factor(&sighting->what->measure->unit, bdb_series_unit(check));

    reading->start = reading->end = 0;
    if (count < TREND_SAMPLES || check->shape)
        return;
    reading->start = factor * level_of(l, sighting->point, 0, part);
    reading->end = factor * level_of(l, sighting->point, count - part, part);
}

/* Runs come newest first, but the points of one run oldest first: each of those goes before the
 * last. */
static void add_value(bdb_node_reading *reading, int64_t run, double value)
{
    size_t at = reading->count && reading->run == run ? reading->run_starts_at : reading->count;

    reading->run = run;
    reading->run_starts_at = at;
    if (at == BDB_RUNS_KEPT || isnan(value))
        return;
    reading->count += reading->count < BDB_RUNS_KEPT;
    memmove(reading->values + at + 1, reading->values + at,
            (reading->count - 1 - at) * sizeof value);
    reading->values[at] = value;
}

static void take_sighting(void *user, const bdb_sighting *sighting)
{
    loader *l = user;
    bdb_fleet_node *node = l->node;

    if (bdb_same(sighting->what->benchmark, BDB_FLEET_BENCHMARK) &&
        bdb_same(sighting->what->metric, BDB_FLEET_ACCEPTED)) {
        node->accepted |= l->as_it_is;
        return;
    }

    const bdb_series *check = l->as_it_is ? check_for(l, sighting->series) : NULL;
    while (check && node->reading_count <= check->index)
        if (!BDB_PUSH(l->catalog->arena, node->readings, node->reading_count))
            return;
    if (!check)
        return;

    bdb_node_reading *reading = &node->readings[check->index];
    double value = sighting->value *
                   bdb_unit_factor(bdb_series_unit(sighting->series), bdb_series_unit(check));
    if (!reading->last || reading->newest_run == l->run->id) {
        reading->last = sighting->what;
        reading->newest_run = l->run->id;
        reading->time = l->run->last_time;
        read_trend(l, sighting, check, reading);
        reading->count = isnan(value) ? 0 : reading->count;
    } else if (!reading->count || l->run->last_time < reading->time - VISIT) {
        return;
    }
    add_value(reading, l->run->id, value);
}

static const char *name_of(const cJSON *runners, bdb_arena *arena)
{
    bdb_buf name = { 0 };
    const cJSON *runner;

    if (!cJSON_IsArray(runners))
        return bdb_json_text(bdb_json_get(runners, "extra_info.hostname"), arena);
    cJSON_ArrayForEach(runner, runners)
        bdb_buf_printf(&name, "%s%s", name.len ? "+" : "",
                       bdb_json_text(bdb_json_get(runner, "extra_info.hostname"), arena));
    return bdb_arena_take(arena, &name);
}

static void note_difference(void *differs, const char *key, const char *a, const char *b)
{
    (void)key;
    *(bool *)differs |= a && b;
}

/* A fuller inventory of the same machine takes the place of a short one. */
static void meet_node(loader *l, const char *runners, const cJSON *root)
{
    bdb_arena *arena = l->catalog->arena;
    const char *name = name_of(root, arena);
    bdb_entry *entry = *name ? bdb_map_put(&l->nodes, arena, bdb_str_of(name)) : NULL;
    bdb_facts inventory = bdb_fleet_inventory(root, arena);
    bool differs = false;

    l->node = NULL;
    if (!entry || (!entry->number && !BDB_PUSH(arena, l->fleet->nodes, l->fleet->node_count)))
        return;
    entry->number = entry->number ? entry->number : (int64_t)l->fleet->node_count;
    l->node = &l->fleet->nodes[entry->number - 1];
    bdb_facts_diff(&inventory, &l->node->inventory, note_difference, &differs);
    l->as_it_is = !differs;
    l->node->runs += !differs;
    if (!differs && inventory.count > l->node->inventory.count) {
        l->node->name = name;
        l->node->runners = runners;
        l->node->inventory = inventory;
    }
}

static bool load_pick(loader *l, const bdb_pick *pick, bdb_error *err)
{
    const bdb_job *job = bdb_catalog_job(l->catalog, pick->run, err);
    cJSON *root = job ? bdb_json_parse_again(
                            bdb_str_of(bdb_is_empty(job->runners) ? "[]" : job->runners), err)
                      : NULL;

    if (!root)
        return false;
    l->run = pick->run;
    meet_node(l, job->runners, root);
    cJSON_Delete(root);
    return !l->node || bdb_catalog_visit(l->catalog, pick, true, take_sighting, l, err);
}

bool bdb_fleet_load(bdb_catalog *catalog, const bdb_picks *picks, bdb_fleet *fleet, bdb_error *err)
{
    loader l = { .catalog = catalog, .fleet = fleet };
    bool ok = true;

    *fleet = (bdb_fleet){ 0 };
    for (size_t i = 0; ok && i < picks->count; i++)
        ok = load_pick(&l, &picks->items[i], err);

    /* Naming sorts, and the checks must keep their order. */
    bdb_series **list = BDB_NEW(catalog->arena, bdb_series *, fleet->check_count);
    for (size_t i = 0; list && i < fleet->check_count; i++)
        list[i] = fleet->checks[i];
    if (ok && list)
        bdb_catalog_present(catalog, list, fleet->check_count);
    ok = ok && bdb_buf_check(&l.scratch, err);
    bdb_buf_release(&l.scratch);
    return ok && bdb_arena_check(catalog->arena, err);
}
