/* vLLM's serving, latency and throughput benchmarks. Each writes one flat object, in which settings
 * and results stand side by side. */
#include "formats/harness.h"

#include "schema/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *key;
    bdb_metric metric;
} results[] = {
    { "request_throughput", { "request_throughput", "requests/s", "higher" } },
    { "request_goodput", { "request_goodput", "requests/s", "higher" } },
    { "request_goodput:", { "request_goodput", "requests/s", "higher" } },
    { "input_throughput", { "input_throughput", "tokens/s", "higher" } },
    { "output_throughput", { "output_throughput", "tokens/s", "higher" } },
    { "total_token_throughput", { "total_token_throughput", "tokens/s", "higher" } },
    { "max_output_tokens_per_s", { "max_output_tokens_per_s", "tokens/s", "none" } },
    { "duration", { "duration", "s", "lower" } },
};

static const char numeric_settings[] =
    "num_prompts request_rate burstiness max_concurrency best_of use_beam_search ramp_up_start_rps "
    "ramp_up_end_rps tp tensor_parallel_size input_len output_len random_input_len "
    "random_output_len";

/* The latency and throughput files name no model. vLLM's own suite tells them apart by their names,
 * such as latency_llama8B_tp1.json; a name that ends in a date or a commit tells nothing. */
static const char *suite_of(bdb_harvest *h, bdb_reader_input *in, const char *prefix)
{
    const char *stem = bdb_file_stem(h, in);

    in->names_program = true;
    if (!bdb_starts_with(stem, prefix))
        return "vllm";

    const char *rest = stem + strlen(prefix);
    return rest[strspn(rest, "0123456789abcdef_-T")] ? stem : "vllm";
}

/* Whatever else is text came from --metadata, which may say what was run, or which build of it. */
static bool is_setting(const cJSON *item)
{
    bdb_words words;

    if (bdb_is_one_of(item->string, numeric_settings))
        return true;
    bdb_words_split(item->string, &words);
    return cJSON_IsString(item) && !bdb_ends_with(item->string, "_ms") &&
           !strstr(item->string, "throughput") &&
           !bdb_is_one_of(item->string, "model_id tokenizer_id endpoint_type backend") &&
           !bdb_is_one_of(item->valuestring, "NaN Infinity -Infinity") &&
           !bdb_words_have(&words,
                           "date time timestamp version commit sha hash branch image build");
}

/* The file does not give the length of the prompts, which is what a sweep most often varies. */
static void note_input_length(bdb_harvest *h, const cJSON *root)
{
    double mean = bdb_number_at(root, "total_input_tokens") / bdb_number_at(root, "completed");
    char rounded[32];

    if (!isfinite(mean) || mean < 1)
        return;
    snprintf(rounded, sizeof rounded, "%.1e", mean);
    bdb_setting(h, "input_tokens",
                bdb_arena_printf(&h->arena, "~%s", bdb_number_text(strtod(rounded, NULL)).text));
}

static void read_serving(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const char *backend =
        bdb_text_at(h, root, bdb_at(root, "backend") ? "backend" : "endpoint_type");
    const char *model = bdb_text_at(h, root, "model_id");
    double completed = bdb_number_at(root, "completed"), sent = bdb_number_at(root, "num_prompts");
    const cJSON *item;

    h->origin.time = bdb_moment(bdb_json_string(root, "date"), true);
    bdb_begin(h, suite_of(h, in, "serving_"), model ? model : "serving");
    bdb_setting(h, "backend", backend);
    cJSON_ArrayForEach(item, root)
        if (is_setting(item))
            bdb_setting(h, bdb_key_of(h, item),
                        bdb_same(cJSON_GetStringValue(item), "Infinity")
                            ? "inf"
                            : bdb_json_text(item, &h->arena));
    if (completed == 0) {
        bdb_case_failed(h, "no request was completed");
        return;
    }
    note_input_length(h, root);
    for (size_t i = 0; i < BDB_COUNT(results); i++)
        bdb_add_at(h, results[i].metric, root, results[i].key);
    if (!bdb_add_at(h, BDB_LOWER("failed_requests", "count"), root, "failed") && sent >= completed)
        bdb_add(h, BDB_LOWER("failed_requests", "count"), sent - completed);
    cJSON_ArrayForEach(item, root) {
        const char *key = item->string;

        /* With one token to an answer there is no time between tokens, and vLLM writes 0. */
        if (!bdb_ends_with(key, "_ms") || cJSON_IsArray(item) || cJSON_IsNull(item) ||
            is_setting(item) ||
            (bdb_json_double(item) == 0 && (strstr(key, "tpot") || strstr(key, "itl"))))
            continue;
        bdb_add_json(h,
                     (bdb_metric){ bdb_key_of(h, item), "ms",
                                   bdb_starts_with(key, "std_") ? "none" : "lower" },
                     item, key);
    }
}

static void read_latency(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    const cJSON *item;

    bdb_begin(h, suite_of(h, in, "latency_"), "latency");
    bdb_add_central(h, BDB_LOWER("latency", "s"), root, "latencies", "percentiles.50",
                    "avg_latency");
    bdb_add_at(h, BDB_LOWER("avg_latency", "s"), root, "avg_latency");
    cJSON_ArrayForEach(item, bdb_at(root, "percentiles"))
        if (item->string && bdb_is_one_of(item->string, "90 99"))
            bdb_add_json(h,
                         BDB_LOWER(bdb_arena_printf(&h->arena, "p%s_latency", item->string), "s"),
                         item, "percentiles");
}

static void read_throughput(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    bdb_begin(h, suite_of(h, in, "throughput_"), "throughput");
    bdb_setting(h, "num_requests", bdb_text_at(h, root, "num_requests"));
    bdb_need_at(h, BDB_HIGHER("requests_per_second", "requests/s"), root, "requests_per_second");
    bdb_need_at(h, BDB_HIGHER("tokens_per_second", "tokens/s"), root, "tokens_per_second");
    bdb_add_at(h, BDB_HIGHER("output_tokens_per_second", "tokens/s"), root,
               "output_tokens_per_second");
    bdb_need_at(h, BDB_LOWER("elapsed_time", "s"), root, "elapsed_time");
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    if (bdb_at(root, "completed") && bdb_at(root, "request_throughput"))
        read_serving(h, root, in);
    else if (bdb_at(root, "avg_latency") &&
             (bdb_at(root, "latencies") || bdb_at(root, "percentiles")))
        read_latency(h, root, in);
    else if (bdb_at(root, "num_requests") && bdb_at(root, "total_num_tokens"))
        read_throughput(h, root, in);
    else
        return false;
    return true;
}

const bdb_harness bdb_harness_vllm = {
    .name = "vllm",
    .aliases = "vllm-serving vllm-latency vllm-throughput",
    .summary =
        "the JSON of 'vllm bench serve --save-result', or of latency or throughput --output-json",
    .read_json = read_json,
    .telltales = "\"tokenizer_id\"|\"avg_latency\"|\"total_num_tokens\"",
};
