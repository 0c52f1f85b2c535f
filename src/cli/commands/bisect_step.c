#include "cli/cli.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    return bdb_fail(err, BDB_USAGE, "'%s' is not built yet", cli->command->name);
}

const bdb_command bdb_command_bisect_step = {
    .name = "bisect-step",
    .operands = "",
    .summary = "judge one commit for 'git bisect run'",
    .details = "It is not built yet.",
    .example = "benchdb bisect-step",
    .run = run,
};
