/* In place of snapshots.c, where the build found no NetCDF. */
#include "runners/euler/mpi/snapshots.h"

static bool refuse(bdb_error *err)
{
    return bdb_fail(err, BDB_USAGE,
                    "this build cannot write NetCDF: pass --no-output, or install libnetcdf-dev "
                    "and run make again");
}

bool bdb_snapshots_create(bdb_snapshots *snapshots, const bdb_solver *solver,
                          const bdb_facts *attributes, bdb_arena *arena, bdb_error *err)
{
    (void)snapshots, (void)solver, (void)attributes, (void)arena;
    return refuse(err);
}

bool bdb_snapshots_add(bdb_snapshots *snapshots, const bdb_solver *solver, bdb_error *err)
{
    (void)snapshots, (void)solver;
    return refuse(err);
}

bool bdb_snapshots_close(bdb_snapshots *snapshots, bdb_error *err)
{
    (void)snapshots, (void)err;
    return true;
}
