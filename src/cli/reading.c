#include "cli/reading.h"

#include "base/file.h"
#include "schema/emit.h"

#define PROBLEMS_SHOWN 20
#define PROBLEMS_KEPT 1000

static bool add_folder(bdb_reading *reading, const char *folder, bdb_error *err)
{
    bdb_arena *arena = &reading->cli->arena;
    bdb_strings all = { 0 };
    const char *example = NULL;
    size_t skipped = 0;

    if (!bdb_folder_list(folder, arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        if (bdb_format_wants(all.items[i]))
            bdb_strings_add(&reading->paths, arena, all.items[i]);
        else if (skipped++ == 0)
            example = all.items[i];
    }
    if (skipped)
        bdb_cli_say(reading->cli, "skipped %s%s, as not named like results", example,
                    skipped > 1 ? bdb_arena_printf(arena, " and %zu more", skipped - 1) : "");
    return true;
}

bool bdb_reading_find(bdb_reading *reading, const char *const *operands, size_t count,
                      bdb_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!bdb_same(operands[i], "-") && !bdb_path_exists(operands[i]))
            return bdb_fail(err, BDB_INPUT, "%s: no such file or folder", operands[i]);
        if (bdb_same(operands[i], "-") || !bdb_path_is_folder(operands[i]))
            bdb_strings_add(&reading->paths, &reading->cli->arena, operands[i]);
        else if (!add_folder(reading, operands[i], err))
            return false;
    }
    return bdb_arena_check(&reading->cli->arena, err);
}

static void keep_message(bdb_reading *reading, const char *message)
{
    bdb_arena *arena = &reading->cli->arena;

    if (reading->messages.count < PROBLEMS_KEPT)
        bdb_strings_add(&reading->messages, arena, bdb_arena_dup(arena, message));
}

static bool take_problem(void *user, const bdb_problem *problem, bdb_error *err)
{
    bdb_reading *reading = user;
    bool is_value = problem->kind == BDB_PROBLEM_DROPPED_VALUE;

    if (reading->strict && !is_value)
        return bdb_fail(err, BDB_INPUT, "%s", problem->message);
    reading->bad += problem->kind == BDB_PROBLEM_BAD_RECORD;
    reading->without_metric += problem->kind == BDB_PROBLEM_NO_METRIC;
    reading->dropped_values += is_value ? problem->count : 0;
    keep_message(reading, problem->message);
    if (++reading->problems <= PROBLEMS_SHOWN || reading->show_all)
        bdb_cli_warn("%s%s", is_value ? "warning: " : "", problem->message);
    return true;
}

static bool take_record(void *user, bdb_record *record, bdb_error *err)
{
    bdb_reading *reading = user;

    reading->records++;
    return !reading->on_record || reading->on_record(reading, record, err);
}

static bool read_file(bdb_reading *reading, const char *path, bdb_error *err)
{
    bdb_source source = {
        .path = path,
        .stream = bdb_stream_open(path, err),
        .sink = { .record = take_record, .problem = take_problem, .user = reading },
    };
    bool ok = source.stream && (source.format = bdb_format_detect(source.stream, err)) &&
              reading->read(reading, &source, err);

    bdb_stream_close(source.stream);
    return ok;
}

bool bdb_reading_run(bdb_reading *reading, bdb_error *err)
{
    for (size_t i = 0; i < reading->paths.count; i++) {
        size_t records_before = reading->records;

        if (read_file(reading, reading->paths.items[i], err)) {
            reading->files++;
            continue;
        }
        if (err->code != BDB_INPUT)
            return false;
        if (reading->strict) {
            bdb_cli_warn("%s", err->message);
            return bdb_fail(
                err, BDB_INPUT,
                "nothing was stored or written; run 'benchdb validate %s' to list every problem",
                reading->paths.items[i]);
        }
        reading->records = records_before;
        reading->unreadable++;
        keep_message(reading, err->message);
        bdb_cli_warn("%s", err->message);
    }
    return true;
}

void bdb_reading_conclude(bdb_reading *reading, const char *nothing_was)
{
    bdb_cli *cli = reading->cli;
    size_t skipped = reading->bad + reading->without_metric;

    if (reading->problems > PROBLEMS_SHOWN && !reading->show_all)
        bdb_cli_warn("and %zu more; 'benchdb validate' lists them all",
                     reading->problems - PROBLEMS_SHOWN);
    if (reading->dropped_values)
        bdb_cli_warn(
            "warning: dropped %s (NaN, Infinity or null) from the statistics; the records keep %s",
            bdb_show_count(&cli->arena, reading->dropped_values, "non-finite value"),
            reading->dropped_values == 1 ? "it" : "them");
    if (skipped && reading->records && !reading->show_all)
        bdb_cli_warn("warning: skipped %s and kept the rest",
                     bdb_show_count(&cli->arena, skipped, "record"));
    if (reading->unreadable || (reading->bad && !reading->records))
        cli->status = BDB_EXIT_TROUBLE;
    else if (!reading->records)
        cli->status = BDB_EXIT_NO_EVIDENCE;
    if (!reading->records)
        bdb_cli_warn("%s%s",
                     cli->status == BDB_EXIT_TROUBLE ? ""
                     : reading->paths.count          ? "no results were found; "
                                                     : "no results files were found; ",
                     nothing_was);
    else if (reading->unreadable && !reading->show_all)
        bdb_cli_warn("nothing was taken from %s that could not be read",
                     bdb_show_count(&cli->arena, reading->unreadable, "file"));
}

void bdb_reading_emit(const bdb_reading *reading, bdb_buf *out)
{
    bdb_emit_count(out, "files", reading->files);
    bdb_emit_count(out, "unreadable_files", reading->unreadable);
    bdb_emit_count(out, "records", reading->records);
    bdb_emit_count(out, "skipped", reading->bad + reading->without_metric);
    bdb_emit_count(out, "dropped_values", reading->dropped_values);
    bdb_emit_open(out, "problems", '[');
    for (size_t i = 0; i < reading->messages.count; i++)
        bdb_emit_string(out, NULL, reading->messages.items[i]);
    bdb_emit_close(out, ']');
}
