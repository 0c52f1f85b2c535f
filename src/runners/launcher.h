/* runners/launcher.h: running a suite as a child process, under a time limit, so that one that
 * hangs or crashes costs only the results that it had not yet printed. */
#ifndef BDB_RUNNERS_LAUNCHER_H
#define BDB_RUNNERS_LAUNCHER_H
#include "runners/suite.h"
#include "schema/unit.h"

#include <signal.h>

/* `benchdb run --in-process SUITE -- ARGUMENT...` is how a built-in suite's child starts. */
#define BDB_IN_PROCESS "in-process"

typedef enum { BDB_CASE_OK, BDB_CASE_SKIPPED, BDB_CASE_FAILED } bdb_case_outcome;

typedef struct {
    bdb_case_outcome outcome;
    const char *name;
    const char *reason;      /* unless it is OK */
    double value, low, high; /* the samples' median and range; NaN if there are none */
    size_t samples;
    bdb_unit unit;
} bdb_case_report;

typedef struct {
    bdb_case_report *items;
    size_t count;
} bdb_case_reports;

typedef struct {
    bool quick, quiet;
    bdb_strings assignments; /* those that a suite does not have are not passed to it */
    double time_limit;       /* 0 for each suite's own */
    const volatile sig_atomic_t *cancel;

    /* Gets each result, failed ones too, as soon as it is printed. */
    bool (*keep)(void *user, bdb_str line, bdb_error *err);
    void *user;
} bdb_launch;

/* Adds to `reports`. A crash, a timeout or a line that is no record is a failed case, not an error.
 */
bool bdb_suite_launch(const bdb_suite *suite, const bdb_launch *launch, bdb_arena *arena,
                      bdb_case_reports *reports, bdb_error *err);

#endif
