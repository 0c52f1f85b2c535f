#include "cli/judging.h"

#include "cli/base_rules.h"
#include "cli/storing.h"
#include "cli/workspace.h"
#include "compare/restart.h"
#include "context/git.h"
#include "query/comparison.h"
#include "store/outbox.h"

static bool open_catalog(bdb_cli *cli, bdb_catalog *catalog, bdb_error *err)
{
    if (!bdb_cli_open_catalog(cli, catalog, err))
        return false;
    cli->config->identity.any_hardware = bdb_cli_flag(cli, "any-hardware");
    return true;
}

static bool compare_history(bdb_cli *cli, const bdb_job *job, bdb_origin *origin,
                            const bdb_strings *filters, bdb_comparison *comparison, bdb_error *err)
{
    bdb_candidate_request request = { .name = bdb_cli_value(cli, "candidate"),
                                      .shards = bdb_cli_list(cli, "expect-shards") };
    bdb_base_rules base = { 0 };
    bdb_catalog catalog;

    if (!request.name && !(request.job = job))
        request.name = bdb_cli_value(cli, bdb_cli_flag(cli, "sha") ? "sha" : "branch");
    if (!open_catalog(cli, &catalog, err))
        return false;
    /* On a runner with no git, the checkout is only files, and the API is all there is. */
    bool has_only_api = !catalog.use_git && !bdb_cli_flag(cli, "no-git") && bdb_github_has_token();
    if (job && job->proposal && (catalog.use_git || has_only_api))
        bdb_base_rules_apply(cli, job, origin, &base);
    if (job && (has_only_api || (catalog.use_git && bdb_git_is_shallow(&cli->arena))))
        catalog.origin = origin;
    if (!bdb_comparison_of_history(&catalog, &request, bdb_cli_value(cli, "baseline"), filters,
                                   comparison, err))
        return false;
    bdb_base_rules_conclude(cli, &base, comparison);
    return true;
}

bool bdb_cli_compare_history(bdb_cli *cli, const bdb_strings *filters, bdb_comparison *comparison,
                             bdb_error *err)
{
    bool is_offline = bdb_cli_flag(cli, "offline");
    bdb_origin origin = { .arena = &cli->arena,
                          .notes = &cli->notes,
                          .has_no_git = is_offline,
                          .has_no_api = is_offline };
    const bdb_job *job;
    bool ok = (bdb_cli_ci_job(cli, &job, err) || bdb_cli_flag(cli, "candidate")) &&
              compare_history(cli, job, &origin, filters, comparison, err);

    bdb_origin_close(&origin);
    return ok;
}

static bool read_side(bdb_reading *reading, bdb_loose_side *side, bdb_error *err)
{
    bdb_context none = { .mode = BDB_MODE_PARTIAL };
    bdb_cli *cli = reading->cli;
    bdb_stored stored;

    if (!bdb_reading_find(reading, &side->name, 1, err) ||
        !bdb_store_files(reading, &none, &stored, err))
        return false;
    if (reading->unreadable || (reading->bad && !reading->records))
        return bdb_fail(err, BDB_INPUT, "nothing was compared, since %s cannot be read",
                        side->name);
    for (size_t i = 0; i < stored.count; i++) {
        bdb_spans spans;

        if (!bdb_store_file_spans(cli->store, stored.files[i].number, &cli->arena, &spans, err))
            return false;
        for (size_t k = 0; k < spans.count; k++) {
            bdb_span *span = BDB_PUSH(&cli->arena, side->spans.items, side->spans.count);

            if (!span)
                return bdb_no_memory(err);
            *span = spans.items[k];
        }
    }
    return true;
}

bool bdb_cli_compare_files(bdb_cli *cli, const char *old, const char *new,
                           const bdb_strings *filters, bdb_comparison *comparison, bdb_error *err)
{
    bdb_loose_side before = { .name = old }, after = { .name = new };
    bdb_reading first = { .cli = cli }, second = { .cli = cli };
    bdb_catalog catalog;

    return (cli->store = bdb_store_open(NULL, false, err)) && read_side(&first, &before, err) &&
           read_side(&second, &after, err) && bdb_reading_pair_programs(&first, &second, err) &&
           open_catalog(cli, &catalog, err) &&
           bdb_comparison_of_files(&catalog, &before, &after, filters, comparison, err);
}

/* By the marks that its run recorded, since a shallow clone lacks the commit. */
static bool has_file(bdb_cli *cli, const bdb_column *commit, const char *path)
{
    return (commit->accept_files &&
            bdb_is_one_of(bdb_acceptance_mark(path, &cli->arena), commit->accept_files)) ||
           (!bdb_cli_flag(cli, "no-git") && bdb_git_has_file(&cli->arena, commit->sha, path));
}

static size_t find_recent_merge(bdb_cli *cli, const bdb_evidence *evidence, const char *path)
{
    const bdb_column *columns = evidence->columns;
    size_t at = evidence->width ? evidence->width - 1 : 0;

    for (size_t commits = 0; at && commits < BDB_RESTART_COMMITS; at--)
        commits += !bdb_same(columns[at].sha, columns[at - 1].sha);
    if (!evidence->width || has_file(cli, &columns[at], path))
        return 0;
    while (++at < evidence->width)
        if (!bdb_same(columns[at].sha, columns[at - 1].sha) && has_file(cli, &columns[at], path))
            return at;
    return 0;
}

/* A series' last run may be older than the baseline's commit, if its shard crashed there or ran on
 * other hardware. It still has the old level then, and so still needs the file. */
static bool *find_awaited(bdb_cli *cli, const bdb_comparison *comparison,
                          const bdb_acceptance *file)
{
    const bdb_evidence *evidence = &comparison->evidence;
    bool *awaited = BDB_NEW(&cli->arena, bool, evidence->count);
    bdb_map commits = { 0 }; /* 1 for those that have the file, -1 for those that lack it */

    for (size_t i = 0; awaited && i < evidence->count; i++) {
        const bdb_line *line = &evidence->lines[i];

        if (!line->newest.sha || bdb_same(line->newest.sha, comparison->baseline.sha) ||
            !bdb_acceptance_names(file, line->series))
            continue;

        bdb_entry *commit = bdb_map_put(&commits, &cli->arena, bdb_str_of(line->newest.sha));
        if (commit && !commit->number)
            commit->number = has_file(cli, &line->newest, file->path) ? 1 : -1;
        awaited[i] = commit && commit->number < 0;
    }
    return awaited;
}

bool bdb_cli_acceptances(bdb_cli *cli, const bdb_comparison *comparison, bdb_acceptances *accepted,
                         bdb_error *err)
{
    bdb_column newest = { .sha = comparison->baseline.sha,
                          .accept_files = comparison->baseline_accept_files };

    *accepted = (bdb_acceptances){ 0 };
    if (!bdb_acceptances_read(bdb_cli_accept_folder(cli), &cli->arena, accepted, err))
        return false;
    for (size_t i = 0; i < accepted->count; i++) {
        bdb_acceptance *file = &accepted->items[i];

        file->is_merged = has_file(cli, &newest, file->path);
        if (!file->is_merged)
            continue;
        file->merged_at = find_recent_merge(cli, &comparison->evidence, file->path);
        file->awaited = find_awaited(cli, comparison, file);
    }
    return bdb_arena_check(&cli->arena, err);
}

static bool gather(bdb_cli *cli, bdb_comparison *comparison, bdb_error *err)
{
    bdb_strings filters = bdb_cli_values(cli, "filter");

    if (!cli->operands.count)
        return bdb_cli_compare_history(cli, &filters, comparison, err);
    if (bdb_cli_flag(cli, "expect-shards"))
        return bdb_fail(err, BDB_USAGE, "--expect-shards is for a comparison with history");
    if (cli->operands.count == 1 || bdb_cli_flag(cli, "baseline") || bdb_cli_flag(cli, "candidate"))
        return bdb_fail(err, BDB_USAGE, "give either two files, OLD and NEW, or --baseline REF");
    return bdb_cli_compare_files(cli, cli->operands.items[0], cli->operands.items[1], &filters,
                                 comparison, err);
}

static bool mark_explained(bdb_cli *cli, bdb_evidence *evidence, bdb_error *err)
{
    bdb_strings patterns = bdb_cli_values(cli, "explain");
    bdb_series **list = BDB_NEW(&cli->arena, bdb_series *, evidence->count);

    if (!patterns.count || !evidence->count)
        return true;
    if (!list)
        return bdb_no_memory(err);
    for (size_t i = 0; i < evidence->count; i++)
        list[i] = evidence->lines[i].series;

    size_t count = bdb_series_filter(list, evidence->count, &patterns, &cli->arena), next = 0;
    for (size_t i = 0; i < evidence->count && next < count; i++)
        next += evidence->lines[i].explain = evidence->lines[i].series == list[next];
    return count || bdb_fail(err, BDB_USAGE, "--explain: no series matches '%s'; --all lists them",
                             patterns.items[0]);
}

bool bdb_cli_judge(bdb_cli *cli, bdb_verdict *verdict, bdb_error *err)
{
    bdb_comparison *comparison = BDB_NEW(&cli->arena, bdb_comparison, 1);
    const char *gate = bdb_cli_value(cli, "gate");
    bdb_acceptances accepted;

    if (!comparison)
        return bdb_no_memory(err);
    if (gate && !bdb_is_one_of(gate, "enforce report"))
        return bdb_fail(err, BDB_USAGE, "--gate: expected enforce or report, found '%s'", gate);
    if (!gather(cli, comparison, err) || !mark_explained(cli, &comparison->evidence, err) ||
        !bdb_cli_acceptances(cli, comparison, &accepted, err) ||
        !bdb_judge(comparison, cli->config, &accepted, &cli->arena, verdict, err))
        return false;
    verdict->only_reports =
        gate ? bdb_same(gate, "report") : cli->config->only_reports && !cli->operands.count;
    if (verdict->only_reports && verdict->outcome != BDB_PASS)
        bdb_strings_add(
            &verdict->notes, &cli->arena,
            "the gate is in report mode, so this fails nothing; once 'benchdb calibrate' "
            "looks right, set \"gate\": \"enforce\" in benchdb.json");
    return true;
}
