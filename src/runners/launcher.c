#include "runners/launcher.h"

#include "base/process.h"
#include "schema/identity.h"
#include "schema/scan.h"
#include "schema/v3.h"
#include "stats/summary.h"

#include <math.h>
#include <unistd.h>

typedef struct {
    const bdb_suite *suite;
    const bdb_launch *launch;
    bdb_arena *arena;
    bdb_identifier identifier;
    bdb_case_reports *reports;
    bool any_failed;
} follower;

static void add_report(follower *f, bdb_case_report report)
{
    bdb_case_report *slot = BDB_PUSH(f->arena, f->reports->items, f->reports->count);

    if (slot)
        *slot = report;
    f->any_failed |= report.outcome == BDB_CASE_FAILED;
}

static void fail_suite(follower *f, const char *reason)
{
    add_report(f, (bdb_case_report){ .outcome = BDB_CASE_FAILED,
                                     .name = f->suite->name,
                                     .reason = bdb_arena_dup(f->arena, reason),
                                     .value = NAN,
                                     .low = NAN,
                                     .high = NAN });
}

static bool is_skipped(const bdb_record *record, const char **reason, bdb_arena *arena)
{
    bdb_str info = bdb_scan_get(bdb_scan_get(record->case_text, "metric"), "extra_info");

    *reason = bdb_arena_copy(arena, bdb_scan_unquote(bdb_scan_get(info, "error")));
    return bdb_str_equal(bdb_scan_get(info, "status"), BDB_STR("\"skipped\""));
}

static bool take_record(void *user, bdb_record *record, bdb_error *err)
{
    follower *f = user;
    double *samples = BDB_NEW(f->arena, double, record->sample_count);
    bdb_case_report report = { .samples = record->sample_count, .low = NAN, .high = NAN };
    bdb_buf line = { 0 };
    bdb_case what;

    if (!samples)
        return bdb_no_memory(err);
    if (!bdb_case_read(&f->identifier, record->case_text, &what, err))
        return false;
    for (size_t i = 0; i < record->sample_count; i++) {
        samples[i] = record->samples[i];
        report.low = fmin(report.low, samples[i]);
        report.high = fmax(report.high, samples[i]);
    }
    report.value = bdb_median(samples, record->sample_count);
    report.name = what.name;
    report.unit = what.measure->unit;
    if (is_skipped(record, &report.reason, f->arena)) {
        report.outcome = BDB_CASE_SKIPPED;
    } else if (what.failure || (isnan(report.value) && !what.text)) {
        report.outcome = BDB_CASE_FAILED;
        report.reason = what.failure ? what.failure : "no finite value";
    }
    add_report(f, report);
    bdb_record_write(record, &line);

    bool ok =
        report.outcome == BDB_CASE_SKIPPED ||
        (bdb_buf_check(&line, err) && f->launch->keep(f->launch->user, bdb_buf_view(&line), err));
    bdb_buf_release(&line);
    return ok;
}

static bool take_problem(void *user, const bdb_problem *problem, bdb_error *err)
{
    (void)err;
    if (problem->kind != BDB_PROBLEM_DROPPED_VALUE)
        fail_suite(user, problem->message);
    return true;
}

static bool take_line(void *user, bdb_str line, bdb_error *err)
{
    bdb_sink sink = { .record = take_record, .problem = take_problem, .user = user };
    bdb_stream *stream = bdb_stream_of_text("a line of its output", line, err);
    bool ok = stream && bdb_v3_read(stream, &sink, err);

    bdb_stream_close(stream);
    if (ok || err->code != BDB_INPUT)
        return ok;
    fail_suite(user, err->message);
    return true;
}

static const char *const *arguments_for(const bdb_suite *suite, const bdb_launch *launch,
                                        bdb_arena *arena)
{
    bdb_strings argv = { 0 };
    char self[4096] = "";

    if (suite->program) {
        bdb_strings_add(&argv, arena, suite->program);
    } else {
        const char *words[] = { "run", "--" BDB_IN_PROCESS, suite->name, "--" };
        bool known = readlink("/proc/self/exe", self, sizeof self - 1) > 0;

        bdb_strings_add(&argv, arena, known ? bdb_arena_dup(arena, self) : "benchdb");
        for (size_t i = 0; i < BDB_COUNT(words); i++)
            bdb_strings_add(&argv, arena, words[i]);
    }
    if (launch->quick)
        bdb_strings_add(&argv, arena, "--quick");
    for (size_t i = 0; i < launch->assignments.count; i++)
        if (!suite->settings || bdb_suite_setting(suite, launch->assignments.items[i]))
            bdb_strings_add(&argv, arena, launch->assignments.items[i]);
    bdb_strings_add(&argv, arena, NULL);
    return argv.items;
}

static void judge_exit(follower *f, const bdb_exit *ended, double time_limit, bool said_nothing)
{
    if (ended->timed_out)
        fail_suite(f, bdb_arena_printf(f->arena,
                                       "stopped at its time limit of %g s; --time-limit "
                                       "sets another",
                                       time_limit));
    else if (f->launch->cancel && *f->launch->cancel)
        fail_suite(f, "interrupted");
    else if (ended->signal)
        fail_suite(f, bdb_arena_printf(f->arena, "crashed: %s", strsignal(ended->signal)));
    else if (ended->status != 0 && !f->any_failed)
        fail_suite(f, bdb_arena_printf(f->arena, "exited with status %d", ended->status));
    else if (said_nothing)
        fail_suite(f, "printed no results");
}

bool bdb_suite_launch(const bdb_suite *suite, const bdb_launch *launch, bdb_arena *arena,
                      bdb_case_reports *reports, bdb_error *err)
{
    bdb_identity_rules no_rules = { 0 };
    follower f = { .suite = suite,
                   .launch = launch,
                   .arena = arena,
                   .reports = reports,
                   .identifier = { .rules = &no_rules, .arena = arena } };
    bdb_process process = {
        .argv = arguments_for(suite, launch, arena),
        .time_limit = launch->time_limit > 0 ? launch->time_limit : suite->time_limit,
        .show_stderr = !launch->quiet,
        .hide_secrets = true,
        .cancel = launch->cancel,
        .on_line = take_line,
        .user = &f,
    };
    size_t before = reports->count;
    bdb_buf rest = { 0 };
    bdb_exit ended;
    bool ok = bdb_arena_check(arena, err) && bdb_process_run(&process, &rest, &ended, err) &&
              (ended.status != 0 || take_line(&f, bdb_buf_view(&rest), err));

    if (ok)
        judge_exit(&f, &ended, process.time_limit, reports->count == before);
    bdb_buf_release(&rest);
    return ok && bdb_arena_check(arena, err);
}
