#include "cli/judging.h"
#include "report/report.h"

#define MOST_CHARTS 12

static bool gather(bdb_cli *cli, bdb_comparison *comparison, bdb_error *err)
{
    bdb_strings filters = bdb_cli_values(cli, "filter");

    if (!cli->operands.count)
        return bdb_cli_compare_history(cli, &filters, comparison, err);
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

static void draw_charts(bdb_cli *cli, const bdb_verdict *verdict)
{
    size_t wanted = 0;

    for (size_t i = 0; i < verdict->count; i++)
        if (verdict->rows[i].line->explain && wanted++ < MOST_CHARTS)
            bdb_report_chart(&cli->page, &verdict->comparison->evidence, &verdict->rows[i]);
    if (wanted > MOST_CHARTS)
        bdb_cli_say(cli, "--explain matches %zu series; the worst %d are drawn", wanted,
                    MOST_CHARTS);
}

static void suggest_next_step(bdb_cli *cli, const bdb_verdict *verdict)
{
    const bdb_row *worst = verdict->rows;

    if (!verdict->count || (worst->status != BDB_REGRESSED && worst->gap != BDB_GAP_ABSENT))
        return;

    const char *id = worst->line->series->id;
    bdb_page_gap(&cli->page);
    if (worst->gap)
        bdb_page_field(
            &cli->page, "on purpose",
            "compare a subset with --filter, or: benchdb accept SERIES --missing --reason '...'");
    else
        bdb_page_field(&cli->page, "next",
                       bdb_arena_printf(&cli->arena, "--explain %s draws the first row%s", id,
                                        worst->broke_limit || cli->operands.count
                                            ? ""
                                            : "; if it is intended, see 'benchdb accept --help'"));
}

static bool run(bdb_cli *cli, bdb_error *err)
{
    static const int statuses[] = {
        [BDB_PASS] = BDB_EXIT_OK,
        [BDB_FAIL] = BDB_EXIT_FAILED,
        [BDB_INCOMPLETE] = BDB_EXIT_NO_EVIDENCE,
    };
    bdb_comparison comparison;
    bdb_acceptances accepted;
    bdb_verdict verdict;

    if (!gather(cli, &comparison, err) || !mark_explained(cli, &comparison.evidence, err) ||
        !bdb_cli_acceptances(cli, &comparison, &accepted, err) ||
        !bdb_judge(&comparison, cli->config, &accepted, &cli->arena, &verdict, err))
        return false;
    bdb_report_verdict(&cli->page, &verdict, bdb_cli_flag(cli, "all"));
    cli->status = statuses[verdict.outcome];
    if (cli->page.style > BDB_MARKDOWN) {
        /* Data goes to a file or a program, and the log should still say what needs doing. */
        for (size_t i = 0; i < verdict.gaps.count; i++)
            bdb_cli_warn("%s", verdict.gaps.items[i]);
        for (size_t i = 0; i < verdict.notes.count; i++)
            bdb_cli_say(cli, "note: %s", verdict.notes.items[i]);
    } else if (bdb_cli_flag(cli, "explain")) {
        draw_charts(cli, &verdict);
    } else if (!bdb_cli_flag(cli, "quiet")) {
        suggest_next_step(cli, &verdict);
    }
    return true;
}

static const bdb_option options[] = {
    { "baseline", "REF", "a branch, tag or commit (default: the pull request's target, or main)",
      0 },
    { "candidate", "REF", "a branch, tag or commit", 0 },
    { "filter", "SERIES", "compare only these: a glob, a piece of a name or an id; may be repeated",
      0 },
    { "explain", "SERIES", "draw the history and the limit of these", 0 },
    { "any-hardware", NULL, "compare across machines of different kinds", 0 },
    { "all", NULL, "show unchanged rows too", 0 },
    { "input-format", "NAME", "the format of OLD and NEW (default: found from their content)", 0 },
    { 0 },
};

const bdb_command bdb_command_compare = {
    .name = "compare",
    .operands = "[OLD NEW]",
    .summary = "the gate: did anything get slower?",
    .details = "Holds the candidate against the baseline's history on the same hardware. The "
               "candidate is\n"
               "the job's commit in CI, and elsewhere the newest run. Two files or folders need no "
               "database.\n"
               "Exits 1 on a regression, and 3 if evidence is missing.",
    .example = "benchdb compare --baseline main",
    .most_operands = 2,
    .options = options,
    .shared_options = bdb_context_options,
    .styles = BDB_TABLE_STYLES | BDB_STYLE(BDB_JUNIT),
    .run = run,
};
