#include "runners/euler/mpi/snapshots.h"

#include "base/file.h"

#include <errno.h>
#include <mpi.h>
#include <netcdf.h>
#include <stdlib.h>
#include <sys/statvfs.h>

static bool check(const bdb_snapshots *s, int code, bdb_error *err)
{
    return code == NC_NOERR ||
           bdb_fail(err, BDB_SYSTEM, "cannot write %s: %s%s", s->path, nc_strerror(code),
                    code == NC_EHDFERR ? "; is the disk full?" : "");
}

/* HDF5 does not recover from a full disk, so it is not led to one. */
static bool check_room(const bdb_euler_options *o, bdb_arena *arena, bdb_error *err)
{
    const char *folder =
        bdb_arena_printf(arena, "%.*s.", (int)(bdb_path_name(o->output) - o->output), o->output);
    double needed =
        (double)o->columns * o->rows * BDB_FIELDS * sizeof(float) * o->snapshots + 0x1p16;
    struct statvfs disk;

    if (statvfs(folder, &disk) != 0)
        return bdb_fail(err, BDB_SYSTEM, "cannot write %s: %s", o->output, strerror(errno));
    return needed < (double)disk.f_bavail * (double)disk.f_frsize ||
           bdb_fail(err, BDB_SYSTEM,
                    "%s needs %.1f MiB, and the disk has no room for that; see --snapshots and "
                    "--no-output",
                    o->output, needed / 0x1p20);
}

static bool create_file(bdb_snapshots *s, const char *wanted, bdb_arena *arena, bdb_error *err)
{
    const char *dot = strrchr(bdb_path_name(wanted), '.'),
               *ending = dot ? dot : strchr(wanted, '\0');

    s->path = wanted;
    for (int number = 1; bdb_path_exists(s->path); number++)
        s->path =
            bdb_arena_printf(arena, "%.*s_%d%s", (int)(ending - wanted), wanted, number, ending);
    if (check(s, nc_create(s->path, NC_NETCDF4 | NC_NOCLOBBER, &s->file), err))
        return true;
    s->path = NULL;
    return false;
}

static int define_axis(const bdb_snapshots *s, const char *name, int count, double width,
                       int *dimension)
{
    int variable, code = nc_def_dim(s->file, name, (size_t)count, dimension);

    code = code ? code : nc_def_var(s->file, name, NC_FLOAT, 1, dimension, &variable);
    for (size_t i = 0; !code && i < (size_t)count; i++)
        code = nc_put_var1_float(s->file, variable, &i,
                                 &(float){ (float)(((double)i + 0.5) * width) });
    return code;
}

static int define(bdb_snapshots *s, const bdb_solver *solver, const bdb_facts *attributes)
{
    static const char *const names[BDB_FIELDS] = { "rho", "rho_u", "rho_v", "E" };
    int dimensions[3], code = nc_def_dim(s->file, "time", NC_UNLIMITED, &dimensions[0]);

    code = code ? code : nc_def_var(s->file, "time", NC_FLOAT, 1, dimensions, &s->time);
    code =
        code ? code : define_axis(s, "y", solver->options->rows, solver->here.dy, &dimensions[1]);
    code = code ? code
                : define_axis(s, "x", solver->options->columns, solver->here.dx, &dimensions[2]);
    for (int k = 0; !code && k < BDB_FIELDS; k++)
        code = nc_def_var(s->file, names[k], NC_FLOAT, 3, dimensions, &s->fields[k]);
    for (const bdb_fact *a = attributes->items;
         !code && a != BDB_END(attributes->items, attributes->count); a++)
        code = nc_put_att_text(s->file, NC_GLOBAL, a->key, strlen(a->value), a->value);
    return code;
}

bool bdb_snapshots_create(bdb_snapshots *snapshots, const bdb_solver *solver,
                          const bdb_facts *attributes, bdb_arena *arena, bdb_error *err)
{
    return bdb_all_agree(solver->rank != 0 ||
                             (check_room(solver->options, arena, err) &&
                              create_file(snapshots, solver->options->output, arena, err) &&
                              check(snapshots, define(snapshots, solver, attributes), err)),
                         err);
}

static void gather_field(const bdb_rows_of_gas *rows, int field, float *plane)
{
    for (ptrdiff_t row = 0; row < rows->count; row++)
        memcpy(plane + row * rows->columns,
               rows->cells + (row * BDB_FIELDS + field) * rows->columns,
               (size_t)rows->columns * sizeof *plane);
}

/* One rank's field at a time, so that rank 0 never needs room for the whole grid. Its strip is the
 * largest. */
bool bdb_snapshots_add(bdb_snapshots *snapshots, const bdb_solver *solver, bdb_error *err)
{
    const bdb_rows_of_gas *here = &solver->here;
    float *plane = calloc((size_t)here->count * (size_t)here->columns, sizeof *plane);
    MPI_Datatype row;
    int code = NC_NOERR;

    if (!bdb_all_agree(plane || bdb_no_memory(err), err) || !plane) {
        free(plane);
        return false;
    }
    MPI_Type_contiguous(here->columns, MPI_FLOAT, &row);
    MPI_Type_commit(&row);
    for (int k = 0; k < BDB_FIELDS; k++) {
        gather_field(here, k, plane);
        if (solver->rank != 0)
            MPI_Ssend(plane, here->count, row, 0, k, MPI_COMM_WORLD);
        for (int rank = 0; solver->rank == 0 && rank < solver->ranks; rank++) {
            int first = bdb_solver_first_row(solver, rank),
                rows = bdb_solver_first_row(solver, rank + 1) - first;

            if (rank != 0)
                MPI_Recv(plane, rows, row, rank, k, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            code = code ? code
                        : nc_put_vara_float(snapshots->file, snapshots->fields[k],
                                            (size_t[]){ snapshots->count, (size_t)first, 0 },
                                            (size_t[]){ 1, (size_t)rows, (size_t)here->columns },
                                            plane);
        }
    }
    MPI_Type_free(&row);
    free(plane);
    if (solver->rank == 0 && !code)
        code = nc_put_var1_float(snapshots->file, snapshots->time, &snapshots->count,
                                 &(float){ (float)solver->time });
    if (solver->rank == 0 && !code)
        code = nc_sync(snapshots->file);
    snapshots->count++;
    return bdb_all_agree(check(snapshots, code, err), err);
}

bool bdb_snapshots_close(bdb_snapshots *snapshots, bdb_error *err)
{
    return bdb_all_agree(!snapshots->path || check(snapshots, nc_close(snapshots->file), err), err);
}
