/* runners/euler/mpi/snapshots.h: the NetCDF-4 file, which rank 0 writes. Every rank makes every
 * call. */
#ifndef BDB_RUNNERS_EULER_MPI_SNAPSHOTS_H
#define BDB_RUNNERS_EULER_MPI_SNAPSHOTS_H
#include "runners/euler/mpi/solver.h"
#include "schema/result.h"

typedef struct {
    const char *path; /* on rank 0, once it has been made */
    int file, time, fields[BDB_FIELDS];
    size_t count;
} bdb_snapshots;

/* It never overwrites: mpi_out.nc4 is followed by mpi_out_1.nc4. */
bool bdb_snapshots_create(bdb_snapshots *snapshots, const bdb_solver *solver,
                          const bdb_facts *attributes, bdb_arena *arena, bdb_error *err);

/* The grid as of the last survey. It is on the disk when this returns. */
bool bdb_snapshots_add(bdb_snapshots *snapshots, const bdb_solver *solver, bdb_error *err);
bool bdb_snapshots_close(bdb_snapshots *snapshots, bdb_error *err);

#endif
