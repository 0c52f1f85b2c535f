/* hyperfine: --export-json, --export-csv, and what it prints. */
#include "formats/harness.h"

#include <math.h>

#define SUITE "hyperfine"

/* With --ignore-failure, a run that failed has a time too, which says nothing. False if all did. */
static bool read_times(bdb_harvest *h, const cJSON *item)
{
    const cJSON *times = bdb_at(item, "times"), *codes = bdb_at(item, "exit_codes"), *code;
    const cJSON *time = bdb_first_in(times);
    size_t runs = 0, failed = 0;

    cJSON_ArrayForEach(code, codes) {
        runs++;
        failed += bdb_json_double(code) != 0;
    }
    if (!failed) {
        bdb_add_central(h, BDB_LOWER("time", "s"), item, "times", "median", "mean");
        return true;
    }
    if (failed == runs || !time) {
        code = codes->child;
        bdb_case_failed(h,
                        isnan(bdb_json_double(code))
                            ? "a signal ended it"
                            : bdb_arena_printf(&h->arena, "exit status %g", bdb_json_double(code)));
        return false;
    }
    bdb_remark(h, "%.200s: %zu of its %zu runs failed, and are left out", h->model, failed, runs);
    for (code = codes->child; code && time; code = code->next, time = time->next)
        if (bdb_json_double(code) == 0)
            bdb_add_json(h, BDB_LOWER("time", "s"), time, "times");
    return true;
}

static void read_result(bdb_harvest *h, const cJSON *item)
{
    const char *command = bdb_name_at(h, item, "command");
    const cJSON *member;

    if (!command)
        return;
    bdb_begin(h, SUITE, command);
    bdb_settings_from(h, bdb_at(item, "parameters"));
    bdb_setting(h, "parameter", bdb_text_at(h, item, "parameter"));
    cJSON_ArrayForEach(member, item)
        if (member->string && bdb_match(member->string, "parameter_%s", NULL))
            bdb_setting(h, bdb_key_of(h, member) + strlen("parameter_"),
                        bdb_json_text(member, &h->arena));
    bdb_set_apart(h);
    if (!read_times(h, item))
        return;
    /* The kernel's split of the time is coarse, and the peak is that of any command so far. */
    bdb_add_at(h, BDB_UNGATED("peak_memory", "B"), item, "memory_usage_byte");
    bdb_summarised(h, BDB_AS_MEAN);
    bdb_add_at(h, BDB_UNGATED("user_time", "s"), item, "user");
    bdb_add_at(h, BDB_UNGATED("system_time", "s"), item, "system");
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const cJSON *results = bdb_at(root, "results"), *item;
    bool is_ours = false;

    (void)in;
    cJSON_ArrayForEach(item, results)
        is_ours |= bdb_at(item, "command") && (bdb_at(item, "mean") || bdb_at(item, "times"));
    if (!is_ours)
        return false;
    cJSON_ArrayForEach(item, results)
        read_result(h, item);
    return true;
}

static bool read_text(bdb_harvest *h, bdb_reader_input *in)
{
    bool is_ours = false, is_begun = false, has_time = false;
    size_t before = 0;
    const char *line;
    bdb_parts p;

    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        if (bdb_match(line, "Benchmark %d: %s", &p) || bdb_match(line, "Benchmark #%d: %s", &p)) {
            if (bdb_str_equal(p.part[0], BDB_STR("1")))
                bdb_next_run(h);
            bdb_begin(h, SUITE, p.part[1].ptr);
            bdb_set_apart(h);
            before = h->count;
            is_begun = true;
            has_time = false;
        } else if (is_begun && !has_time && bdb_match(line, "Time (%s): %s", &p)) {
            is_ours = has_time = true;
            bdb_summarised(h, BDB_AS_MEAN);
            if (!bdb_match(p.part[1].ptr, "%n %w %s[User: %n %w, System: %n %w]", &p)) {
                bdb_bad(h, "%.200s: expected its time, and then its user and system time",
                        h->model);
                continue;
            }
            bdb_add_printed(h, BDB_LOWER("time", bdb_keep(h, p.part[1])), p.part[0]);
            bdb_add_printed(h, BDB_UNGATED("user_time", bdb_keep(h, p.part[4])), p.part[3]);
            bdb_add_printed(h, BDB_UNGATED("system_time", bdb_keep(h, p.part[6])), p.part[5]);
        } else if (is_begun && (bdb_match(line, "Warning: Ignoring non-zero exit code%s", NULL) ||
                                bdb_match(line, "Error: Command terminated %s", NULL))) {
            bdb_retract(h, before);
            bdb_case_failed(h, "its exit status was not 0");
            is_ours = true;
            is_begun = false;
        }
    }
    return bdb_each_row(h, &in->log, "command mean stddev user system", read_result) || is_ours;
}

const bdb_harness bdb_harness_hyperfine = {
    .name = "hyperfine",
    .summary = "what hyperfine writes with --export-json or --export-csv, or prints",
    .read_json = read_json,
    .read_text = read_text,
    .telltales = "\"exit_codes\"|\"stddev\"",
};
