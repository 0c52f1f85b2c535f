#include "schema/v3.h"

#include "base/input_limits.h"
#include "schema/split.h"

#define CHUNK ((size_t)256 << 10)
/* A fault this near the end of the window may only be the window's end. */
#define LONGEST_TOKEN 16

typedef struct {
    bdb_stream *stream;
    const bdb_sink *sink;
    bdb_splitter *splitter;
    bdb_buf window;
    bool ended;        /* the window reaches the end of the file */
    size_t at;         /* the reading position in the window */
    size_t line;       /* of `at` */
    size_t column;     /* of the window's first byte, from 0 */
    size_t array_line; /* where the open array began; 0 outside one */
    size_t bad_in_a_row;
} reader;

static size_t line_of(const reader *r, const char *position)
{
    size_t line = r->line;

    for (const char *at = r->window.data + r->at; at < position; at++, line++)
        if (!(at = memchr(at, '\n', (size_t)(position - at))))
            break;
    return line;
}

static size_t column_of(const reader *r, const char *position)
{
    size_t offset = (size_t)(position - r->window.data);
    const char *newline = memrchr(r->window.data, '\n', offset);

    return newline ? (size_t)(position - newline) : r->column + offset + 1;
}

static void advance(reader *r, const char *position)
{
    r->line = line_of(r, position);
    r->at = (size_t)(position - r->window.data);
}

static bool too_long(const reader *r, bdb_error *err)
{
    return bdb_fail(err, BDB_INPUT, "%s:%zu: " BDB_V3_TOO_LONG " of %d MiB; split it up",
                    bdb_stream_name(r->stream), r->line, BDB_MAX_RECORD_MIB);
}

/* Drops what was read and at least doubles the rest, so that rescanning stays linear. */
static bool refill(reader *r, bdb_error *err)
{
    size_t kept = r->window.len - r->at;

    if (kept > BDB_MAX_RECORD + LONGEST_TOKEN)
        return too_long(r, err);
    if (r->at) {
        r->column = column_of(r, r->window.data + r->at) - 1;
        memmove(r->window.data, r->window.data + r->at, kept);
        bdb_buf_cut(&r->window, kept);
        r->at = 0;
    }

    size_t want = kept < CHUNK ? CHUNK : kept, room = BDB_MAX_RECORD + CHUNK - kept;
    if (!bdb_buf_reserve(&r->window, 1))
        return bdb_no_memory(err);
    if (!bdb_stream_read(r->stream, &r->window, want < room ? want : room, err))
        return false;
    r->ended = r->window.len == kept;
    return true;
}

/* Moves past white space and commas, to the next value, a closing bracket or the end. */
static bool skip_gap(reader *r, bdb_error *err)
{
    for (size_t skipped = 0; skipped <= BDB_MAX_RECORD; skipped++) {
        if (r->window.len - r->at < 3 && !r->ended && !refill(r, err))
            return false;

        const char *at = r->window.data + r->at;
        if (*at == '\xEF' && bdb_starts_with(at, "\xEF\xBB\xBF")) {
            r->at += 3; /* the mark of a second file, joined on with cat */
        } else if (bdb_is_json_space(*at) || *at == ',') {
            r->line += *at == '\n';
            r->at++;
        } else {
            return true;
        }
    }
    return too_long(r, err);
}

static bool report(reader *r, bdb_problem_kind kind, const bdb_split_fault *fault, bdb_error *err)
{
    bdb_error located = fault->why;

    bdb_wrap(&located, "%s:%zu", bdb_stream_name(r->stream), line_of(r, fault->at));
    if (kind != BDB_PROBLEM_DROPPED_VALUE && ++r->bad_in_a_row > BDB_MAX_BAD_IN_A_ROW)
        return bdb_fail(err, BDB_INPUT, "%s: gave up after %d bad records in a row",
                        bdb_stream_name(r->stream), BDB_MAX_BAD_IN_A_ROW);

    bdb_problem problem = { .kind = kind, .message = located.message, .count = fault->dropped };
    return !r->sink->problem || r->sink->problem(r->sink->user, &problem, err);
}

static bool cut_off(const reader *r, bdb_error *err)
{
    const char *last = r->window.data + r->window.len;

    while (last > r->window.data + r->at && bdb_is_json_space(last[-1]))
        last--;
    return bdb_fail(err, BDB_INPUT,
                    "%s:%zu: the file is cut off at column %zu, inside the %s that starts on line "
                    "%zu; was its writer interrupted?",
                    bdb_stream_name(r->stream), line_of(r, last), column_of(r, last),
                    r->array_line ? "array" : "record", r->array_line ? r->array_line : r->line);
}

/* The end of a broken value whose quotes and brackets still pair up, or NULL. */
static const char *balanced_end(const char *at, const char *end)
{
    size_t depth = 0;

    if (*at != '{' && *at != '[')
        return NULL;
    for (bool quoted = false; at < end; at++) {
        if (quoted && *at == '\n')
            return NULL;
        if (quoted && *at == '\\')
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && (*at == '{' || *at == '['))
            depth++;
        else if (!quoted && (*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static bool has_line_to_itself(const char *bracket)
{
    return (*bracket == '{' || *bracket == '[') &&
           bracket[1 + strspn(bracket + 1, " \t\r")] == '\n';
}

/* The next line that begins a record in the manner of the broken one at `start`, or NULL. */
static const char *next_record_line(const char *start, const char *end)
{
    for (const char *at = start; (at = memchr(at, '\n', (size_t)(end - at)));) {
        at++;
        if (*start != '{' && *start != '[')
            return at; /* stray text costs only its own line */
        if (has_line_to_itself(start)) {
            if (*at == '{' && at[-2] != ',' && at[-2] != '[')
                return at;
            continue;
        }
        const char *first = at + strspn(at, " \t");
        if (*first == '{' || *first == '[')
            return at;
    }
    return NULL;
}

typedef enum { GO_ON, NEEDS_MORE, FAILED } step;

/* Reports text that is not JSON and finds where the next record starts. */
static step recover(reader *r, const bdb_scan *scan, bdb_error *err)
{
    const char *start = r->window.data + r->at, *end = scan->end;
    bool by_lines = r->array_line == 0 || r->array_line == r->line;
    bool by_brackets = r->array_line || has_line_to_itself(start);
    const char *next_line = by_lines ? next_record_line(start, end) : NULL;
    const char *resume = by_brackets ? balanced_end(start, next_line ? next_line : end) : NULL;
    bool ran_out =
        scan->at + strspn(scan->at, " \t\r\n") == end && (*start == '{' || *start == '[');
    bdb_split_fault fault = { .at = scan->at };

    if (!resume && !next_line && !r->ended)
        return NEEDS_MORE;
    if (!resume && !next_line && ran_out) {
        cut_off(r, err);
        return FAILED;
    }
    if (!resume && next_line && next_line <= scan->at) {
        fault.at = start;
        bdb_fail(&fault.why, BDB_INPUT,
                 BDB_V3_NOT_JSON ": this record stops before it is complete");
    } else {
        bdb_fail(&fault.why, BDB_INPUT, "column %zu: " BDB_V3_NOT_JSON ": %s",
                 column_of(r, scan->at), scan->problem);
    }
    if (!resume && !by_lines) {
        bdb_fail(err, BDB_INPUT, "%s:%zu: %s; the rest of the array cannot be read",
                 bdb_stream_name(r->stream), line_of(r, fault.at), fault.why.message);
        return FAILED;
    }
    if (!report(r, BDB_PROBLEM_BAD_RECORD, &fault, err))
        return FAILED;
    if (!resume)
        r->array_line = 0;
    advance(r, resume ? resume : next_line ? next_line : end);
    return GO_ON;
}

static bool deliver(reader *r, bdb_record *record, bdb_split_fault *fault, bdb_error *err)
{
    r->bad_in_a_row = 0;
    record->file = bdb_stream_name(r->stream);
    record->line = r->line;
    record->in_array = r->array_line != 0;
    if (record->sample_count == 0 && record->spelling != BDB_SPELT_OTHERWISE) {
        fault->at = record->values.ptr;
        bdb_fail(&fault->why, BDB_INPUT, "metric.benchmark_values: empty");
        if (!report(r, BDB_PROBLEM_DROPPED_VALUE, fault, err))
            return false;
    }
    return (!fault->dropped || report(r, BDB_PROBLEM_DROPPED_VALUE, fault, err)) &&
           r->sink->record(r->sink->user, record, err);
}

static step read_value(reader *r, bdb_error *err)
{
    bdb_scan scan = { .at = r->window.data + r->at, .end = r->window.data + r->window.len };
    bool is_stray = *scan.at != '{' && !r->array_line, ok;
    bdb_split_fault fault;
    bdb_record record;
    bdb_split_outcome outcome = bdb_split(r->splitter, &scan, &record, &fault);

    if (outcome != BDB_SPLIT_RECORD && scan.end - scan.at < LONGEST_TOKEN && !r->ended)
        return NEEDS_MORE;
    if (is_stray)
        scan = (bdb_scan){ r->window.data + r->at, scan.end, "expected a record in braces" };
    if (scan.problem)
        return recover(r, &scan, err);
    if ((size_t)(scan.at - r->window.data) - r->at > BDB_MAX_RECORD)
        ok = too_long(r, err);
    else if (outcome == BDB_SPLIT_RECORD)
        ok = deliver(r, &record, &fault, err);
    else if (outcome == BDB_SPLIT_NO_MEMORY)
        ok = bdb_no_memory(err);
    else
        ok =
            report(r, outcome == BDB_SPLIT_INVALID ? BDB_PROBLEM_BAD_RECORD : BDB_PROBLEM_NO_METRIC,
                   &fault, err);
    advance(r, scan.at);
    return ok ? GO_ON : FAILED;
}

/* Tells an array of records from a log line such as "[INFO] done". */
static bool opens_array(const char *at)
{
    char next = at[1 + strspn(at + 1, " \t")];

    return *at == '[' && (strchr("{[]\r\n", next) || bdb_starts_with(at + 1, "null"));
}

static bool read_all(reader *r, bdb_error *err)
{
    while (skip_gap(r, err)) {
        const char *at = r->window.data + r->at;

        if (r->at == r->window.len)
            return !r->array_line || cut_off(r, err);
        if (r->array_line ? *at == ']' : opens_array(at)) {
            r->array_line = r->array_line ? 0 : r->line;
            r->at++;
            continue;
        }

        step outcome = read_value(r, err);
        if (outcome == FAILED || (outcome == NEEDS_MORE && !refill(r, err)))
            break;
    }
    return false;
}

bool bdb_v3_read(bdb_stream *stream, const bdb_sink *sink, bdb_error *err)
{
    reader r = { .stream = stream, .sink = sink, .splitter = bdb_splitter_new(), .line = 1 };
    bool ok = r.splitter ? refill(&r, err) && read_all(&r, err) : bdb_no_memory(err);

    bdb_splitter_free(r.splitter);
    bdb_buf_release(&r.window);
    return ok;
}
