/* runners/suite.h: a set of hardware measurements. A suite is one folder here and one row in
 * registry.c, or a program of the user's own.
 *
 * Every suite runs as a child process. Its arguments are `--quick` and settings as NAME=VALUE. It
 * prints one v3 line for each result on stdout, and progress on stderr. A case that was skipped or
 * that failed is a line with no values, and with `status` and `error` in metric.extra_info. */
#ifndef BDB_RUNNERS_SUITE_H
#define BDB_RUNNERS_SUITE_H
#include "base/arena.h"

typedef struct bdb_harness bdb_harness;

/* A whole number; k, M and G after it are powers of 1024. */
typedef struct {
    const char *name, *help;
    uint64_t least, most;
} bdb_setting;

typedef struct {
    const char *name, *summary;
    const bdb_setting *settings; /* ends with an unnamed one; NULL if they are not known */
    double time_limit;           /* seconds */

    void (*run)(bdb_harness *harness); /* for one that is built in */
    const char *program;               /* for one that is not */
} bdb_suite;

extern const bdb_suite bdb_suite_cpustream;

typedef struct {
    bdb_suite *items;
    size_t count;
} bdb_suites;

/* The built-in suites, then each program benchdb-suite-NAME in the folders of BENCHDB_SUITE_PATH.
 */
bdb_suites bdb_suites_list(bdb_arena *arena);
const bdb_suite *bdb_suite_find(const bdb_suites *suites, const char *name); /* in any case */

/* For "NAME=VALUE": the suite's setting of that name, or NULL. */
const bdb_setting *bdb_suite_setting(const bdb_suite *suite, const char *assignment);
bool bdb_setting_parse(const bdb_setting *setting, const char *assignment, uint64_t *value,
                       bdb_error *err);

#endif
