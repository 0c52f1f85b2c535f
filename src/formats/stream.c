/* John McCalpin's STREAM, in C, Fortran and with MPI. */
#include "formats/harness.h"

#define SUITE "stream"

/* What makes one run another case than the next. The first part of a pattern is the value. */
static const struct {
    const char *key, *pattern;
} settings[] = {
    { "element_bytes", "This system uses %d bytes per %s" },
    { "element_bytes", "Assuming %d bytes per %s" },
    { "array_size", "Array size%_=%_%d%s" },
    { "array_size", "Total Aggregate Array size%_=%_%d%s" },
    { "threads", "Number of Threads%_=%_%d" },
    { "threads", "Number of Threads requested%_=%_%d" },
    { "threads", "Number of Threads requested for each MPI rank%_=%_%d" },
    { "threads", "Number of Threads counted%_=%_%d" },
    { "ranks", "Data is distributed across %d MPI ranks" },
};

typedef struct {
    const char *values[BDB_COUNT(settings)]; /* at the first row that has their key */
    const char *unit;                        /* of the open table */
    size_t rows, first_find;
} run;

static void read_setting(bdb_harvest *h, const char *line, run *r)
{
    bdb_parts p;

    for (size_t i = 0, first = 0; i < BDB_COUNT(settings); i++) {
        first = bdb_same(settings[i].key, settings[first].key) ? first : i;
        if (bdb_match(line, settings[i].pattern, &p))
            r->values[first] = bdb_keep(h, p.part[0]);
    }
}

static void begin(bdb_harvest *h, const run *r, const char *kernel)
{
    bdb_begin(h, SUITE, kernel);
    for (size_t i = 0; i < BDB_COUNT(settings); i++)
        bdb_setting(h, settings[i].key, r->values[i]);
}

static bool read_row(bdb_harvest *h, const char *line, run *r)
{
    bdb_parts p;

    if (bdb_match(line, "%s:%_%n %n %n %n", &p)) {
        begin(h, r, bdb_keep(h, p.part[0]));
        bdb_add_printed(h, BDB_HIGHER("bandwidth", r->unit), p.part[1]);
        bdb_add_printed(h, BDB_UNGATED("avg_time", "s"), p.part[2]);
    } else if (bdb_match(line, "%w:%s", &p) &&
               bdb_is_like_one_of(bdb_keep(h, p.part[0]), "copy scale add triad")) {
        bdb_bad(h, "%s: expected a rate and three times", bdb_keep(h, p.part[0]));
    } else if (h->line == h->open_line && r->rows < 4 && !bdb_is_rule(line, '-', 1)) {
        bdb_cut_off(h, "the table of results");
    } else {
        return false;
    }
    r->rows++;
    return true;
}

static bool read_text(bdb_harvest *h, bdb_reader_input *in)
{
    bool is_ours = false;
    const char *line;
    run r = { 0 };
    bdb_parts p;

    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        if (r.unit && (read_row(h, line, &r) || (!r.rows && bdb_is_rule(line, '-', 3))))
            continue;
        r.unit = NULL;
        if (bdb_match(line, "STREAM version%s", NULL)) {
            r = (run){ 0 };
        } else if (bdb_match(line, "Function %sRate%_(%w) %s time%s", &p) ||
                   bdb_match(line, "Function %sRate %w %s time%s", &p)) {
            bdb_next_run(h);
            r.unit = bdb_keep(h, p.part[1]);
            r.rows = 0;
            r.first_find = h->count;
            is_ours = true;
        } else if (r.rows && bdb_match(line, "Failed Validation%s", NULL)) {
            bdb_retract(h, r.first_find);
            begin(h, &r, NULL);
            bdb_case_failed(h, line + strspn(line, " "));
            r.rows = 0;
        } else {
            read_setting(h, line, &r);
        }
    }
    if (r.unit && r.rows < 4)
        bdb_remark(h, "the table has %zu of STREAM's four rows; was it cut short?", r.rows);
    return is_ours;
}

const bdb_harness bdb_harness_stream = {
    .name = "stream",
    .summary = "what STREAM prints, from its line 'Function  Best Rate MB/s' on",
    .read_text = read_text,
};
