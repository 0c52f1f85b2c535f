#include "runners/harness.h"

#include <stdarg.h>

static bool take_argument(bdb_harness *harness, const char *argument, bdb_error *err)
{
    const bdb_setting *setting = bdb_suite_setting(harness->suite, argument);
    uint64_t value;

    if (bdb_same(argument, "--quick"))
        return harness->quick = true;
    bdb_strings_add(&harness->assignments, &harness->arena, argument);
    return setting ? bdb_setting_parse(setting, argument, &value, err)
                   : bdb_fail(err, BDB_USAGE, "unknown setting '%s'", argument);
}

int bdb_harness_main(const bdb_suite *suite, const bdb_strings *arguments, FILE *out, FILE *log)
{
    bdb_harness harness = { .suite = suite, .out = out, .log = log };
    bdb_error err;

    for (size_t i = 0; i < arguments->count && !harness.failed; i++)
        harness.failed = !take_argument(&harness, arguments->items[i], &err);
    if (harness.failed)
        bdb_harness_log(&harness, "%s", err.message);
    else
        suite->run(&harness);
    harness.failed |= harness.arena.failed;
    bdb_arena_release(&harness.arena);
    return harness.failed;
}

uint64_t bdb_harness_setting(const bdb_harness *harness, const char *name, uint64_t otherwise)
{
    bdb_error ignored;

    for (size_t i = 0; i < harness->assignments.count; i++) {
        const char *assignment = harness->assignments.items[i];
        const bdb_setting *setting = bdb_suite_setting(harness->suite, assignment);

        if (setting && bdb_same(setting->name, name))
            bdb_setting_parse(setting, assignment, &otherwise, &ignored);
    }
    return otherwise;
}

void bdb_harness_log(const bdb_harness *harness, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fprintf(harness->log, "%s: ", harness->suite->name);
    vfprintf(harness->log, format, args);
    fputc('\n', harness->log);
    va_end(args);
}

static void emit(bdb_harness *harness, bdb_result result, const char *status, const char *reason)
{
    bdb_buf line = { 0 };

    result.benchmark = harness->suite->name;
    result.status = status;
    result.error = reason;
    result.sample_count = status ? 0 : result.sample_count;
    bdb_result_write(&result, &line);
    harness->failed |= line.failed || harness->arena.failed ||
                       fputs(bdb_buf_text(&line), harness->out) < 0 || fflush(harness->out) != 0;
    bdb_buf_release(&line);
}

void bdb_harness_ok(bdb_harness *harness, const bdb_result *result)
{
    emit(harness, *result, NULL, NULL);
}

void bdb_harness_skip(bdb_harness *harness, const bdb_result *result, const char *reason)
{
    emit(harness, *result, "skipped", reason);
}

void bdb_harness_fail(bdb_harness *harness, const bdb_result *result, const char *reason)
{
    emit(harness, *result, "failed", reason);
    harness->failed = true;
}
