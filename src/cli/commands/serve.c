#include "cli/cli.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    return bdb_fail(err, BDB_USAGE, "'%s' is not built yet", cli->command->name);
}

const bdb_command bdb_command_serve = {
    .name = "serve",
    .operands = "",
    .summary = "serve the dashboard, and take uploads",
    .details = "It is not built yet.",
    .example = "benchdb serve",
    .run = run,
};
