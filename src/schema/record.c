#include "schema/record.h"

#include "schema/emit.h"
#include "schema/number.h"

#define KEY(id, key) { key, sizeof(key) - 1 },
const bdb_str bdb_field_keys[BDB_FIELD_COUNT] = { BDB_JOB_FIELDS(KEY) };

void bdb_record_job(const bdb_record *record, bdb_buf *out)
{
    size_t start = out->len;

    for (size_t i = 0; i < BDB_FIELD_COUNT; i++) {
        if (!record->job[i].len)
            continue;
        bdb_buf_add(out, out->len == start ? "{\"" : ",\"", 2);
        bdb_buf_str(out, bdb_field_keys[i]);
        bdb_buf_add(out, "\":", 2);
        bdb_buf_str(out, record->job[i]);
    }
    bdb_buf_puts(out, out->len == start ? "{}" : "}");
}

void bdb_record_join(bdb_str timestamp, bdb_str job, bdb_str case_text, bdb_str values,
                     bdb_buf *out)
{
    bdb_buf_char(out, '{');
    if (timestamp.len) {
        bdb_buf_puts(out, "\"timestamp\":");
        bdb_buf_str(out, timestamp);
        bdb_buf_char(out, ',');
    }
    if (job.len > 2) {
        bdb_buf_add(out, job.ptr + 1, job.len - 2);
        bdb_buf_char(out, ',');
    }
    /* Leave off the braces that close `metric` and the record. A metric always has a name. */
    if (case_text.len > 3)
        bdb_buf_add(out, case_text.ptr + 1, case_text.len - 3);
    if (values.len) {
        bdb_buf_puts(out, ",\"benchmark_values\":");
        bdb_buf_str(out, values);
    }
    bdb_buf_puts(out, "}}\n");
}

void bdb_record_write(const bdb_record *record, bdb_buf *out)
{
    bdb_buf job = { 0 }, spaced = { 0 };

    bdb_record_job(record, &job);
    bdb_record_join(record->timestamp, bdb_buf_view(&job), record->case_text, record->values,
                    &spaced);
    bdb_minify(out, bdb_buf_view(&spaced));
    bdb_buf_char(out, '\n');
    out->failed |= job.failed || spaced.failed;
    bdb_buf_release(&job);
    bdb_buf_release(&spaced);
}

void bdb_samples_write(const double *samples, size_t count, bdb_spelling spelling, bdb_buf *out)
{
    bdb_buf_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        bdb_numeral numeral = bdb_number_text(samples[i]);

        bdb_buf_add(out, ",", i > 0);
        bdb_buf_puts(out, numeral.text);
        if (spelling == BDB_SPELT_WITH_POINT && !strpbrk(numeral.text, ".e"))
            bdb_buf_puts(out, ".0");
    }
    bdb_buf_char(out, ']');
}
