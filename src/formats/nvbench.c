/* NVBench's --json. Before version 1 of that layout, states and summaries were objects keyed by
 * their names, and summaries had no tags. */
#include "formats/harness.h"

static const struct {
    const char *tag, *old_name;
    bdb_metric metric;
} summaries[] = {
    { "nv/cold/time/gpu/mean", "Average GPU Time (Cold)", { "gpu_time", "s", "lower" } },
    { "nv/cold/time/cpu/mean", "Average CPU Time (Cold)", { "cpu_time", "s", "lower" } },
    { "nv/batch/time/gpu/mean", "Average GPU Time (Batch)", { "batch_gpu_time", "s", "lower" } },
    { "nv/cpu_only/time/cpu/mean", NULL, { "cpu_time", "s", "lower" } },
    { "nv/cold/bw/item_rate", "Element Throughput", { "items_per_second", "items/s", "higher" } },
    { "nv/cpu_only/bw/item_rate", NULL, { "items_per_second", "items/s", "higher" } },
    { "nv/cold/bw/global/bytes_per_second",
      "Average Global Memory Throughput",
      { "bytes_per_second", "B/s", "higher" } },
    { "nv/cpu_only/bw/global/bytes_per_second", NULL, { "bytes_per_second", "B/s", "higher" } },
};

/* What a user's own summary is, by its hint. */
static const struct {
    const char *hint, *unit;
} hints[] = {
    { "duration", "s" }, { "byte_rate", "B/s" }, { "item_rate", "items/s" }, { "bytes", "B" }
};

static const cJSON *value_of(const cJSON *summary)
{
    const cJSON *datum;

    cJSON_ArrayForEach(datum, bdb_at(summary, "data"))
        if (bdb_same(bdb_json_string(datum, "name"), "value"))
            return bdb_at(datum, "value");
    return bdb_at(bdb_at(summary, "values") ? bdb_at(summary, "values") : summary, "value.value");
}

static void read_summary(bdb_harvest *h, const cJSON *summary)
{
    const char *tag = summary->string ? summary->string : bdb_json_string(summary, "tag");
    const cJSON *value = value_of(summary);
    const char *unit = NULL;

    bdb_go_to(h, summary);
    for (size_t i = 0; tag && i < BDB_COUNT(summaries); i++) {
        if (bdb_same(tag, summaries[i].tag) || (*tag && bdb_same(tag, summaries[i].old_name))) {
            bdb_summarised(h, BDB_AS_MEAN);
            bdb_add_json(h, summaries[i].metric, value, tag);
            return;
        }
    }
    if (!tag || summary->string || bdb_starts_with(tag, "nv/") || bdb_at(summary, "hide") ||
        !bdb_is_numeric(value))
        return;
    for (size_t i = 0; i < BDB_COUNT(hints); i++)
        unit = bdb_same(bdb_json_string(summary, "hint"), hints[i].hint) ? hints[i].unit : unit;
    bdb_summarised(h, BDB_AS_MEASURED);
    bdb_add_json(h, BDB_INFERRED(bdb_arena_dup(&h->arena, tag), unit), value, tag);
}

static void read_state(bdb_harvest *h, const cJSON *state, const bdb_map *gpus)
{
    const char *device = bdb_text_at(h, state, "device"),
               *why = bdb_text_at(h, state, "skip_reason");
    const bdb_entry *gpu = bdb_map_find(gpus, bdb_str_of(device));
    const cJSON *item;

    bdb_go_to(h, state);
    h->origin.gpu = gpu ? gpu->pointer : NULL;
    bdb_setting(h, "device", device);
    cJSON_ArrayForEach(item, bdb_at(state, "axis_values"))
        bdb_setting(h, item->string ? bdb_key_of(h, item) : bdb_text_at(h, item, "name"),
                    bdb_text_at(h, item, "value"));
    if (why && bdb_starts_with(why, "Unexpected error"))
        bdb_case_failed(h, why);
    else if (bdb_is_true_at(state, "is_skipped"))
        bdb_case_skipped(h, why);
    else if (!bdb_at(state, "summaries"))
        bdb_case_failed(h, "it has no measurements");
    else
        cJSON_ArrayForEach(item, bdb_at(state, "summaries"))
            read_summary(h, item);
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const cJSON *benchmarks = bdb_at(root, "benchmarks"), *argv = bdb_at(root, "meta.argv");
    const cJSON *item, *state;
    bdb_map gpus = { 0 };

    if (!cJSON_IsArray(benchmarks) ||
        (!bdb_at(root, "meta.version.nvbench") && !bdb_at(benchmarks->child, "states")))
        return false;

    const char *program =
        bdb_program_name(h, in, argv ? cJSON_GetStringValue(argv->child) : NULL, "nvbench");
    cJSON_ArrayForEach(item, bdb_at(root, "devices")) {
        const char *id = bdb_text_at(h, item, "id");
        bdb_entry *entry = id ? bdb_map_put(&gpus, &h->arena, bdb_str_of(id)) : NULL;

        if (entry)
            entry->pointer = (void *)bdb_text_at(h, item, "name");
    }
    uint64_t mark = 0;
    cJSON_ArrayForEach(item, benchmarks) {
        const char *name = bdb_name_at(h, item, "name");

        if (!name)
            continue;
        name = bdb_distinct(h, NULL, name, mark++);
        cJSON_ArrayForEach(state, bdb_at(item, "states")) {
            bdb_begin(h, program, name);
            read_state(h, state, &gpus);
        }
    }
    return true;
}

const bdb_harness bdb_harness_nvbench = {
    .name = "nvbench",
    .summary = "the file that NVBench writes with --json",
    .read_json = read_json,
    .telltales = "\"nvbench\"|\"sm_version\"",
};
