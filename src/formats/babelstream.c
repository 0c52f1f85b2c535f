/* BabelStream, once called GPU-STREAM: its table, its --triad-only lines and its --csv. */
#include "formats/harness.h"

#define SUITE "babelstream"

typedef struct {
    const char *implementation, *precision, *array_size;
    const char *unit; /* of the open table */
    const char *failure;
} run;

/* The sum is checked on its own, and only Dot makes it. */
static bool is_valid(bdb_harvest *h, const run *r)
{
    if (!r->failure || (strstr(r->failure, "on sum") && !bdb_is_like(h->model, "Dot")))
        return true;
    bdb_case_failed(h, r->failure);
    return false;
}

static bool begin(bdb_harvest *h, const run *r, const char *kernel)
{
    bdb_begin(h, SUITE, kernel);
    bdb_setting(h, "implementation", r->implementation);
    bdb_setting(h, "precision", r->precision);
    bdb_setting(h, "array_size", r->array_size);
    return is_valid(h, r);
}

static bool read_row(bdb_harvest *h, const run *r, const char *line)
{
    bdb_parts p;

    if (bdb_match(line, "%w %n %n %n %n", &p)) {
        if (h->line == h->open_line && p.part[4].len < p.part[2].len)
            return false; /* the times have equally many decimals */
        p.part[3] = p.part[4];
    } else if (bdb_match(line, "%w %n %n %n", &p) && p.part[1].len > 12 &&
               p.part[1].ptr[8] == '.' &&
               (h->line != h->open_line || p.part[3].len >= p.part[2].len)) {
        p.part[1].len = 12; /* ten terabytes a second fill the column, and run into the next */
    } else {
        return false;
    }
    if (begin(h, r, bdb_keep(h, p.part[0]))) {
        bdb_add_printed(h, BDB_HIGHER("bandwidth", r->unit), p.part[1]);
        bdb_add_printed(h, BDB_UNGATED("avg_time", "s"), p.part[3]);
    }
    return true;
}

static void read_device(bdb_harvest *h, const char *api, const char *name)
{
    bool is_cpu = strstr(name, "CPU") || strstr(name, "Processor") || strstr(name, "pthread") ||
                  strstr(name, "Xeon");

    if (is_cpu && !bdb_is_like_one_of(api, "cuda hip"))
        h->origin.cpu = name;
    else
        h->origin.gpu = name;
}

/* A script that gathers many runs adds columns of its own. */
static bool is_setting(const char *column)
{
    return !strcasestr(column, "_per_sec") && !strcasestr(column, "_runtime") &&
           !bdb_is_like_one_of(column, "function num_times n_elements sizeof runtime run rep "
                                       "repeat repetition trial iteration date timestamp");
}

static void read_csv_row(bdb_harvest *h, const run *r, const cJSON *row)
{
    static const struct {
        const char *column, *unit;
    } rates[] = {
        { "max_mbytes_per_sec", "MB/s" }, { "max_mibytes_per_sec", "MiB/s" },
        { "max_MB_per_sec", "MB/s" },     { "max_MiB_per_sec", "MiB/s" },
        { "max_GB_per_sec", "GB/s" },     { "max_GiB_per_sec", "GiB/s" },
        { "max_gbytes_per_sec", "GB/s" }, { "max_gibytes_per_sec", "GiB/s" },
        { "gbytes_per_sec", "GB/s" },     { "gibytes_per_sec", "GiB/s" },
    };
    const cJSON *cell;
    bool any = false;

    bdb_begin(h, SUITE, bdb_text_at(h, row, "function"));
    bdb_setting(h, "n_elements", bdb_text_at(h, row, "n_elements"));
    bdb_setting(h, "sizeof", bdb_text_at(h, row, "sizeof"));
    cJSON_ArrayForEach(cell, row)
        if (is_setting(cell->string))
            bdb_setting(h, cell->string, bdb_json_text(cell, &h->arena));
    if (!is_valid(h, r))
        return;
    for (size_t i = 0; i < BDB_COUNT(rates); i++)
        any |= bdb_add_at(h, BDB_HIGHER("bandwidth", rates[i].unit), row, rates[i].column);
    if (!any)
        bdb_bad(h, "%.200s: no column gives its bandwidth", h->model);
    bdb_add_at(h, BDB_UNGATED("avg_time", "s"), row, "avg_runtime");
}

static bool is_failure(const char *line)
{
    return bdb_match(line, "Validation failed on %s", NULL) ||
           bdb_match(line, "FAILED validation of %s", NULL);
}

/* A run says that it failed before it prints its table. */
static bool read_csv(bdb_harvest *h, const bdb_log *log)
{
    bdb_heading heading = { 0 };
    const char *line, *failure = NULL;
    run r = { 0 };
    cJSON *row;

    for (size_t i = 0; (line = bdb_line_at(h, log, i)); i++) {
        if (is_failure(line)) {
            failure = failure ? failure : line;
        } else if (bdb_match(line, "Function %w Min (sec)%s", NULL)) {
            failure = NULL;
        } else if (bdb_heading_read(h, line, "function num_times sizeof n_elements", &heading)) {
            bdb_next_run(h);
            h->origin = (bdb_provenance){ 0 };
            r.failure = failure;
            failure = NULL;
        } else if ((row = bdb_heading_row(h, &heading, &log->lines[i]))) {
            read_csv_row(h, &r, row);
            cJSON_Delete(row);
        }
    }
    return heading.separator != '\0';
}

static bool read_text(bdb_harvest *h, bdb_reader_input *in)
{
    bool is_ours = false, is_triad = false;
    const char *line;
    run r = { 0 };
    bdb_parts p;

    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        if (r.unit && read_row(h, &r, line))
            continue;
        if (r.unit && h->line == h->open_line &&
            bdb_is_like_one_of(bdb_keep(h, (bdb_str){ line, strcspn(line, " ") }),
                               "copy mul add triad dot nstream"))
            bdb_cut_off(h, "a row of results");
        r.failure = r.unit ? NULL : r.failure;
        r.unit = NULL;
        if (bdb_match(line, "BabelStream", NULL) || bdb_match(line, "GPU-STREAM", NULL)) {
            r = (run){ 0 };
            h->origin = (bdb_provenance){ 0 };
        } else if (bdb_match(line, "Implementation: %s", &p)) {
            r.implementation = bdb_keep(h, p.part[0]);
        } else if (bdb_match(line, "Precision: %w", &p)) {
            r.precision = bdb_keep(h, p.part[0]);
        } else if (bdb_match(line, "Array size: %s(%s", &p) ||
                   bdb_match(line, "Array size: %s", &p)) {
            r.array_size = bdb_keep(h, p.part[0]);
        } else if (bdb_match(line, "Using %w device%s", &p) && p.part[1].len > 1) {
            p.part[1] = (bdb_str){ p.part[1].ptr + 1, p.part[1].len - 1 };
            read_device(h, bdb_keep(h, p.part[0]), bdb_keep(h, p.part[1]));
        } else if (is_failure(line)) {
            r.failure = r.failure ? r.failure : line;
        } else if (bdb_match(line, "Function %w Min (sec)%s", &p)) {
            bdb_next_run(h);
            r.unit = bdb_keep(h, p.part[0]);
            is_ours = true;
        } else if (bdb_match(line, "Running triad %d times", NULL)) {
            is_triad = true;
        } else if (is_triad && bdb_match(line, "Bandwidth (%w):%_%n", &p)) {
            bdb_next_run(h);
            if (h->line == h->open_line &&
                (p.part[1].len < 4 || p.part[1].ptr[p.part[1].len - 4] != '.'))
                bdb_cut_off(h, "the bandwidth");
            else if (begin(h, &r, "Triad only"))
                bdb_add_printed(h, BDB_HIGHER("bandwidth", bdb_keep(h, p.part[0])), p.part[1]);
            is_ours = true;
        }
    }
    return read_csv(h, &in->log) || is_ours;
}

const bdb_harness bdb_harness_babelstream = {
    .name = "babelstream",
    .summary = "what BabelStream prints, with or without --csv",
    .read_text = read_text,
};
