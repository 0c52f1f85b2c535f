/* runners/llm_serve/load.h: sending completions to an OpenAI-compatible server, many at a time. */
#ifndef BDB_RUNNERS_LLM_SERVE_LOAD_H
#define BDB_RUNNERS_LLM_SERVE_LOAD_H
#include "base/arena.h"
#include "runners/llm_serve/reply.h"

typedef struct {
    const char *url; /* of the completions */
    const char *model, *key;
    const char *extra; /* a JSON object of more fields, or NULL */
    size_t input, output;
    uint64_t first_id, ids; /* that a prompt's tokens are drawn from */
    size_t in_flight;
    double rate; /* arrivals a second, at random; 0 for as fast as they are answered */
    double time_limit;
    uint64_t seed;
} bdb_load;

/* Fills in `count` zeroed completions, which the caller releases. A request that fails is no error.
 */
bool bdb_load_run(const bdb_load *load, bdb_completion *completions, size_t count, bdb_error *err);

#endif
