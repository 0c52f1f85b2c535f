#include "cli/workspace.h"
#include "report/report.h"

static bool list_runs(bdb_cli *cli, bdb_catalog *catalog, const bdb_picks *picks, bdb_error *err)
{
    bdb_listed_run *runs = BDB_NEW(&cli->arena, bdb_listed_run, picks->count);

    if (!runs)
        return bdb_no_memory(err);
    for (size_t i = 0; i < picks->count; i++) {
        runs[i].run = picks->items[picks->count - 1 - i].run;
        if (!(runs[i].job = bdb_catalog_job(catalog, runs[i].run, err)) ||
            !(runs[i].hardware = bdb_catalog_hardware(catalog, runs[i].run, err)))
            return false;
    }
    bdb_report_runs(&cli->page, runs, picks->count);
    return true;
}

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_strings patterns = { cli->operands.items + 1, cli->operands.count - 1 };
    bool of_runs = bdb_same(cli->operands.items[0], "runs");
    bdb_catalog catalog;
    bdb_listing listing;
    bdb_picks picks;

    if (of_runs ? patterns.count > 0 : !bdb_same(cli->operands.items[0], "series"))
        return bdb_fail(err, BDB_USAGE, "expected 'list series [SERIES...]' or 'list runs'");
    if (!bdb_cli_select(cli, &catalog, &picks, err))
        return false;
    if (of_runs)
        return list_runs(cli, &catalog, &picks, err);
    if (!bdb_list_series(&catalog, &picks, &patterns, &listing, err))
        return false;
    if (picks.count && !listing.count)
        bdb_cli_say(cli, "no series matches");
    bdb_report_series(&cli->page, &listing);
    return true;
}

const bdb_command bdb_command_list = {
    .name = "list",
    .operands = "series [SERIES...] | runs",
    .summary = "show the stored series or runs",
    .details = "'series' shows each series' latest value and direction; 'runs' shows each job, "
               "oldest first.\n"
               "SERIES is a glob, a piece of a name or an id.",
    .example = "benchdb list series 'ops/*' --branch main",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .shared_options = bdb_selection_options,
    .styles = BDB_TABLE_STYLES,
    .run = run,
};
