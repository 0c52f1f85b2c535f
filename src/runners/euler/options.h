/* runners/euler/options.h: the command line of benchdb-euler. */
#ifndef BDB_RUNNERS_EULER_OPTIONS_H
#define BDB_RUNNERS_EULER_OPTIONS_H
#include "base/arena.h"
#include "runners/euler/problem.h"

#define BDB_EULER_BACKENDS "cpu cuda hip"

typedef struct {
    int columns, rows; /* of the whole grid */
    const bdb_flow_problem *problem;
    bdb_boundary boundary;
    const char *backend;
    double theta;
    double dt; /* 0 to choose it from the start */
    bool adaptive;
    double end_time;
    long steps; /* in place of the end time, if it is not 0 */
    int snapshots;
    const char *output; /* NULL for none */
    bool profile, help;
} bdb_euler_options;

bool bdb_euler_options_read(const bdb_strings *words, int ranks, bdb_euler_options *options,
                            bdb_error *err);
void bdb_euler_help(bdb_buf *out);

#endif
