#include "schema/split.h"

#include "base/hash.h"
#include "schema/check.h"
#include "schema/number.h"
#include "schema/samples.h"

#include <stdlib.h>

#define REMEMBERED 65536 /* hashes of parts that passed their check */
#define WAYS 4

struct bdb_splitter {
    bdb_buf case_text, metric, samples;
    bdb_str metric_value;
    bdb_kept_job last_job; /* of the last good record */
    uint64_t checked[REMEMBERED];
};

bdb_splitter *bdb_splitter_new(void)
{
    return calloc(1, sizeof(bdb_splitter));
}

void bdb_splitter_free(bdb_splitter *splitter)
{
    if (!splitter)
        return;
    bdb_buf_release(&splitter->case_text);
    bdb_buf_release(&splitter->metric);
    bdb_buf_release(&splitter->last_job.text);
    bdb_buf_release(&splitter->samples);
    free(splitter);
}

/* Copies from the key's opening quote to the end of the value, and adds a comma. */
static void add_member(bdb_buf *out, bdb_str key, bdb_str value)
{
    bdb_buf_add(out, key.ptr - 1, (size_t)(value.ptr + value.len - key.ptr) + 1);
    bdb_buf_char(out, ',');
}

static bool scan_metric(bdb_splitter *splitter, bdb_scan *scan, bdb_record *record)
{
    bdb_str key, value;

    bdb_buf_cut(&splitter->metric, 0);
    record->values = (bdb_str){ 0 };
    if (bdb_scan_peek(scan) != '{')
        return bdb_scan_value(scan, 1, &splitter->metric_value);
    splitter->metric_value = (bdb_str){ scan->at, 1 };
    for (bool first = true; bdb_scan_member(scan, &first, &key);) {
        if (!bdb_scan_value(scan, 2, &value))
            return false;
        if (bdb_str_equal(key, BDB_STR("benchmark_values")))
            record->values = value;
        else
            add_member(&splitter->metric, key, value);
    }
    return !scan->problem;
}

/* BDB_FIELD_COUNT if the key is not one of the job's. */
static size_t field_for(bdb_str key)
{
#define MATCH(id, name)                    \
    if (bdb_str_equal(key, BDB_STR(name))) \
        return BDB_FIELD_##id;
    BDB_JOB_FIELDS(MATCH)
    return BDB_FIELD_COUNT;
}

/* Most records repeat the job of the one before, and what was scanned then needs no scanning now.
 */
static bool scan_job_field(bdb_scan *scan, bdb_str before, bdb_str *value)
{
    bdb_scan_peek(scan);
    *value = (bdb_str){ scan->at, before.len };
    if (!before.len || before.len >= (size_t)(scan->end - scan->at) ||
        !bdb_str_equal(*value, before) ||
        (scan->at[before.len] != ',' && scan->at[before.len] != '}'))
        return bdb_scan_value(scan, 1, value);
    scan->at += before.len;
    return true;
}

static bool scan_record(bdb_splitter *splitter, bdb_scan *scan, bdb_record *record)
{
    bdb_buf *text = &splitter->case_text;
    bdb_str key, value;

    splitter->metric_value = (bdb_str){ 0 };
    bdb_buf_cut(text, 0);
    bdb_buf_char(text, '{');
    for (bool first = true; bdb_scan_member(scan, &first, &key);) {
        size_t field = field_for(key);

        if (field < BDB_FIELD_COUNT)
            scan_job_field(scan, splitter->last_job.fields[field], &record->job[field]);
        else if (bdb_str_equal(key, BDB_STR("metric")))
            scan_metric(splitter, scan, record);
        else if (bdb_str_equal(key, BDB_STR("timestamp")))
            bdb_scan_value(scan, 1, &record->timestamp);
        else if (bdb_scan_value(scan, 1, &value))
            add_member(text, key, value);
        if (scan->problem)
            return false;
    }
    bdb_buf_puts(text, "\"metric\":{");
    if (splitter->metric.len)
        bdb_buf_add(text, splitter->metric.data, splitter->metric.len - 1);
    bdb_buf_puts(text, "}}");
    record->case_text = bdb_buf_view(text);
    return !scan->problem;
}

static bool check_once(bdb_splitter *splitter, bdb_str text, bdb_check_kind kind, bdb_error *why)
{
    uint64_t hash = bdb_hash(text, kind) | 1;
    uint64_t *set = &splitter->checked[(hash >> 32) % (REMEMBERED / WAYS) * WAYS];

    for (size_t i = 0; i < WAYS; i++)
        if (set[i] == hash)
            return true;
    if (!bdb_check_part(text, kind, why))
        return false;
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = hash;
    return true;
}

static bool check_job(bdb_splitter *splitter, const bdb_record *record, bdb_error *why)
{
    bdb_kept_job *last = &splitter->last_job;

    if (bdb_kept_job_is(last, record))
        return true;
    if (bdb_kept_job_set(last, record, why) &&
        check_once(splitter, bdb_buf_view(&last->text), BDB_CHECK_JOB, why))
        return true;
    bdb_kept_job_clear(last);
    return false;
}

static bool read_time(bdb_record *record, bdb_error *why)
{
    bdb_str text = bdb_scan_unquote(record->timestamp);

    if (!text.len || bdb_str_equal(text, BDB_STR("null")) || bdb_time_parse(text, &record->time))
        return true;
    return bdb_fail(why, BDB_INPUT, "timestamp: expected seconds since 1970, found %.*s",
                    bdb_excerpt(record->timestamp), record->timestamp.ptr);
}

/* Follows the path that a message starts with, such as "metric.name: ", as far as it exists. */
static const char *locate(bdb_str object, const char *message)
{
    char key[64];
    size_t length = strcspn(message, ".[:");

    if (length >= sizeof key)
        return object.ptr;
    memcpy(key, message, length);
    key[length] = '\0';

    bdb_str value = bdb_scan_get(object, key);
    if (!value.len)
        return object.ptr;
    return message[length] == '.' ? locate(value, message + length + 1) : value.ptr;
}

static bool check_record(bdb_splitter *splitter, bdb_str whole, bdb_record *record,
                         bdb_split_fault *fault)
{
    bdb_str metric = splitter->metric_value;
    bool has_values = record->values.len && *record->values.ptr != 'n';
    bdb_error *why = &fault->why;

    if (splitter->case_text.failed || splitter->metric.failed)
        return bdb_no_memory(why);
    if (*metric.ptr != '{')
        bdb_fail(why, BDB_INPUT, "metric: expected an object, found %.*s", bdb_excerpt(metric),
                 metric.ptr);
    else if (check_once(splitter, record->case_text,
                        has_values ? BDB_CHECK_CASE : BDB_CHECK_TEXT_CASE, why) &&
             check_job(splitter, record, why) && read_time(record, why))
        return bdb_samples_read(record, &splitter->samples, fault);
    fault->at = locate(whole, why->message);
    return false;
}

bdb_split_outcome bdb_split(bdb_splitter *splitter, bdb_scan *scan, bdb_record *record,
                            bdb_split_fault *fault)
{
    bool is_object = bdb_scan_peek(scan) == '{';
    bdb_str whole = { scan->at, 0 };

    *record = (bdb_record){ 0 };
    fault->at = scan->at;
    fault->dropped = 0;
    if (!(is_object ? scan_record(splitter, scan, record) : bdb_scan_value(scan, 1, &whole)))
        return BDB_SPLIT_NOT_JSON;
    whole.len = (size_t)(scan->at - whole.ptr);
    if (!is_object) {
        bdb_fail(&fault->why, BDB_INPUT, "expected a record in braces, found %.*s",
                 bdb_excerpt(whole), whole.ptr);
        return BDB_SPLIT_INVALID;
    }
    if (!splitter->metric_value.len || *splitter->metric_value.ptr == 'n') {
        bdb_fail(&fault->why, BDB_INPUT, "metric: missing, so this record holds no result");
        return BDB_SPLIT_NO_METRIC;
    }
    if (check_record(splitter, whole, record, fault))
        return BDB_SPLIT_RECORD;
    return fault->why.code == BDB_INPUT ? BDB_SPLIT_INVALID : BDB_SPLIT_NO_MEMORY;
}
