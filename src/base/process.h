/* base/process.h: running another program, with no shell. */
#ifndef BDB_BASE_PROCESS_H
#define BDB_BASE_PROCESS_H
#include "base/buf.h"

#include <signal.h>

typedef struct {
    const char *const *argv; /* NULL-terminated; argv[0] is looked up in PATH */
    double time_limit;       /* seconds; 0 for none */
    bool show_stderr;
    bool hide_secrets;                   /* keep credentials out of its environment */
    const volatile sig_atomic_t *cancel; /* stop the program once this is set; may be NULL */

    const char *const *environment; /* NAME=VALUE to set and NAME to remove; NULL-terminated */
    bdb_str input;                  /* its standard input */
    bdb_buf *errors;                /* gets the start of its standard error; may be NULL */
    bool in_foreground;             /* stays in our process group, so it can use the terminal */

    /* Gets each complete line of standard output as it comes, without its newline. */
    bool (*on_line)(void *user, bdb_str line, bdb_error *err);
    void *user;
} bdb_process;

typedef struct {
    int status; /* the exit status, or -1 if a signal ended it */
    int signal;
    bool timed_out;
} bdb_exit;

/* Runs the program, by default in a process group of its own that is ended with it. Standard output
 * that `on_line` did not take is left in `out`. False if it could not start or `on_line` failed. */
bool bdb_process_run(const bdb_process *process, bdb_buf *out, bdb_exit *ended, bdb_error *err);

#endif
