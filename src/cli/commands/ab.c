#include "cli/cli.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    return bdb_fail(err, BDB_USAGE, "'%s' is not built yet", cli->command->name);
}

const bdb_command bdb_command_ab = {
    .name = "ab",
    .operands = "",
    .summary = "measure a baseline and the working tree in turn",
    .details = "It is not built yet.",
    .example = "benchdb ab",
    .run = run,
};
