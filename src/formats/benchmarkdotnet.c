/* BenchmarkDotNet: its JSON exports, and its summary as CSV, as Markdown or in its log. */
#include "formats/harness.h"

#define SUITE "benchmarkdotnet"
#define MADE_UP_ID 10 /* the length of "Job-ABCDEF" */

/* Newer versions end the name with the clock rate of the moment. */
static const char *processor(bdb_harvest *h, const char *name)
{
    bdb_parts p;

    if (!name || bdb_same(name, "Unknown processor"))
        return NULL;
    return bdb_match(name, "%s %nGHz", &p) && !strstr(name, " CPU ") ? bdb_keep(h, p.part[0])
                                                                     : name;
}

/* A job that has no name gets letters that change when it does, and in old versions on each run. */
static bool is_made_up(const char *job)
{
    return bdb_starts_with(job, "Job-") &&
           strspn(job + 4, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == MADE_UP_ID - 4;
}

/* DisplayInfo is "Type.Method: Job(Runtime=...) [Size=10]". */
static const char *job_of(bdb_harvest *h, const cJSON *item)
{
    const char *info = bdb_json_string(item, "DisplayInfo"),
               *title = bdb_json_string(item, "MethodTitle");
    const char *after = info && title ? strstr(info, title) : NULL;
    const char *job = info ? strstr(after ? after + strlen(title) : info, ": ") : NULL;

    if (!job)
        return NULL;
    job += strlen(": ");
    job += is_made_up(job) ? MADE_UP_ID : 0;

    const char *end = bdb_json_string(item, "Parameters") ? strstr(job, " [") : NULL;
    job = bdb_keep(h, (bdb_str){ job, end ? (size_t)(end - job) : strlen(job) });
    return bdb_same(job, "DefaultJob") ? NULL : job;
}

/* FullName is "Namespace.Type.Method(Size: 10)", and alone has the arguments in full. */
static bool begin(bdb_harvest *h, const cJSON *item)
{
    const char *method = bdb_text_at(h, item, "Method"), *full = bdb_text_at(h, item, "FullName");
    const char *space = bdb_text_at(h, item, "Namespace"), *type = bdb_text_at(h, item, "Type");
    const char *dot = full ? memrchr(full, '.', strcspn(full, "(")) : NULL;

    bdb_go_to(h, item);
    if (dot) {
        bdb_begin(h, bdb_keep(h, (bdb_str){ full, (size_t)(dot - full) }), dot + 1);
    } else if (method || (method = bdb_name_at(h, item, "FullName"))) {
        bdb_begin(h,
                  !type   ? SUITE
                  : space ? bdb_arena_printf(&h->arena, "%s.%s", space, type)
                          : type,
                  method);
        bdb_setting(h, "parameters", bdb_text_at(h, item, "Parameters"));
    } else {
        return false;
    }
    bdb_setting(h, "job", job_of(h, item));
    bdb_set_apart(h);
    return true;
}

/* What diagnosers add. Collections come and go with the size of the heap, so they do not gate. */
static void read_metrics(bdb_harvest *h, const cJSON *item)
{
    const cJSON *metric;

    cJSON_ArrayForEach(metric, bdb_at(item, "Metrics")) {
        const char *id = bdb_text_at(h, metric, "Descriptor.Id"),
                   *unit = bdb_text_at(h, metric, "Descriptor.Unit");

        if (id && !bdb_same(id, "Allocated Memory") && bdb_number_at(metric, "Value") >= 0)
            bdb_add_at(h, (bdb_metric){ id, unit, bdb_same(unit, "B") ? "lower" : "none" }, metric,
                       "Value");
    }
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const cJSON *all = bdb_at(root, "Benchmarks"), *host = bdb_at(root, "HostEnvironmentInfo"),
                *item;

    (void)in;
    if (!cJSON_IsArray(all) || (!host && !bdb_at(all->child, "Statistics")))
        return false;
    h->origin.cpu =
        processor(h, bdb_text_at(h, host,
                                 bdb_at(host, "ProcessorName.Value") ? "ProcessorName.Value"
                                                                     : "ProcessorName"));
    h->origin.cpu_count =
        bdb_count_at(host, bdb_at(host, "ProcessorCount") ? "ProcessorCount" : "LogicalCoreCount");

    const char *title = bdb_json_string(root, "Title");
    size_t stamp = strlen("20250131-235900");
    if (title && strlen(title) > stamp && title[strlen(title) - stamp - 1] == '-')
        h->origin.time = bdb_moment(title + strlen(title) - stamp, true);
    cJSON_ArrayForEach(item, all) {
        if (!begin(h, item))
            continue;
        if (!bdb_at(item, "Statistics")) {
            bdb_case_failed(h, "it has no statistics");
            continue;
        }
        bdb_add_central(h, BDB_LOWER("time", "ns"), item,
                        bdb_if_complete(item, "Statistics.OriginalValues", "Statistics.N"),
                        "Statistics.Median", "Statistics.Mean");
        bdb_add_at(h, BDB_LOWER("memory", "B"), item, "Memory.BytesAllocatedPerOperation");
        read_metrics(h, item);
    }
    return true;
}

/* Less Markdown's bold, and the quotes around a name with spaces. */
static const char *plain_cell(bdb_harvest *h, const cJSON *cell)
{
    static const char *const wrappers[] = { "**%s**", "'%s'", "&#39;%s&#39;" };
    const char *text = bdb_json_text(cell, &h->arena);
    bdb_parts p;

    for (size_t i = 0; i < BDB_COUNT(wrappers); i++)
        text = bdb_match(text, wrappers[i], &p) ? bdb_keep(h, p.part[0]) : text;
    return text;
}

/* Numbers have a full stop, unless the user set a culture whose mark some cell shows. */
static char decimal_mark(bdb_harvest *h, const cJSON *mean)
{
    const char *unit;
    double value;

    for (const cJSON *cell = mean; cell; cell = cell->next)
        if (!bdb_amount_read(plain_cell(h, cell), '.', &value, &unit) &&
            bdb_amount_read(plain_cell(h, cell), ',', &value, &unit))
            return ',';
    return '.';
}

static void read_allocated(bdb_harvest *h, const char *text, char point)
{
    const char *unit;
    double value;

    if (bdb_same(text, "-"))
        bdb_add(h, BDB_LOWER("memory", "B"), 0);
    else if (bdb_amount_read(text, point, &value, &unit) && bdb_is_one_of(unit, "B KB MB GB"))
        bdb_add(h, BDB_LOWER("memory", "B"),
                value * (*unit == 'K'   ? 0x1p10
                         : *unit == 'M' ? 0x1p20
                         : *unit == 'G' ? 0x1p30
                                        : 1));
}

/* The columns before Mean are the case. The CSV lists every property of its job there, too. */
static void note_settings(bdb_harvest *h, const cJSON *row, const cJSON *mean)
{
    bool is_default = bdb_is_like(bdb_text_at(h, row, "Job"), "DefaultJob"), in_properties = false;

    for (const cJSON *cell = row->child; cell != mean; cell = cell->next) {
        const char *value = plain_cell(h, cell);

        in_properties |= bdb_is_like(cell->string, "AnalyzeLaunchVariance");
        if (!bdb_is_like_one_of(cell->string,
                                "method type namespace error stddev median ratio allocated") &&
            !is_made_up(value) && !bdb_is_like_one_of(value, "? default defaultjob") &&
            (!in_properties ||
             (!is_default &&
              bdb_is_like_one_of(cell->string, "runtime platform jit server toolchain"))))
            bdb_setting(h, cell->string, value);
        in_properties &= !bdb_is_like(cell->string, "WarmupCount");
    }
}

static bool read_row(bdb_harvest *h, const cJSON *row, const char *type)
{
    const cJSON *mean = bdb_at(row, "Mean");
    const char *text = plain_cell(h, mean), *unit = "";
    char point = decimal_mark(h, mean);
    double value = 0;

    if (!bdb_same(text, "NA") &&
        !(bdb_amount_read(text, point, &value, &unit) && bdb_is_time_unit(unit)))
        return false;
    bdb_begin(h, bdb_at(row, "Type") ? plain_cell(h, bdb_at(row, "Type")) : type,
              plain_cell(h, bdb_at(row, "Method")));
    note_settings(h, row, mean);
    bdb_set_apart(h);
    if (!*unit) {
        bdb_case_failed(h, "it has no statistics");
        return false;
    }
    read_allocated(h, plain_cell(h, bdb_at(row, "Allocated")), point);
    bdb_summarised(h, BDB_AS_MEAN);
    bdb_add(h, BDB_LOWER("time", unit), value);
    return true;
}

static bool read_text(bdb_harvest *h, bdb_reader_input *in)
{
    const char *line, *type = SUITE;
    bdb_heading heading = { 0 };
    bool is_ours = false;
    bdb_parts p;

    if (bdb_match(bdb_file_stem(h, in), "%s-report%s", &p))
        type = bdb_keep(h, p.part[0]);

    bool is_report = !bdb_same(type, SUITE);
    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        cJSON *row;

        if (bdb_match(line, "// Benchmark: %s.%w: %s", &p)) {
            type = bdb_keep(h, p.part[0]);
        } else if (bdb_match(line, "%s, %d CPU, %d logical %s", &p)) {
            h->origin.cpu = processor(h, bdb_keep(h, p.part[0]));
            bdb_parse_u64(p.part[2], &h->origin.cpu_count);
        } else if (bdb_heading_read(h, line, "method mean", &heading)) {
            /* Without these it is more likely a table of the user's own. */
            if (!is_report && !strcasestr(line, "StdDev") && heading.separator != '|')
                heading.separator = '\0';
            bdb_next_run(h);
        } else if ((row = bdb_heading_row(h, &heading, &in->log.lines[i]))) {
            is_ours |= read_row(h, row, type);
            cJSON_Delete(row);
        }
    }
    return is_ours || (is_report && heading.separator);
}

const bdb_harness bdb_harness_benchmarkdotnet = {
    .name = "benchmarkdotnet",
    .summary = "BenchmarkDotNet's JSON export, or its summary table as CSV, Markdown or in its log",
    .read_json = read_json,
    .read_text = read_text,
    .telltales = "\"HostEnvironmentInfo\"",
};
