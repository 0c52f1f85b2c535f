/* runners/euler/mpi/summary.h: what rank 0 writes of a run, as JSON. */
#ifndef BDB_RUNNERS_EULER_MPI_SUMMARY_H
#define BDB_RUNNERS_EULER_MPI_SUMMARY_H
#include "runners/euler/mpi/solver.h"

/* What the solver does not know of its run. */
typedef struct {
    const char *git_hash, *git_status;
    const char *output; /* the NetCDF file, or NULL */
    bdb_flow_survey at_start;
} bdb_euler_account;

/* The problem, the grid and the step. */
const char *bdb_euler_describe(const bdb_solver *s, bdb_arena *arena);

/* The timers, in a file of FiniteVolumeGPU's name and form. */
bool bdb_euler_save_profile(const bdb_solver *s, const bdb_euler_account *account, bdb_arena *arena,
                            bdb_error *err);

/* One line: the same, and then the rate and what there is to check. */
void bdb_euler_write_summary(const bdb_solver *s, const bdb_euler_account *account,
                             bdb_arena *arena, bdb_buf *out);

#endif
