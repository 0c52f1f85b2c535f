#include "cli/workspace.h"
#include "dashboard/files.h"

#define USUAL_RECORDS 20000

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_site_request request = { .folder = bdb_cli_value(cli, "output"),
                                 .repo = bdb_cli_value(cli, "repo"),
                                 .branches = bdb_cli_values(cli, "branch"),
                                 .pairs = bdb_cli_values(cli, "compare"),
                                 .records = USUAL_RECORDS };
    bdb_arena *arena = &cli->arena;
    bdb_site site;

    if (bdb_is_empty(request.folder))
        return bdb_fail(err, BDB_USAGE, "usage: benchdb report -o DIR");
    if (!bdb_cli_count(cli, "records", &request.records, err) || !bdb_cli_load_config(cli, err) ||
        !bdb_cli_open_store(cli, false, err))
        return false;

    bdb_dashboard *dashboard =
        bdb_dashboard_new(&(bdb_dashboard_options){ .config = cli->config,
                                                    .accept_folder = bdb_cli_accept_folder(cli),
                                                    .use_git = !bdb_cli_flag(cli, "no-git") },
                          err);
    bool ok = dashboard && bdb_write_site(dashboard, cli->store, &request, &site, err);
    bdb_dashboard_free(dashboard);
    if (!ok)
        return false;
    if (!bdb_dashboard_has_charts())
        bdb_cli_warn("this build lacks uPlot, so the report has tables in place of its charts; "
                     "run 'make uplot' and build again");
    if (!site.branches)
        bdb_cli_say(cli, "no results are stored; add some with 'benchdb time', 'ingest' or 'run'");
    bdb_cli_say(cli, "wrote %s/index.html: %zu branch%s and %s, in %s of %.1f MB", request.folder,
                site.branches, site.branches == 1 ? "" : "es",
                bdb_show_count(arena, site.comparisons, "comparison"),
                bdb_show_count(arena, site.files, "file"), (double)site.bytes / 1e6);
    return true;
}

static const bdb_option options[] = {
    { "output", "DIR", "the folder; an earlier report there is replaced", 'o' },
    { "repo", "NAME", "only this repository", 0 },
    { "branch", "NAME", "besides the default one; may be repeated (default: the 7 newest)", 0 },
    { "compare", "A..B", "also judge B against A; may be repeated", 0 },
    { "records", "N", "how many of each branch's newest records come in full (default: 20000)", 0 },
    { 0 },
};

const bdb_command bdb_command_report = {
    .name = "report",
    .operands = "-o DIR",
    .summary = "write the dashboard as static files",
    .details =
        "Writes the dashboard as static files, which work from disk and under any path of a web\n"
        "server such as GitHub Pages. With no server to ask, a report has only some comparisons:\n"
        "each branch with the default one, the ten latest changes, and those of --compare.",
    .example = "benchdb report -o site",
    .options = options,
    .styles = BDB_STYLE(BDB_TEXT),
    .run = run,
};
