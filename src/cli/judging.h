/* cli/judging.h: from --baseline and --candidate to a comparison, for `compare` and `accept`. */
#ifndef BDB_CLI_JUDGING_H
#define BDB_CLI_JUDGING_H
#include "cli/cli.h"
#include "compare/verdict.h"

bool bdb_cli_compare_history(bdb_cli *cli, const bdb_strings *filters, bdb_comparison *comparison,
                             bdb_error *err);

/* Files or folders, read into a scratch database. */
bool bdb_cli_compare_files(bdb_cli *cli, const char *old, const char *new,
                           const bdb_strings *filters, bdb_comparison *comparison, bdb_error *err);

/* The checkout's accept files, with those that the baseline's commit already has marked. */
bool bdb_cli_acceptances(bdb_cli *cli, const bdb_comparison *comparison, bdb_acceptances *accepted,
                         bdb_error *err);

#endif
