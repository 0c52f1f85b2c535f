/* What a fuzz target does with its input, and what the tests do to replay a finding. */
#ifndef BDB_TESTS_FUZZ_EXERCISE_H
#define BDB_TESTS_FUZZ_EXERCISE_H
#include "formats/format.h"
#include "schema/identity.h"

typedef struct {
    size_t records;
    uint64_t problems;
    const char *broken; /* a promise that was not kept, or NULL */
} exercise_result;

static bool exercise_record(void *user, bdb_record *record, bdb_error *err)
{
    exercise_result *result = user;
    bdb_arena arena = { 0 };
    bdb_identity_rules rules = { 0 };
    bdb_identifier identifier = { .rules = &rules, .arena = &arena };
    bdb_case what;

    /* The first few are enough, and leave the time to the readers. */
    if (result->records++ < 3 && !bdb_case_read(&identifier, record->case_text, &what, err))
        result->broken = "a record that was delivered has no series";
    bdb_arena_release(&arena);
    return true;
}

static bool exercise_problem(void *user, const bdb_problem *problem, bdb_error *err)
{
    exercise_result *result = user;

    (void)err;
    result->problems++;
    if (!bdb_starts_with(problem->message, "in:"))
        result->broken = "a problem does not name its file";
    return true;
}

/* `format` is NULL to go by the content. */
static exercise_result exercise(const char *format, bdb_str text)
{
    exercise_result result = { 0 };
    bdb_detection detection = { .asked = format };
    bdb_sink sink = { exercise_record, exercise_problem, &result };
    bdb_error err = { 0 };
    bdb_stream *stream = bdb_stream_of_text("in", text, &err);
    const bdb_format *found = stream ? bdb_format_detect(stream, &detection, &err) : NULL;

    if (!(found && found->read(stream, &sink, &err)) &&
        (err.code != BDB_INPUT || !bdb_starts_with(err.message, "in:")))
        result.broken = "an error is not about the input, or does not name it";
    bdb_stream_close(stream);
    return result;
}

#endif
