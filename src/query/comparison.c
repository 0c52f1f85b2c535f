#include "query/comparison.h"

#include "query/baseline.h"
#include "query/hardware.h"
#include "query/shards.h"

#define DAY 86400L
#define OLD_BASELINE (14 * DAY)

typedef struct {
    bdb_catalog *catalog;
    const bdb_picks *candidate_picks, *baseline_picks;
    bool expects_all;  /* two files: whatever the first has, the second should */
    const char *shard; /* a job that judges its own shard misses no other; may be NULL */
    bdb_table candidate, baseline;
    bdb_map ran;      /* names of the benchmarks and CI jobs that the candidate ran */
    bdb_map measured; /* the candidate's series, by their key on any hardware */
    bdb_map shards;   /* the candidate's, on each hardware class */
    bdb_comparison *out;
} gatherer;

static void say(gatherer *g, bdb_strings *list, const char *text)
{
    if (text)
        bdb_strings_add(list, g->catalog->arena, text);
}

static const char *job_key(const bdb_job *job, bdb_arena *arena)
{
    return bdb_arena_printf(arena, "\n%s", job->name);
}

static bool list_what_ran(gatherer *g, bdb_error *err)
{
    bdb_arena *arena = g->catalog->arena;

    for (size_t i = 0; i < g->candidate.row_count; i++) {
        bdb_series *series = g->catalog->series[i];
        uint64_t key = bdb_key_on_any_hardware(series);

        if (!g->candidate.rows[i].newest)
            continue;
        bdb_map_put(&g->ran, arena, bdb_str_of(series->what->benchmark));

        bdb_entry *entry = bdb_map_put(&g->measured, arena, BDB_KEY(key));
        if (entry)
            entry->pointer = series;
    }
    for (size_t i = 0; i < g->candidate_picks->count; i++) {
        const bdb_run *run = g->candidate_picks->items[i].run;
        const bdb_hardware *hardware = bdb_catalog_hardware(g->catalog, run, err);
        const bdb_job *job = bdb_catalog_job(g->catalog, run, err);

        if (!hardware || !job)
            return false;

        uint64_t key = bdb_key_of_shard(job, hardware);
        bdb_map_put(&g->shards, arena, BDB_KEY(key));
        if (!job->local)
            bdb_map_put(&g->ran, arena, bdb_str_of(job_key(job, arena)));
    }
    return true;
}

/* Has a runner pool handed the series to another class? Not if the baseline measured it on both at
 * once and its shard ran on this one again: that is a matrix of machines, and each must have it. */
static bool has_moved(gatherer *g, const bdb_series *series, const bdb_table_row *before)
{
    uint64_t key = bdb_key_on_any_hardware(series);
    const bdb_entry *elsewhere = bdb_map_find(&g->measured, BDB_KEY(key));

    if (!elsewhere || !elsewhere->pointer)
        return false;

    const bdb_table_row *twin = bdb_table_find(&g->baseline, elsewhere->pointer);
    const bdb_job *job = bdb_catalog_job(g->catalog, before->newest, &(bdb_error){ 0 });
    if (!twin || !job || !bdb_same(twin->newest->sha, before->newest->sha))
        return true;
    key = bdb_key_of_shard(job, series->hardware);
    return !bdb_map_find(&g->shards, BDB_KEY(key));
}

/* A change must not pass by calling its regression the better way. */
static void keep_directions(gatherer *g)
{
    const bdb_evidence *evidence = &g->out->evidence;
    bdb_arena *arena = g->catalog->arena;
    const bdb_series *first = NULL;
    size_t count = 0;

    for (size_t i = 0; g->out->ci && i < evidence->count; i++) {
        bdb_series *series = evidence->lines[i].series;
        const bdb_case *before = evidence->lines[i].history.last;

        if (!before || before->better == BDB_BETTER_UNKNOWN || before->better == series->better ||
            bdb_config_rule_for(g->catalog->config, series).sets_better)
            continue;
        series->better = before->better;
        first = count++ ? first : series;
    }
    if (first)
        say(g, &g->out->notes,
            bdb_arena_printf(arena,
                             "for review: the records of %s%s change which way is better; the "
                             "baseline's direction (%s) applies until this is merged",
                             first->name,
                             count > 1 ? bdb_arena_printf(arena, " and %zu more", count - 1) : "",
                             bdb_better_name(first->better)));
}

static bool make_line(gatherer *g, bdb_series *series, bdb_line *line, bdb_error *err)
{
    const bdb_table_row *before = bdb_table_find(&g->baseline, series);
    const bdb_table_row *after = bdb_table_find(&g->candidate, series);
    const bdb_job *job = before ? bdb_catalog_job(g->catalog, before->newest, err) : NULL;

    if (before && !job)
        return false;
    *line = (bdb_line){ .series = series };
    if (before) {
        line->history = before->track;
        line->newest = (bdb_column){ before->newest->sha, before->newest->time, job->accept_files };
    }
    if (after) {
        line->candidate = after->track;
        line->group = (size_t)after->newest->id;
    } else if (before) {
        line->expected =
            (before->track.count || before->track.last->text) &&
            (!g->shard || !*job->shard || bdb_same(job->shard, g->shard)) &&
            (g->expects_all || bdb_map_find(&g->ran, bdb_str_of(series->what->benchmark)) ||
             (!job->local && bdb_map_find(&g->ran, bdb_str_of(job_key(job, g->catalog->arena)))));
    }
    return true;
}

static bool make_lines(gatherer *g, const bdb_strings *filters, bdb_error *err)
{
    bdb_catalog *catalog = g->catalog;
    bdb_evidence *evidence = &g->out->evidence;
    bdb_series **list = BDB_NEW(catalog->arena, bdb_series *, catalog->series_count);
    size_t count = 0;

    evidence->lines = BDB_NEW(catalog->arena, bdb_line, catalog->series_count);
    if (!list || !evidence->lines)
        return bdb_no_memory(err);
    for (size_t i = 0; i < catalog->series_count; i++) {
        const bdb_table_row *before = bdb_table_find(&g->baseline, catalog->series[i]);

        if (bdb_table_find(&g->candidate, catalog->series[i]) ||
            (before && before->is_current && !has_moved(g, catalog->series[i], before)))
            list[count++] = catalog->series[i];
    }
    bdb_catalog_present(catalog, list, count);
    bdb_config_list_idle(catalog->config, list, count, catalog->arena, &g->out->notes);
    g->out->is_subset = filters->count > 0 || g->shard;
    evidence->count = bdb_series_filter(list, count, filters, catalog->arena);
    for (size_t i = 0; count && i < filters->count; i++)
        if (!bdb_series_any(list, evidence->count, filters->items[i]))
            say(g, &g->out->gaps,
                bdb_arena_printf(catalog->arena, "no series matches the filter '%s'",
                                 filters->items[i]));
    evidence->columns = g->baseline.columns;
    evidence->width = g->baseline.width;
    evidence->trials = g->candidate.width;
    for (size_t i = 0; i < evidence->count; i++)
        if (!make_line(g, list[i], &evidence->lines[i], err))
            return false;
    keep_directions(g);
    return true;
}

static bool gather(gatherer *g, const bdb_strings *filters, bdb_error *err)
{
    bdb_comparison *out = g->out;
    bool ok = bdb_table_load(g->catalog, g->candidate_picks, NULL, &g->candidate, err) &&
              bdb_table_load(g->catalog, g->baseline_picks, &g->candidate, &g->baseline, err) &&
              bdb_table_lay_out(&g->baseline, BDB_AS_BASELINE, &g->candidate, err) &&
              bdb_table_lay_out(&g->candidate, BDB_AS_CANDIDATE, &g->baseline, err) &&
              list_what_ran(g, err) && make_lines(g, filters, err) &&
              bdb_check_hardware(g->catalog, g->baseline_picks, &g->baseline, out, err);

    out->candidate.sha = g->candidate.newest ? g->candidate.newest->sha : "";
    out->candidate.commits = g->candidate.commits;
    out->candidate.runs = g->candidate.width;
    out->baseline.sha = g->baseline.newest ? g->baseline.newest->sha : "";
    out->baseline.commits = g->baseline.commits;
    out->baseline.runs = g->baseline.width;
    if (ok && g->candidate.collision)
        say(g, &out->notes,
            bdb_arena_printf(g->catalog->arena,
                             "records of %s differ only in keys that are ignored, and count as "
                             "repeats; if they are different cases, list the key under \"keep\" "
                             "in benchdb.json",
                             g->candidate.collision->name));
    if (ok && g->baseline.mixed)
        say(g, &out->notes,
            bdb_arena_printf(g->catalog->arena,
                             "one job's records of %s are too far apart to be repeats, so their "
                             "geometric mean is compared; "
                             "if they are different inputs, name the input in extra_info",
                             g->baseline.mixed->name));
    if (ok && g->baseline.newest)
        out->baseline_accept_files =
            bdb_catalog_job(g->catalog, g->baseline.newest, err)->accept_files;
    bdb_table_release(&g->candidate);
    bdb_table_release(&g->baseline);
    return ok && bdb_arena_check(g->catalog->arena, err);
}

bool bdb_comparison_of_history(bdb_catalog *catalog, const bdb_candidate_request *candidate,
                               const char *baseline, const bdb_strings *filters,
                               bdb_comparison *comparison, bdb_error *err)
{
    bdb_candidate trial;
    bdb_baseline past;
    gatherer g = { .catalog = catalog,
                   .candidate_picks = &trial.picks,
                   .baseline_picks = &past.lineage.picks,
                   .out = comparison };

    *comparison = (bdb_comparison){ .hardware = "", .ci = candidate->job };
    if (candidate->job && !candidate->shards.count && !bdb_is_empty(candidate->job->shard))
        g.shard = candidate->job->shard;
    if (!catalog->config->baseline && candidate->job)
        catalog->config->baseline = candidate->job->default_branch;
    if (!bdb_candidate_choose(catalog, candidate, &trial, err))
        return false;
    if (!trial.newest) {
        comparison->candidate.sha = candidate->job && !candidate->name ? candidate->job->sha : "";
        comparison->candidate.why = "none";
        comparison->baseline = (bdb_side){ .name = baseline, .why = "none, with no candidate" };
        say(&g, &comparison->gaps, trial.why);
        return bdb_check_shards(catalog, &trial.picks, &candidate->shards, comparison, err);
    }
    if (!bdb_baseline_choose(catalog, baseline, &trial, &past, err) ||
        !bdb_check_shards(catalog, &trial.picks, &candidate->shards, comparison, err) ||
        !gather(&g, filters, err))
        return false;
    comparison->candidate.name = trial.job->branch;
    comparison->candidate.why = trial.why;
    comparison->baseline.name = past.name;
    comparison->baseline.why =
        g.baseline.newest || !past.lineage.picks.count
            ? bdb_baseline_explain(catalog, &past, &trial, g.baseline.newest)
            : bdb_arena_printf(catalog->arena, "'%s' has no results on this hardware", past.name);
    if (!past.lineage.picks.count)
        say(&g, &comparison->gaps, comparison->baseline.why);
    say(&g, &comparison->notes, past.caution);
    say(&g, &comparison->notes, trial.caution);
    comparison->has_no_commit = trial.is_narrowed;
    if (g.baseline.newest && trial.newest->time - g.baseline.newest->last_time > OLD_BASELINE)
        comparison->baseline.why = bdb_arena_printf(
            catalog->arena, "%s, measured %lld days earlier", comparison->baseline.why,
            (long long)(trial.newest->time - g.baseline.newest->last_time) / DAY);
    return bdb_arena_check(catalog->arena, err);
}

static int newest_pick_first(const void *a, const void *b)
{
    const bdb_pick *left = a, *right = b;

    return left->run != right->run ? BDB_ORDER(right->run, left->run)
                                   : BDB_ORDER(right->span.first, left->span.first);
}

static bool picks_of(bdb_catalog *catalog, const bdb_spans *spans, bdb_picks *picks,
                     bool *names_hardware, bdb_error *err)
{
    const bdb_run **by_id = BDB_NEW(catalog->arena, const bdb_run *, catalog->run_count + 1);

    *picks = (bdb_picks){ .items = BDB_NEW(catalog->arena, bdb_pick, spans->count) };
    if (!by_id || !picks->items)
        return bdb_no_memory(err);
    /* A scratch store's runs are numbered from 1 without gaps. */
    for (size_t i = 0; i < catalog->run_count; i++)
        by_id[catalog->runs[i].id] = &catalog->runs[i];
    *names_hardware = false;
    for (size_t i = 0; i < spans->count; i++) {
        const bdb_run *run = by_id[bdb_run_of(spans->items[i].first)];
        const bdb_job *job = bdb_catalog_job(catalog, run, err);

        if (!job)
            return false;
        *names_hardware |= strlen(job->runners) > strlen("null");
        picks->items[picks->count++] = (bdb_pick){ run, spans->items[i] };
    }
    bdb_sort(picks->items, picks->count, sizeof *picks->items, newest_pick_first);
    return true;
}

bool bdb_comparison_of_files(bdb_catalog *catalog, const bdb_loose_side *old,
                             const bdb_loose_side *new, const bdb_strings *filters,
                             bdb_comparison *comparison, bdb_error *err)
{
    bdb_identity_rules *identity = &catalog->config->identity;
    bool old_hardware, new_hardware;
    bdb_picks before, after;
    gatherer g = { .catalog = catalog,
                   .candidate_picks = &after,
                   .baseline_picks = &before,
                   .expects_all = true,
                   .out = comparison };
    size_t kept = 0;

    *comparison = (bdb_comparison){
        .baseline = { .name = old->name, .why = old->name },
        .candidate = { .name = new->name, .why = new->name },
        .hardware = "",
    };
    if (!picks_of(catalog, &old->spans, &before, &old_hardware, err) ||
        !picks_of(catalog, &new->spans, &after, &new_hardware, err))
        return false;
    identity->any_repo = true;
    identity->any_hardware |= old_hardware != new_hardware;
    for (size_t i = 0; i < after.count; i++)
        if (bdb_same(after.items[i].run->sha, after.items[0].run->sha))
            after.items[kept++] = after.items[i];
    if (kept < after.count)
        say(&g, &comparison->notes,
            bdb_arena_printf(catalog->arena, "%s has several commits; only the newest is judged",
                             new->name));
    after.count = kept;
    if (!before.count || !after.count)
        say(&g, &comparison->gaps,
            bdb_arena_printf(catalog->arena, "%s has no results",
                             before.count ? new->name : old->name));
    return gather(&g, filters, err);
}
