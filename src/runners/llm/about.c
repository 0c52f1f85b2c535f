/* What llm is: its models and its settings. */
#include "runners/llm/shape.h"
#include "runners/suite.h"

#define MOST_TOKENS (1 << 20)

/* The weights of `tiny` are larger, so that its attention is as uneven as the others'. */
static const bdb_llm_shape shapes[] = {
    { "Llama-3-8B", 32, 32, 8, 14336, 128256, 5e5F, 0.02F },
    { "Mistral-7B", 32, 32, 8, 14336, 32000, 1e4F, 0.02F },
    { "Llama-2-7B", 32, 32, 32, 11008, 32000, 1e4F, 0.02F },
    { "Llama-3-70B", 80, 64, 8, 28672, 128256, 5e5F, 0.02F },
    { "tiny", 2, 4, 2, 256, 320, 1e4F, 0.05F },
};

bdb_llm_shape bdb_llm_shape_named(const char *name)
{
    size_t i = 0;

    while (i + 1 < BDB_COUNT(shapes) && !bdb_same(shapes[i].name, name))
        i++;
    return shapes[i];
}

static size_t layer_weights(const bdb_llm_shape *s)
{
    return bdb_llm_width(s) * (bdb_llm_projected(s) + bdb_llm_width(s) + 3 * s->hidden);
}

size_t bdb_llm_parameters(const bdb_llm_shape *shape)
{
    return shape->layers * layer_weights(shape) +
           bdb_llm_width(shape) * (2 * shape->vocabulary + 2 * shape->layers + 1);
}

double bdb_llm_prefill_operations(const bdb_llm_shape *shape, size_t batch, size_t input)
{
    double width = (double)bdb_llm_width(shape), tokens = (double)input;

    return 2 * (double)batch *
           ((double)shape->layers * tokens * ((double)layer_weights(shape) + tokens * width) +
            (double)shape->vocabulary * width);
}

double bdb_llm_step_bytes(const bdb_llm_shape *shape, size_t batch, double context)
{
    return 2 * (double)(shape->layers * layer_weights(shape) +
                        shape->vocabulary * bdb_llm_width(shape)) +
           4 * BDB_HEAD_SIZE * context * (double)(batch * shape->layers * shape->cache_heads);
}

bool bdb_lengths_parse(const char *text, size_t *input, size_t *output, bdb_error *err)
{
    const char *slash = strchr(text, '/');
    uint64_t in = 0, out = 0;
    bool ok = slash && bdb_size_parse((bdb_str){ text, (size_t)(slash - text) }, &in) &&
              bdb_size_parse(bdb_str_of(slash + 1), &out) && in && out && in <= MOST_TOKENS &&
              out <= MOST_TOKENS;

    *input = in;
    *output = out;
    return ok ||
           bdb_fail(err, BDB_USAGE, "expected INPUT/OUTPUT, each from 1 to 1M, found '%s'", text);
}

bool bdb_lengths_check(const char *text, bdb_error *err)
{
    size_t input, output;

    return bdb_lengths_parse(text, &input, &output, err);
}

static const bdb_setting settings[] = {
    { "models", "whose shape to run (default: Llama-3-8B)", .choices = BDB_LLM_MODELS,
      .several = true },
    { "layers", "in place of the model's own number", .least = 1, .most = 1024 },
    { "batches", "to run (default: 1,32,64; quick: 1,64)", .least = 1, .most = 4096,
      .several = true },
    BDB_LENGTHS_SETTING,
    { "runs", "to time, after one that is not (default: 3; quick: 1)", .least = 1, .most = 1000 },
    BDB_DEVICES_SETTING,
    { 0 },
};

const bdb_suite bdb_suite_llm = {
    .name = "llm",
    .summary = "prefill and decoding of a model with random weights; with --url, llm-serve",
    .settings = settings,
    .time_limit = 86400,
};
