#include "runners/llm/lengths.h"

#define MOST_TOKENS (1 << 20)

static size_t tokens_in(bdb_str text)
{
    uint64_t count;

    return bdb_size_parse(text, &count) && count <= MOST_TOKENS ? count : 0;
}

void bdb_lengths_parse(const char *text, size_t *input, size_t *output)
{
    size_t slash = strcspn(text, "/");

    *input = tokens_in((bdb_str){ text, slash });
    *output = text[slash] ? tokens_in(bdb_str_of(text + slash + 1)) : 0;
}

bool bdb_lengths_check(const char *text, bdb_error *err)
{
    size_t input, output;

    bdb_lengths_parse(text, &input, &output);
    return (input && output) ||
           bdb_fail(err, BDB_USAGE, "expected INPUT/OUTPUT, each from 1 to 1M, found '%s'", text);
}

bdb_strings bdb_lengths_list(bdb_harness *harness)
{
    return bdb_harness_list(harness, "tokens", harness->quick ? "128/16" : "128/128");
}
