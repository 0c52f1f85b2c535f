#include "runners/euler/mpi/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "runners/euler/mpi/snapshots.h"
#include "schema/emit.h"
#include "schema/number.h"

#include <mpi.h>
#include <time.h>

#define GIT_PATIENCE 10

typedef struct {
    bdb_solver solver;
    bdb_snapshots snapshots;
    bdb_arena arena;
    const char *git_hash, *git_status;
} run;

static const char *ask_git(bdb_arena *arena, const char *command, const char *option)
{
    bdb_process process = { .argv = (const char *[]){ "git", "--no-optional-locks", command, option,
                                                      NULL },
                            .time_limit = GIT_PATIENCE };
    bdb_buf out = { 0 };
    bdb_error ignored;
    bdb_exit ended;
    bool ok = bdb_process_run(&process, &out, &ended, &ignored) && ended.status == 0;

    bdb_buf_cut(&out, ok && out.len ? out.len - 1 : 0);
    return bdb_arena_take(arena, &out);
}

static const char *describe_options(const bdb_solver *s, bdb_arena *arena)
{
    static const char *const boundaries[] = { "periodic", "outflow", "wall" };
    bdb_buf out = { 0 };

    bdb_emit_open(&out, NULL, '{');
    bdb_emit_string(&out, "problem", s->options->problem->name);
    bdb_emit_string(&out, "boundary", boundaries[s->options->boundary]);
    bdb_emit_string(&out, "backend", s->options->backend);
    bdb_emit_number(&out, "nx", s->options->columns);
    bdb_emit_number(&out, "ny", s->options->rows);
    bdb_emit_number(&out, "dx", s->here.dx);
    bdb_emit_number(&out, "dy", s->here.dy);
    bdb_emit_number(&out, "dt", s->dt);
    bdb_emit_bool(&out, "adaptive", s->options->adaptive);
    bdb_emit_number(&out, "gamma", 1.4);
    bdb_emit_number(&out, "theta", s->options->theta);
    bdb_emit_close(&out, '}');
    return bdb_arena_take(arena, &out);
}

static bool take_snapshot(run *r, bdb_error *err)
{
    bdb_numeral now = bdb_time_text(time(NULL));
    double started = bdb_monotonic();
    bdb_fact attributes[] = { { "created", now.text },
                              { "git_hash", r->git_hash },
                              { "git_status", r->git_status },
                              { "simulator", "benchdb-euler " BDB_VERSION },
                              { "sim_args", describe_options(&r->solver, &r->arena) } };
    bool ok = !r->solver.options->output ||
              ((r->snapshots.count ||
                bdb_snapshots_create(&r->snapshots, &r->solver,
                                     &(bdb_facts){ attributes, BDB_COUNT(attributes) }, &r->arena,
                                     err)) &&
               bdb_snapshots_add(&r->snapshots, &r->solver, err));

    r->solver.timers.nc_write += r->solver.options->output ? bdb_monotonic() - started : 0;
    return ok;
}

static int gpus_in_use(const bdb_solver *s)
{
    return s->nodes * (s->strip.devices < s->local_ranks ? s->strip.devices : s->local_ranks);
}

/* FiniteVolumeGPU's keys, with its types. Its steps are half steps. The object is left open. */
static void write_profile(run *r, bdb_buf *out)
{
    const bdb_solver *s = &r->solver;
    const bdb_euler_timers *t = &s->timers;
    uint64_t job = 0;
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        { "t_init", t->init },
        { "t_total", t->total },
        { "t_sim_init", t->sim_init },
        { "t_full_step", t->full_step },
        { "t_nc_write", t->nc_write },
        { "t_mpi_step", t->sweeps },
        { "t_mpi_halo_exchange", t->download + t->exchange + t->upload },
        { "t_mpi_halo_exchange_download", t->download },
        { "t_mpi_halo_exchange_sendreceive", t->exchange },
        { "t_mpi_halo_exchange_upload", t->upload },
        { "nx", s->strip.columns },
        { "ny", s->strip.rows },
        { "dt", s->dt },
        { "n_time_steps", 2 * (double)s->steps },
        { "n_full_steps", (double)s->steps },
    };

    bdb_emit_open(out, NULL, '{');
    for (size_t i = 0; i < BDB_COUNT(numbers); i++)
        bdb_emit_number(out, numbers[i].key, numbers[i].value);
    if (bdb_parse_u64(bdb_str_of(bdb_env("SLURM_JOB_ID")), &job)) {
        bdb_emit_count(out, "slurm_job_id", job);
        bdb_emit_string(out, "outfile", r->snapshots.path ? r->snapshots.path : "");
    } else {
        bdb_emit_string(out, "slurm_job_id", "");
    }
    bdb_emit_string(out, "n_processes", bdb_arena_printf(&r->arena, "%d", s->ranks));
    bdb_emit_string(out, bdb_same(s->options->backend, "hip") ? "n_hip_devices" : "n_cuda_devices",
                    bdb_arena_printf(&r->arena, "%d", s->strip.devices));
    bdb_emit_string(out, "git_hash", r->git_hash);
    bdb_emit_string(out, "git_status", r->git_status);
}

static bool save_profile(run *r, bdb_error *err)
{
    const bdb_solver *s = &r->solver;
    bdb_buf text = { 0 };
    uint64_t job;
    const char *path =
        bdb_parse_u64(bdb_str_of(bdb_env("SLURM_JOB_ID")), &job)
            ? bdb_arena_printf(&r->arena, "MPI_jobid_%llu_%d_nodes_and_%d_GPUs_profiling.json",
                               (unsigned long long)job, s->nodes, gpus_in_use(s))
            : bdb_arena_printf(&r->arena, "MPI_%d_procs_and_%d_GPUs_profiling.json", s->ranks,
                               s->strip.devices);

    write_profile(r, &text);
    bdb_buf_puts(&text, "}\n");

    bool ok = bdb_buf_check(&text, err) && bdb_file_write(path, bdb_buf_view(&text), err);
    bdb_buf_release(&text);
    return ok;
}

static void write_summary(run *r, const bdb_flow_survey *at_start, bdb_buf *out)
{
    static const char *const means[] = { "rho", "rho_u",       "rho_v",
                                         "E",   "rho_squared", "y_kinetic_energy" };
    const bdb_solver *s = &r->solver;
    double cells = (double)s->options->columns * s->options->rows, drift = 0;

    write_profile(r, out);
    bdb_emit_number(out, "time", s->time);
    bdb_emit_number(out, "cell_updates_per_s", cells * (double)s->steps / s->timers.full_step);
    bdb_emit_number(out, "nodes", s->nodes);
    bdb_emit_number(out, "gpus", gpus_in_use(s));
    bdb_emit_number(out, "gpu_memory_peak", s->strip.memory_peak);
    bdb_emit_string(out, "checksum",
                    bdb_arena_printf(&r->arena, "%016llx", (unsigned long long)s->survey.checksum));
    bdb_emit_string_or_null(out, "output", r->snapshots.path);
    bdb_emit_open(out, "means", '{');
    for (size_t i = 0; i < BDB_COUNT(means); i++)
        bdb_emit_number(out, means[i], s->survey.sums[i] / cells);
    bdb_emit_close(out, '}');
    for (size_t k = 0; k < BDB_FIELDS; k++)
        drift = fmax(drift, fabs(s->survey.sums[k] - at_start->sums[k]) / cells);
    bdb_emit_number(out, "drift", drift);
    bdb_emit_bool(out, "changed", s->survey.checksum != at_start->checksum);
    bdb_buf_puts(out, "}\n");
}

bool bdb_euler_run(const bdb_euler_options *options, double started, bdb_buf *summary,
                   bdb_error *err)
{
    double opened = bdb_monotonic();
    run r = { .git_hash = "", .git_status = "" };
    bdb_solver *s = &r.solver;
    bool ok = bdb_solver_open(s, options, err);
    bdb_flow_survey at_start = s->survey;
    bdb_error later;

    s->timers.init = opened - started;
    s->timers.sim_init = bdb_monotonic() - opened;
    if (s->rank == 0 && (options->output || options->profile)) {
        r.git_hash = ask_git(&r.arena, "rev-parse", "HEAD");
        r.git_status = ask_git(&r.arena, "status", "--porcelain");
    }
    for (int number = 0; ok && number < options->snapshots; number++)
        ok = (number == 0 || bdb_solver_advance(s, number, err)) && take_snapshot(&r, err);
    ok = bdb_snapshots_close(&r.snapshots, ok ? err : &later) && ok;

    /* Each is the slowest rank's. */
    s->timers.total = bdb_monotonic() - started;
    MPI_Allreduce(MPI_IN_PLACE, &s->timers, sizeof s->timers / sizeof(double), MPI_DOUBLE, MPI_MAX,
                  MPI_COMM_WORLD);
    ok = ok && bdb_all_agree(s->rank != 0 || !options->profile || save_profile(&r, err), err);
    if (ok && s->rank == 0)
        write_summary(&r, &at_start, summary);
    bdb_solver_close(s);
    bdb_arena_release(&r.arena);
    return ok;
}
