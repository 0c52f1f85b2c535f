/* nvbandwidth, as text or with -j. A test gives a matrix of pairs of devices, and its sum. */
#include "formats/harness.h"

#define SUITE "nvbandwidth"

typedef struct {
    const char *row, *column, *value;
} cell;

typedef struct {
    const char *unit; /* NULL if no matrix is open */
    cell *cells;
    size_t count;
} matrix;

/* Other matrices, such as that of utilisation, are not results. */
static const char *unit_of(const char *description)
{
    return bdb_match(description, "%s(GB/s)%_", NULL) ? "GB/s"
           : bdb_match(description, "%s(ns)%_", NULL) ? "ns"
                                                      : NULL;
}

static bdb_metric metric_of(const matrix *m, bool is_sum)
{
    return bdb_same(m->unit, "ns") ? BDB_LOWER(is_sum ? "latency_sum" : "latency", m->unit)
                                   : BDB_HIGHER(is_sum ? "bandwidth_sum" : "bandwidth", m->unit);
}

static void add_cell(bdb_harvest *h, matrix *m, cell next)
{
    cell *slot = bdb_is_like(next.value, "N/A") ? NULL : BDB_PUSH(&h->arena, m->cells, m->count);

    if (slot)
        *slot = next;
}

/* One slow link would be lost in a sum of many, so each pair is a series too. */
static void add_matrix(bdb_harvest *h, const char *test, matrix *m, const char *sum)
{
    double value;

    bdb_next_run(h);
    bdb_begin(h, SUITE, test);
    if (sum)
        bdb_add_printed(h, metric_of(m, true), bdb_str_of(sum));
    for (size_t i = 0; (m->count > 1 || !sum) && i < m->count; i++) {
        bdb_begin(h, SUITE, test);
        bdb_setting(
            h, "cell",
            bdb_arena_printf(&h->arena, "%.40s,%.40s", m->cells[i].row, m->cells[i].column));
        /* Early versions print 0.00 for a device paired with itself. */
        if (bdb_printed(h, bdb_str_of(m->cells[i].value), &value) &&
            (value != 0 || !bdb_same(m->cells[i].row, m->cells[i].column)))
            bdb_add(h, metric_of(m, false), value);
    }
    *m = (matrix){ 0 };
}

/* "NVIDIA H100 (00000000:19:00)", or the same and ": (host)". */
static void add_device(bdb_harvest *h, bdb_str text)
{
    const char *whole = bdb_keep(h, text);
    bdb_parts p;

    if (h->origin.gpu_count++)
        return;
    h->origin.gpu = bdb_match(whole, "%s (%d:%s", &p) ? bdb_keep(h, p.part[0]) : whole;
    if (!h->origin.host && bdb_match(whole, "%s: (%s)", &p))
        h->origin.host = bdb_keep(h, p.part[1]);
}

static size_t read_matrix(bdb_harvest *h, const bdb_log *log, size_t index, matrix *m)
{
    const char *line = bdb_line_at(h, log, ++index);
    bdb_strings columns = bdb_tokens(line ? line : "", &h->arena);

    while ((line = bdb_line_at(h, log, index + 1)) && bdb_is_digit(line[strspn(line, " ")])) {
        bdb_strings row = bdb_tokens(line, &h->arena);

        index++;
        if (row.count != columns.count + 1)
            bdb_bad(h, "a row of the matrix has %zu values for %zu columns", row.count - 1,
                    columns.count);
        for (size_t i = 0; row.count == columns.count + 1 && i < columns.count; i++)
            add_cell(h, m, (cell){ row.items[0], columns.items[i], row.items[i + 1] });
    }
    return index;
}

typedef struct {
    const char *test;
    matrix open;
    bool is_ours, has_sums;
    bool awaits_result;
} console;

/* People also keep the sums alone. Then only a test's name says what it measures. */
static bool read_sum(bdb_harvest *h, console *c, const char *line)
{
    bdb_parts p;

    if (!bdb_match(line, "SUM %w %n", &p))
        return false;

    const char *test = bdb_keep(h, p.part[0]);
    bdb_str value = p.part[1];
    if (!c->open.unit && (strstr(test, "_memcpy_") || bdb_ends_with(test, "_ce") ||
                          bdb_ends_with(test, "_sm") || bdb_same(test, "device_local_copy")))
        c->open.unit = strstr(test, "latency") ? "ns" : "GB/s";
    if (!c->open.unit)
        return false;
    c->is_ours = c->has_sums = true;
    c->awaits_result = false;
    /* It has two decimals, so a cut shows. */
    if (h->line == h->open_line && !(value.len > 3 && value.ptr[value.len - 3] == '.'))
        bdb_cut_off(h, "a test's sum");
    add_matrix(h, test, &c->open, bdb_keep(h, value));
    return true;
}

static size_t read_line(bdb_harvest *h, console *c, const bdb_log *log, size_t index)
{
    const char *line = log->lines[index].text;
    bdb_parts p;

    if (bdb_match(line, "nvbandwidth Version:%s", NULL)) {
        h->origin = (bdb_provenance){ 0 };
        *c = (console){ .is_ours = true };
    } else if (!c->test && bdb_match(line, "Device %d: %s", &p)) {
        add_device(h, p.part[1]);
    } else if (!c->test && bdb_match(line, "Process %d (%w): device %d: %s", &p)) {
        h->origin.host = h->origin.host ? h->origin.host : bdb_keep(h, p.part[1]);
        add_device(h, p.part[3]);
    } else if (bdb_match(line, "Running %w.", &p) && memchr(p.part[0].ptr, '_', p.part[0].len)) {
        bdb_begin(h, SUITE, c->test = bdb_keep(h, p.part[0]));
        c->awaits_result = true;
    } else if (strstr(line, "(column)") && (c->open.unit = unit_of(line))) {
        c->is_ours = true;
        c->awaits_result = false;
        return read_matrix(h, log, index, &c->open);
    } else if (c->awaits_result &&
               (strcasestr(line, "error") || bdb_match(line, "ASSERT%s", NULL))) {
        bdb_case_failed(h, line);
        c->awaits_result = false;
    } else if (bdb_match(line, "Waived:%s", NULL) || bdb_match(line, "Waiving%s", NULL)) {
        c->awaits_result = false;
    }
    return index;
}

static bool read_text(bdb_harvest *h, bdb_reader_input *in)
{
    const char *line;
    console c = { 0 };

    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        if (read_sum(h, &c, line))
            continue;
        if (c.open.unit && h->line == h->open_line)
            break;
        if (c.open.unit) /* the first versions print no sum */
            add_matrix(h, c.test, &c.open, NULL);
        i = read_line(h, &c, &in->log, i);
    }
    if (c.open.unit && (c.has_sums || h->open_line))
        bdb_cut_off(h, "a test's matrix");
    else if (c.open.unit)
        add_matrix(h, c.test, &c.open, NULL);
    else if (c.awaits_result)
        bdb_case_failed(h, "it has no result");
    return c.is_ours;
}

static const char *numeral(bdb_harvest *h, size_t number)
{
    return bdb_arena_printf(&h->arena, "%zu", number);
}

static void read_test(bdb_harvest *h, const cJSON *test, const char *name)
{
    const char *description = bdb_text_at(h, test, "bandwidth_description");
    const cJSON *rows = bdb_at(test, "bandwidth_matrix"), *row, *value;
    matrix m = { .unit = description ? unit_of(description) : NULL };
    size_t height = (size_t)cJSON_GetArraySize(rows), index = 0;

    if (!m.unit) {
        bdb_bad(h, "%.200s: bandwidth_description: expected it to end in (GB/s) or (ns)", name);
        return;
    }
    /* A test in both directions appends each one's rows and then their total, which it sums. */
    size_t first = strstr(description, "Total") && height % 3 == 0 ? height / 3 * 2 : 0;
    cJSON_ArrayForEach(row, rows) {
        size_t column = 0;

        if (index++ < first)
            continue;
        cJSON_ArrayForEach(value, row)
            add_cell(h, &m,
                     (cell){ numeral(h, index - 1 - first), numeral(h, column++),
                             bdb_json_text(value, &h->arena) });
    }
    add_matrix(h, name, &m, bdb_text_at(h, test, "sum"));
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const cJSON *all = bdb_at(root, SUITE), *item;
    bdb_parts p;

    (void)in;
    if (!bdb_at(all, "testcases") && !bdb_at(all, "git_version"))
        return false;
    h->origin.host = bdb_text_at(h, all, "Hostname");
    cJSON_ArrayForEach(item, bdb_at(all, "GPU Device list"))
        if (cJSON_IsString(item) && (bdb_match(item->valuestring, "%sdevice %d: %s", &p) ||
                                     bdb_match(item->valuestring, "%d%s: %s", &p)))
            add_device(h, p.part[2]);
    bdb_begin(h, SUITE, NULL);
    if (bdb_at(all, "error"))
        bdb_case_failed(h, bdb_text_at(h, all, "error"));
    cJSON_ArrayForEach(item, bdb_at(all, "testcases")) {
        const char *name = bdb_name_at(h, item, "name"), *status = bdb_text_at(h, item, "status");

        if (!name)
            continue;
        bdb_begin(h, SUITE, name);
        if (bdb_is_like(status, "Waived"))
            bdb_case_skipped(h, bdb_text_at(h, item, "waiver_reason"));
        else if (bdb_at(item, "error") || (status && !bdb_is_like(status, "Passed")))
            bdb_case_failed(h, bdb_at(item, "error") ? bdb_text_at(h, item, "error") : status);
        else
            read_test(h, item, name);
    }
    return true;
}

const bdb_harness bdb_harness_nvbandwidth = {
    .name = "nvbandwidth",
    .summary = "what nvbandwidth prints, with or without -j",
    .read_json = read_json,
    .read_text = read_text,
    .telltales = "\"nvbandwidth\"",
};
