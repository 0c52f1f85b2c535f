/* runners/llm_serve/metrics.h: what a run's completions add up to, as vLLM's serving benchmark
 * defines it. Failed requests are counted, and left out of all else. */
#ifndef BDB_RUNNERS_LLM_SERVE_METRICS_H
#define BDB_RUNNERS_LLM_SERVE_METRICS_H
#include "base/arena.h"
#include "runners/llm_serve/reply.h"

typedef enum { BDB_TTFT, BDB_TPOT, BDB_ITL, BDB_END_TO_END, BDB_LATENCIES } bdb_latency;

typedef struct {
    size_t succeeded, failed;
    const char *first_problem;
    double input, output, cached, events;
    bool counted_events; /* some reply gave no count of its tokens */

    struct {
        double *ms;
        size_t count;
    } latencies[BDB_LATENCIES];
} bdb_serving;

/* `input` is the length of each prompt. */
bdb_serving bdb_serving_of(const bdb_completion *completions, size_t count, size_t input,
                           bdb_arena *arena);

#endif
