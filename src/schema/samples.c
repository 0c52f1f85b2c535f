#include "schema/samples.h"

#include "base/input_limits.h"
#include "schema/check.h"
#include "schema/number.h"

#include <math.h>
#include <stdlib.h>

enum { SAW_POINT = 1, SAW_BARE = 2, SAW_OTHER = 4 };

/* Reads a JSON number, and notes whether printing the double would give an equal number. */
static double read_literal(bdb_str text, unsigned *seen)
{
    size_t digits = 0, i = 0;
    bool bare = true;

    for (; i < text.len && (text.ptr[i] | 0x20) != 'e'; i++) {
        digits += bdb_is_digit(text.ptr[i]) && (digits || text.ptr[i] != '0');
        bare &= text.ptr[i] != '.';
    }
    bare &= i == text.len;

    double value = strtod(text.ptr, NULL);
    if (digits > (bare ? 15U : 17U) || (digits && !isnormal(value)))
        *seen |= SAW_OTHER;
    else if (value == floor(value))
        *seen |= bare ? SAW_BARE : SAW_POINT;
    return value;
}

static bool read_sample(bdb_str text, double *value, unsigned *seen)
{
    char first = *text.ptr;

    if (bdb_is_digit(first) || (first == '-' && text.ptr[1] != 'I')) {
        *value = read_literal(text, seen);
        return true;
    }
    *seen |= SAW_OTHER;
    *value = first == 't' ? 1.0 : first == 'f' ? 0.0 : (double)NAN;
    if (first == '"')
        return bdb_number_parse(bdb_scan_unquote(text), value);
    return first != '{' && first != '[';
}

static bool add_sample(bdb_str text, bdb_buf *storage, unsigned *seen, bdb_split_fault *fault)
{
    size_t index = storage->len / sizeof(double);
    double value;

    if (index >= BDB_MAX_SAMPLES) {
        fault->at = text.ptr;
        return bdb_fail(&fault->why, BDB_INPUT,
                        "metric.benchmark_values: more than the limit of %d values",
                        BDB_MAX_SAMPLES);
    }
    if (!read_sample(text, &value, seen)) {
        fault->at = text.ptr;
        return bdb_fail(&fault->why, BDB_INPUT,
                        "metric.benchmark_values[%zu]: expected a number, found %.*s%s", index,
                        bdb_excerpt(text), text.ptr,
                        *text.ptr == '"' && index == 0
                            ? "; a result that is text goes in metric.extra_info.benchmark_values"
                            : "");
    }
    if (!isfinite(value)) {
        value = NAN;
        if (fault->dropped++ == 0) {
            fault->at = text.ptr;
            bdb_fail(&fault->why, BDB_INPUT,
                     "metric.benchmark_values[%zu]: %.*s is not a finite number", index,
                     bdb_excerpt(text), text.ptr);
        }
    }
    bdb_buf_add(storage, &value, sizeof value);
    return bdb_buf_check(storage, &fault->why);
}

bool bdb_samples_read(bdb_record *record, bdb_buf *storage, bdb_split_fault *fault)
{
    bdb_str values = record->values, text;
    unsigned seen = SAW_OTHER;

    bdb_buf_cut(storage, 0);
    if (values.len && *values.ptr == '[') {
        bdb_scan scan = bdb_scan_of(values);

        seen = 0;
        for (bool first = true; bdb_scan_element(&scan, &first) && bdb_scan_value(&scan, 0, &text);)
            if (!add_sample(text, storage, &seen, fault))
                return false;
    } else if (values.len && *values.ptr != 'n' && !add_sample(values, storage, &seen, fault)) {
        return false;
    }
    record->samples = (const double *)(const void *)storage->data;
    record->sample_count = storage->len / sizeof(double);
    record->spelling = seen == SAW_BARE    ? BDB_SPELT_BARE
                       : seen <= SAW_POINT ? BDB_SPELT_WITH_POINT
                                           : BDB_SPELT_OTHERWISE;
    return true;
}
