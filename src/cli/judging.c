#include "cli/judging.h"

#include "cli/storing.h"
#include "cli/workspace.h"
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

bool bdb_cli_compare_history(bdb_cli *cli, const bdb_strings *filters, bdb_comparison *comparison,
                             bdb_error *err)
{
    bdb_candidate_request request = { .name = bdb_cli_value(cli, "candidate") };
    bdb_catalog catalog;

    if (!request.name && !bdb_cli_ci_job(cli, &request.job, err))
        return false;
    if (!request.name && !request.job)
        request.name = bdb_cli_value(cli, bdb_cli_flag(cli, "sha") ? "sha" : "branch");
    return open_catalog(cli, &catalog, err) &&
           bdb_comparison_of_history(&catalog, &request, bdb_cli_value(cli, "baseline"), filters,
                                     comparison, err);
}

static bool read_side(bdb_cli *cli, bdb_loose_side *side, bdb_error *err)
{
    bdb_context none = { .mode = BDB_MODE_PARTIAL };
    bdb_reading reading = { .cli = cli };
    bdb_stored stored;

    if (!bdb_reading_find(&reading, &side->name, 1, err) ||
        !bdb_store_files(&reading, &none, &stored, err))
        return false;
    if (reading.unreadable || (reading.bad && !reading.records))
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
    bdb_catalog catalog;

    return (cli->store = bdb_store_open(NULL, false, err)) && read_side(cli, &before, err) &&
           read_side(cli, &after, err) && open_catalog(cli, &catalog, err) &&
           bdb_comparison_of_files(&catalog, &before, &after, filters, comparison, err);
}

bool bdb_cli_acceptances(bdb_cli *cli, const bdb_comparison *comparison, bdb_acceptances *accepted,
                         bdb_error *err)
{
    const char *marks = comparison->baseline_accept_files;

    *accepted = (bdb_acceptances){ 0 };
    if (!bdb_acceptances_read(bdb_cli_accept_folder(cli), &cli->arena, accepted, err))
        return false;
    for (size_t i = 0; i < accepted->count; i++) {
        const char *path = accepted->items[i].path;

        accepted->items[i].is_merged =
            (marks && bdb_is_one_of(bdb_acceptance_mark(path, &cli->arena), marks)) ||
            (!bdb_cli_flag(cli, "no-git") &&
             bdb_git_has_file(&cli->arena, comparison->baseline.sha, path));
    }
    return true;
}
