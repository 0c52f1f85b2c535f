#include "cli/workspace.h"
#include "query/timeline.h"
#include "report/report.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_catalog catalog;
    bdb_timeline timeline;
    bdb_changes changes;
    size_t kept = 0;
    int64_t since;

    if (!bdb_cli_since(cli, &since, err) || !bdb_cli_open_catalog(cli, &catalog, err) ||
        !bdb_timeline_load(&catalog, bdb_cli_value(cli, "branch"), &cli->operands, &timeline,
                           err) ||
        !bdb_changes_find(&timeline.evidence, cli->config, &cli->arena, &changes, err))
        return false;
    /* Earlier history is still read: it is what the noise is learnt from. */
    for (size_t i = 0; i < changes.count; i++)
        if (timeline.evidence.columns[changes.causes[i].at].time >= since)
            changes.causes[kept++] = changes.causes[i];
    changes.count = kept;
    if (!bdb_timeline_annotate(&catalog, &timeline, &changes, err))
        return false;
    bdb_report_changes(&cli->page, &changes, timeline.branch, bdb_cli_flag(cli, "all"));
    return true;
}

static const bdb_option options[] = {
    { "branch", "NAME", "the branch (default: main)", 0 },
    { "repo", "NAME", "only this repository", 0 },
    { "since", "TIME", "only changes from then on: 30d, 12h, or a date", 0 },
    { "all", NULL, "cut no list short", 0 },
    { 0 },
};

const bdb_command bdb_command_changes = {
    .name = "changes",
    .operands = "[SERIES...]",
    .summary = "find where a branch's history stepped or drifted",
    .details = "Lists steps in commit order, grouped by the commits that they came between, with "
               "what else\n"
               "changed there (a driver, a dependency), and slow drifts with no single step.",
    .example = "benchdb changes --branch main --since 90d",
    .most_operands = SIZE_MAX,
    .options = options,
    .styles = BDB_TABLE_STYLES,
    .run = run,
};
