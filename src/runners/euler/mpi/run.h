/* runners/euler/mpi/run.h: one whole run of the solver, with its files. Every rank calls it. */
#ifndef BDB_RUNNERS_EULER_MPI_RUN_H
#define BDB_RUNNERS_EULER_MPI_RUN_H
#include "runners/euler/options.h"

/* `started` is when the process did. Rank 0 gets the summary, as a line of JSON. */
bool bdb_euler_run(const bdb_euler_options *options, double started, bdb_buf *summary,
                   bdb_error *err);

#endif
