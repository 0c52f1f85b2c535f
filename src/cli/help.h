/* cli/help.h: the pieces of the help that the manual page and the completions share. */
#ifndef BDB_CLI_HELP_H
#define BDB_CLI_HELP_H
#include "cli/cli.h"

extern const char *const bdb_exit_meanings[BDB_EXIT_NO_EVIDENCE + 1];

/* What follows the command's name in its usage line. */
void bdb_help_synopsis(const bdb_command *command, bdb_buf *out);

/* An option's description, as it holds for that command. */
void bdb_help_option(const bdb_command *command, const bdb_option *option, bdb_buf *out);

#endif
