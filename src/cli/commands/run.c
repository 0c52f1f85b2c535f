#include "cli/keeper.h"
#include "report/report.h"
#include "runners/harness.h"

static volatile sig_atomic_t interrupted;

static void note_signal(int number)
{
    interrupted = number;
}

/* A suite has a process group of its own, so Ctrl-C reaches only us. */
static void catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    struct sigaction action = { .sa_handler = note_signal }, before;

    for (size_t i = 0; i < BDB_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 &&
            !(numbers[i] == SIGHUP && before.sa_handler == SIG_IGN))
            sigaction(numbers[i], &action, NULL);
}

static bool choose_suites(bdb_cli *cli, const bdb_suites *all, bdb_suites *chosen, bdb_error *err)
{
    const char *names = "";

    for (size_t i = 0; i < all->count; i++)
        names = bdb_arena_printf(&cli->arena, "%s%s%s", names, i ? ", " : "", all->items[i].name);
    if (!cli->operands.count)
        return bdb_fail(err, BDB_USAGE, "usage: benchdb run SUITE...; the suites are: %s", names);
    for (size_t i = 0; i < cli->operands.count; i++) {
        const bdb_suite *suite = bdb_suite_find(all, cli->operands.items[i]);

        if (!suite)
            return bdb_fail(err, BDB_USAGE, "unknown suite '%s'; the suites are: %s",
                            cli->operands.items[i], names);

        bdb_suite *slot = BDB_PUSH(&cli->arena, chosen->items, chosen->count);
        if (!slot)
            return bdb_no_memory(err);
        *slot = *suite;
    }
    return true;
}

static bool check_setting(const bdb_suites *suites, const char *assignment, bdb_error *err)
{
    bool wanted = false;
    uint64_t value;

    for (size_t i = 0; i < suites->count; i++) {
        const bdb_setting *setting = bdb_suite_setting(&suites->items[i], assignment);

        if (setting && !bdb_setting_parse(setting, assignment, &value, err))
            return bdb_wrap(err, "--set");
        wanted |= setting || !suites->items[i].settings;
    }
    return wanted ||
           bdb_fail(
               err, BDB_USAGE,
               "--set: none of these suites takes '%s'; 'benchdb run --list' shows their settings",
               assignment);
}

static int status_of(const bdb_case_reports *reports)
{
    int status = BDB_EXIT_NO_EVIDENCE;

    for (size_t i = 0; i < reports->count && status != BDB_EXIT_FAILED; i++)
        if (reports->items[i].outcome != BDB_CASE_SKIPPED)
            status = reports->items[i].outcome == BDB_CASE_OK ? BDB_EXIT_OK : BDB_EXIT_FAILED;
    return status;
}

static bool launch_all(bdb_cli *cli, const bdb_suites *suites, bdb_error *err)
{
    bdb_keeper keeper = { .cli = cli };
    bdb_case_reports reports = { 0 };
    bdb_launch launch = {
        .quick = bdb_cli_flag(cli, "quick"),
        .quiet = bdb_cli_flag(cli, "quiet"),
        .assignments = bdb_cli_values(cli, "set"),
        .cancel = &interrupted,
        .keep = bdb_keeper_keep,
        .user = &keeper,
    };
    bool ok = bdb_cli_seconds(cli, "time-limit", &launch.time_limit, err);

    for (size_t i = 0; ok && i < launch.assignments.count; i++)
        ok = check_setting(suites, launch.assignments.items[i], err);
    ok = ok && bdb_keeper_open(&keeper, cli, err);
    catch_signals();
    for (size_t i = 0; ok && i < suites->count && !interrupted; i++)
        ok = bdb_suite_launch(&suites->items[i], &launch, &cli->arena, &reports, err);
    bdb_keeper_describe(&keeper);
    if (!bdb_same(keeper.output, "-"))
        bdb_report_cases(&cli->page, &reports);
    cli->status = interrupted ? BDB_EXIT_TROUBLE : status_of(&reports);
    bdb_keeper_close(&keeper);
    return ok;
}

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_suites all = bdb_suites_list(&cli->arena), chosen = { 0 };
    const char *child = bdb_cli_value(cli, BDB_IN_PROCESS);

    if (child) {
        const bdb_suite *suite = bdb_suite_find(&all, child);

        if (!suite || !suite->run)
            return bdb_fail(err, BDB_USAGE, "'%s' is not a built-in suite", child);
        cli->status = bdb_harness_main(suite, &cli->operands, stdout, stderr);
        return true;
    }
    if (bdb_cli_flag(cli, "list")) {
        bdb_report_suites(&cli->page, &all);
        return true;
    }
    return choose_suites(cli, &all, &chosen, err) && launch_all(cli, &chosen, err);
}

static const bdb_option options[] = {
    { "list", NULL, "show the suites and their settings", 0 },
    { "quick", NULL, "take seconds, not minutes", 0 },
    { "set", "NAME=N", "change a suite's setting; may be repeated", 0 },
    { "time-limit", "SECONDS", "stop a suite that takes longer", 0 },
    { "output", "FILE", "append to FILE (as .json or .jsonl), or '-', in place of storing", 'o' },
    { BDB_IN_PROCESS, "SUITE", NULL, 0 },
    { 0 },
};

const bdb_command bdb_command_run = {
    .name = "run",
    .operands = "SUITE...",
    .summary = "measure this machine's hardware",
    .details =
        "Runs each suite as a process of its own, checks its results, and stores each as it\n"
        "finishes. Exits 1 if a case failed, and 3 if every case was skipped.",
    .example = "benchdb run cpustream --quick",
    .most_operands = SIZE_MAX,
    .options = options,
    .shared_options = bdb_context_options,
    .styles = BDB_TABLE_STYLES,
    .run = run,
};
