/* benchdb-euler: the solver, which mpirun or srun starts once for each rank. */
#include "base/clock.h"
#include "runners/euler/mpi/run.h"

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    double started = bdb_monotonic();
    bdb_euler_options options;
    bdb_buf out = { 0 };
    bdb_error err;
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    bool ok = bdb_euler_options_read(&(bdb_strings){ (const char **)argv + 1, (size_t)argc - 1 },
                                     ranks, &options, &err);
    if (ok && options.help)
        bdb_euler_help(&out);
    else if (ok)
        ok = bdb_euler_run(&options, started, &out, &err);
    if (rank == 0 && ok)
        fputs(bdb_buf_text(&out), stdout);
    else if (rank == 0)
        fprintf(stderr, "benchdb-euler: %s\n", err.message);
    fflush(stdout);
    bdb_buf_release(&out);
    MPI_Finalize();
    return ok ? 0 : err.code == BDB_USAGE ? 2 : err.code == BDB_NO_EVIDENCE ? 3 : 1;
}
