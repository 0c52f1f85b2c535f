#include "lab/lab.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "lab/words.h"
#include "schema/facts.h"
#include "store/fresh.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#define SAVE_EVERY 10.0 /* seconds; a write to the disk may disturb the next run */
#define MOST_UNSAVED (8 << 20)

/* {out} is often inside a line for a shell, as with `sh -c`, where nobody can quote it for us. So a
 * folder whose name a shell would misread goes by another. */
static bool place_out(bdb_lab *lab, bdb_facts *places, bdb_error *err)
{
    const char *folder = lab->yard.folder;

    if (!bdb_same(bdb_shell_quote(folder, lab->arena), folder)) {
        if ((lab->folder_handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
            return bdb_fail(err, BDB_SYSTEM, "cannot open %s: %s", folder, strerror(errno));
        folder = bdb_arena_printf(lab->arena, "/proc/%d/fd/%d", (int)getpid(), lab->folder_handle);
    }
    lab->out_folder = bdb_arena_printf(lab->arena, "%s/out/", lab->yard.folder);
    bdb_facts_add(places, lab->arena, "out",
                  bdb_arena_printf(lab->arena, "%s/out/results.json", folder));
    return true;
}

bool bdb_lab_open(bdb_lab *lab, bdb_error *err)
{
    const bdb_recipe *recipe = &lab->recipe;
    bdb_strings named = { 0 };
    bdb_facts places = { 0 };

    lab->yard = (bdb_yard){ .arena = lab->arena,
                            .notes = lab->notes,
                            .cancel = lab->starter.cancel,
                            .database = bdb_store_path(lab->store) };
    lab->harvest = (bdb_harvest){
        .arena = lab->arena, .notes = lab->notes, .config = lab->config, .context = &lab->context
    };
    lab->saved = bdb_monotonic();
    for (size_t i = 0; i < recipe->command.count; i++)
        bdb_strings_add(&named, lab->arena, recipe->command.items[i]);
    if (recipe->prepare)
        bdb_strings_add(&named, lab->arena, recipe->prepare);
    if (!bdb_yard_open(&lab->yard, err) ||
        !bdb_borrower_open(&lab->borrower, &lab->yard, &named, recipe->build, &recipe->pins, err))
        return false;
    if (strstr(bdb_words_join(&recipe->command, false, lab->arena), "{out}") &&
        !place_out(lab, &places, err))
        return false;
    lab->argv = bdb_argv_of(&recipe->command, recipe->shell, &places, lab->arena);
    return bdb_arena_check(lab->arena, err);
}

/* All of a specimen's executions are one run, with a record for each. */
static bool save(bdb_lab *lab, bdb_specimen *specimen, bdb_error *err)
{
    bdb_context context = lab->context;
    bdb_ingest *ingest = NULL;
    bdb_job *job = &context.job;

    job->sha = specimen->sha;
    job->branch = "HEAD";
    job->parent = NULL;
    job->from_git = true;
    job->diff = specimen->diff;
    job->dirty = !bdb_is_empty(specimen->diff);
    job->batch = specimen->batch;

    bool ok = !specimen->lines.len ||
              (bdb_store_begin_write(lab->store, err) &&
               (ingest = bdb_ingest_new(lab->store, &context, err)) &&
               bdb_store_commit(lab->store, err) &&
               bdb_fresh_store(lab->store, ingest, bdb_buf_view(&specimen->lines), err));
    bdb_ingest_free(ingest);
    bdb_buf_release(&specimen->lines);
    return ok;
}

static bool save_all(bdb_lab *lab, bdb_error *err)
{
    bool ok = true;

    for (size_t i = 0; i < lab->specimen_count; i++) {
        ok = ok && save(lab, lab->specimens[i], err);
        bdb_buf_release(&lab->specimens[i]->lines);
    }
    lab->saved = bdb_monotonic();
    return ok;
}

bool bdb_lab_close(bdb_lab *lab, bdb_error *err)
{
    bdb_starter_close(&lab->starter);

    bool ok = save_all(lab, err);
    if (lab->folder_handle > 0)
        close(lab->folder_handle);
    bdb_yard_close(&lab->yard);
    bdb_harvest_release(&lab->harvest);
    return ok;
}

void bdb_lab_discard(bdb_lab *lab, bdb_specimen *specimen)
{
    bdb_yard_remove(&lab->yard, &specimen->tree);
}

static bool goes_on(const bdb_lab *lab, bdb_error *err)
{
    return !*lab->starter.cancel || bdb_fail(err, BDB_SYSTEM, "interrupted");
}

static void set_fault(bdb_lab *lab, bdb_specimen *specimen, const char *what, const char *fault)
{
    specimen->fault = bdb_arena_printf(lab->arena, "%s %s", what, fault);
    specimen->output = bdb_starter_last_lines(&lab->starter, lab->arena);
}

static bool execute(bdb_lab *lab, bdb_specimen *specimen, bdb_start start, const char *what,
                    bdb_ending *ending, bdb_error *err)
{
    start.folder = specimen->tree.here;
    if (!bdb_starter_run(&lab->starter, &start, ending, err) ||
        (ending->was_stopped && !bdb_fail(err, BDB_SYSTEM, "interrupted")))
        return false;

    const char *fault = bdb_ending_fault(&start, ending, lab->arena);
    if (fault)
        set_fault(lab, specimen, what, fault);
    specimen->lacks_nothing |= ending->exit.timed_out;
    specimen->is_unbuilt = ending->start_error != 0;
    return true;
}

/* As `execute`, within the budget. Running out of that is nobody's fault. */
static bool execute_in_time(bdb_lab *lab, bdb_specimen *specimen, bdb_start start, const char *what,
                            bdb_ending *ending, bdb_error *err)
{
    double left = lab->budget > 0 ? lab->budget - lab->measuring : INFINITY;
    double started = bdb_monotonic();

    *ending = (bdb_ending){ 0 };
    start.time_limit = fmin(lab->recipe.time_limit, left);
    if (left > 0 && !execute(lab, specimen, start, what, ending, err))
        return false;
    lab->measuring += bdb_monotonic() - started;
    lab->is_out_of_time = left <= 0 || (ending->exit.timed_out && left < lab->recipe.time_limit);
    if (lab->is_out_of_time)
        specimen->fault = NULL;
    return true;
}

static bool run_once(bdb_lab *lab, bdb_specimen *specimen, bdb_ending *ending, bdb_error *err)
{
    bdb_start prepare = { .argv = BDB_SHELL(lab->recipe.prepare),
                          .keeps_stdout = true,
                          .may_leave_servers = true };
    bdb_start command = { .argv = lab->argv,
                          .counts = !lab->out_folder,
                          .keeps_stdout = lab->out_folder != NULL };

    if (lab->out_folder && (!bdb_folder_remove(lab->out_folder, err) ||
                            !bdb_make_parent_folders(lab->out_folder, err)))
        return false;
    if (lab->recipe.prepare && !execute_in_time(lab, specimen, prepare, "--prepare", ending, err))
        return false;
    return specimen->fault || lab->is_out_of_time ||
           execute_in_time(lab, specimen, command, "the command", ending, err);
}

static bool enrol(bdb_lab *lab, bdb_specimen *specimen, bdb_error *err)
{
    bdb_specimen **slot = BDB_PUSH(lab->arena, lab->specimens, lab->specimen_count);

    if (!slot)
        return bdb_no_memory(err);
    *slot = specimen;
    specimen->batch = bdb_arena_printf(lab->arena, "%016" PRIx64, bdb_unique());
    return true;
}

bool bdb_lab_build(bdb_lab *lab, bdb_specimen *specimen, bdb_error *err)
{
    bdb_start build = { .argv = BDB_SHELL(lab->recipe.build),
                        .time_limit = lab->recipe.build_time_limit,
                        .keeps_stdout = true,
                        .may_leave_servers = true };
    bdb_ending ending;

    if (specimen->tree.top || specimen->fault)
        return true;
    if (!goes_on(lab, err) || (!specimen->batch && !enrol(lab, specimen, err)))
        return false;
    lab->on_build(lab->user, specimen);

    bool ok = bdb_yard_add(&lab->yard, specimen->sha, specimen->diff != NULL, &specimen->tree, err);
    if (!goes_on(lab, err) || !ok || !bdb_borrow_for_build(&lab->borrower, &specimen->tree, err) ||
        (lab->recipe.build && !execute(lab, specimen, build, "the build", &ending, err)))
        return false;
    specimen->is_unbuilt = specimen->fault != NULL;
    ok = specimen->fault || bdb_borrow_for_run(&lab->borrower, &specimen->tree, err);
    for (size_t i = 0; ok && i < lab->recipe.warmup && !specimen->fault; i++)
        ok = run_once(lab, specimen, &ending, err);
    return ok;
}

static bool gather(bdb_lab *lab, bdb_specimen *specimen, const bdb_cost *cost, bdb_error *err)
{
    bdb_harvest *harvest = &lab->harvest;
    size_t kept = specimen->lines.len;
    bdb_buf lines = { 0 };
    bool ok;

    harvest->lines = &specimen->lines;
    harvest->prefix = specimen->tree.prefix;
    if (lab->out_folder) {
        ok = bdb_harvest_folder(harvest, lab->out_folder, lab->recipe.format, err);
    } else {
        bdb_costs_write(lab->recipe.name, &(bdb_facts){ 0 }, cost, 1, &lines);
        ok = bdb_buf_check(&lines, err) && bdb_harvest_lines(harvest, bdb_buf_view(&lines), err);
    }
    bdb_buf_release(&lines);
    if (ok ? harvest->observations.len > 0 : err->code != BDB_INPUT)
        return ok;
    bdb_buf_cut(&specimen->lines, kept);
    bdb_buf_cut(&harvest->observations, 0);
    set_fault(lab, specimen, ok ? "the command wrote" : "its {out} cannot be read:",
              ok ? "no results to {out}" : err->message);
    return true;
}

bool bdb_lab_measure(bdb_lab *lab, bdb_specimen *specimen, bdb_error *err)
{
    bdb_ending ending;

    bdb_buf_cut(&lab->harvest.observations, 0);
    if (!bdb_lab_build(lab, specimen, err) ||
        (!specimen->fault && !run_once(lab, specimen, &ending, err)))
        return false;
    if (specimen->fault || lab->is_out_of_time)
        return true;

    double started = bdb_monotonic();
    bool ok = gather(lab, specimen, &ending.cost, err) &&
              ((started - lab->saved < SAVE_EVERY && specimen->lines.len < MOST_UNSAVED) ||
               save_all(lab, err));
    specimen->lacks_nothing = true;
    lab->executions += !specimen->fault;
    lab->measuring += bdb_monotonic() - started;
    return ok;
}
