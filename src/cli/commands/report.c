#include "cli/cli.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    return bdb_fail(err, BDB_USAGE, "'%s' is not built yet", cli->command->name);
}

const bdb_command bdb_command_report = {
    .name = "report",
    .operands = "",
    .summary = "write the dashboard as static files",
    .details = "It is not built yet.",
    .example = "benchdb report",
    .run = run,
};
