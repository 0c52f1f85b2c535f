#include "query/listing.h"

#include "query/lineage.h"

typedef struct {
    bdb_catalog *catalog;
    const bdb_run *run;
    bdb_listed_series *all; /* by series index */
    size_t count;
} lister;

bool bdb_pick_runs(bdb_catalog *catalog, const bdb_run_filter *filter, bdb_picks *picks,
                   bdb_error *err)
{
    const char *sha = NULL;

    *picks = (bdb_picks){ 0 };
    if (filter->sha && !bdb_catalog_resolve(catalog, filter->sha, &sha, err))
        return false;
    for (size_t i = catalog->run_count; i--;) {
        const bdb_run *run = &catalog->runs[i];
        const bdb_job *job = NULL;

        if ((filter->branch && !bdb_same(run->branch, bdb_branch_name(filter->branch))) ||
            (sha && !bdb_same_commit(run->sha, sha)) || run->last_time < filter->since)
            continue;
        if (filter->node && !(job = bdb_catalog_job(catalog, run, err)))
            return false;
        if (!job || bdb_same(job->node, filter->node))
            bdb_picks_add(picks, catalog->arena, run);
    }
    return bdb_arena_check(catalog->arena, err);
}

static bdb_listed_point point_of(const bdb_run *run, const bdb_sighting *sighting)
{
    return (bdb_listed_point){ run, run->time + sighting->point->delay, sighting->value,
                               sighting->samples, sighting->what };
}

static void count_point(void *user, const bdb_sighting *sighting)
{
    lister *l = user;
    bdb_listed_point point = point_of(l->run, sighting);

    while (l->count <= sighting->index)
        if (!BDB_PUSH(l->catalog->arena, l->all, l->count))
            return;

    bdb_listed_series *listed = &l->all[sighting->index];
    if (listed->count++ == 0 || point.time > listed->latest.time ||
        (point.time == listed->latest.time && point.run == listed->latest.run))
        listed->latest = point;
    listed->series = sighting->series;
}

static bool visit_all(lister *l, const bdb_picks *picks, bool oldest_first,
                      bdb_sighting_visitor *visit, bdb_error *err)
{
    for (size_t i = 0; i < picks->count; i++) {
        const bdb_pick *pick = &picks->items[oldest_first ? picks->count - 1 - i : i];

        l->run = pick->run;
        if (!bdb_catalog_visit(l->catalog, pick, true, visit, l, err))
            return false;
    }
    return true;
}

bool bdb_list_series(bdb_catalog *catalog, const bdb_picks *picks, const bdb_strings *patterns,
                     bdb_listing *listing, bdb_error *err)
{
    lister l = { .catalog = catalog };
    size_t count = 0;

    if (!visit_all(&l, picks, false, count_point, err))
        return false;

    bdb_series **list = BDB_NEW(catalog->arena, bdb_series *, l.count);
    *listing = (bdb_listing){ .items = BDB_NEW(catalog->arena, bdb_listed_series, l.count) };
    if (!list || !listing->items)
        return bdb_no_memory(err);
    for (size_t i = 0; i < l.count; i++)
        if (l.all[i].count)
            list[count++] = catalog->series[i];
    bdb_catalog_present(catalog, list, count);
    count = bdb_series_filter(list, count, patterns, catalog->arena);
    for (size_t i = 0; l.all && i < count; i++)
        listing->items[listing->count++] = l.all[list[i]->index];
    return bdb_arena_check(catalog->arena, err);
}

static void keep_point(void *user, const bdb_sighting *sighting)
{
    lister *l = user;
    bdb_listed_series *listed = &l->all[sighting->index];
    bdb_listed_point *point =
        listed->series ? BDB_PUSH(l->catalog->arena, listed->points, listed->count) : NULL;

    if (point)
        *point = point_of(l->run, sighting);
}

bool bdb_list_history(bdb_catalog *catalog, const bdb_picks *picks, const bdb_strings *patterns,
                      size_t most, bdb_listing *listing, bdb_error *err)
{
    lister l = { .catalog = catalog };

    if (!bdb_list_series(catalog, picks, patterns, listing, err))
        return false;
    if (!(l.all = BDB_NEW(catalog->arena, bdb_listed_series, catalog->series_count)))
        return bdb_no_memory(err);
    for (size_t i = 0; i < listing->count; i++)
        l.all[listing->items[i].series->index].series = listing->items[i].series;
    if (listing->count && !visit_all(&l, picks, true, keep_point, err))
        return false;
    for (size_t i = 0; i < listing->count; i++) {
        bdb_listed_series *listed = &listing->items[i];
        size_t skipped = listed->count > most ? listed->count - most : 0;

        listed->points = l.all[listed->series->index].points + skipped;
        listed->count -= skipped;
    }
    return true;
}

typedef struct {
    long depth;
    size_t slot;
    bdb_pick pick;
} placed_pick;

static int by_depth(const void *a, const void *b)
{
    const placed_pick *left = a, *right = b;

    return left->depth != right->depth ? BDB_ORDER(left->depth, right->depth)
                                       : BDB_ORDER(left->slot, right->slot);
}

bool bdb_order_by_commit(bdb_catalog *catalog, const char *branch, bdb_picks *picks, bdb_error *err)
{
    placed_pick *placed = BDB_NEW(catalog->arena, placed_pick, picks->count);
    size_t *slots = BDB_NEW(catalog->arena, size_t, picks->count), count = 0;
    bdb_lineage lineage;
    bdb_chain chain;

    if (!placed || !slots)
        return bdb_no_memory(err);
    if (!bdb_lineage_of_branch(catalog,
                               bdb_branch_name(branch ? branch : bdb_default_branch(catalog)),
                               &lineage, &chain, err))
        return false;
    for (size_t i = 0; i < picks->count; i++) {
        long depth = bdb_chain_depth(&chain, picks->items[i].run->sha);

        if (depth < 0)
            continue;
        slots[count] = i;
        placed[count++] = (placed_pick){ depth, i, picks->items[i] };
    }
    bdb_sort(placed, count, sizeof *placed, by_depth);
    for (size_t i = 0; i < count; i++)
        picks->items[slots[i]] = placed[i].pick;
    return true;
}
