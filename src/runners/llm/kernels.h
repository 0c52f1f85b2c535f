/* runners/llm/kernels.h: what a transformer does between its matrix products. All numbers are bf16,
 * and all pointers are the device's. The norms' weights are 1, and so are left out. */
#ifndef BDB_RUNNERS_LLM_KERNELS_H
#define BDB_RUNNERS_LLM_KERNELS_H
#include "runners/gpu/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif
#include "runners/llm/shape.h"

/* The tokens that go through the model together: `span` of each sequence, from `*position` on. */
typedef struct {
    size_t batch, span;
    size_t capacity; /* tokens in each sequence and in its caches */
    int *position;
    int *tokens; /* [batch][capacity] */
} bdb_llm_pass;

void bdb_llm_scale(bdb_gpu *gpu, uint16_t *values, size_t count, float factor);

/* Each token's row of the table. */
void bdb_llm_embed(bdb_gpu *gpu, bdb_llm_pass pass, const uint16_t *table, size_t width,
                   uint16_t *x);

/* Adds `change`, unless it is NULL, to each row of x, and writes the row's norm. */
void bdb_llm_add_and_norm(bdb_gpu *gpu, uint16_t *x, const uint16_t *change, size_t rows,
                          size_t width, uint16_t *normed);

/* Splits each row into queries, keys and values, turns the first two by the position, and puts the
 * last two in the caches, which are [batch][capacity][cache_heads][head]. */
void bdb_llm_rope(bdb_gpu *gpu, bdb_llm_pass pass, bdb_llm_shape shape, const uint16_t *projected,
                  uint16_t *queries, uint16_t *keys, uint16_t *values);

/* For a span of one: attention over the caches, up to and with the position. */
void bdb_llm_attend(bdb_gpu *gpu, bdb_llm_pass pass, bdb_llm_shape shape, const uint16_t *queries,
                    const uint16_t *keys, const uint16_t *values, uint16_t *out);

/* A row of `both` is the gates and then what they gate. */
void bdb_llm_gate(bdb_gpu *gpu, const uint16_t *both, size_t rows, size_t hidden, uint16_t *out);

/* Moves the position on by `advance`, and makes the token there each sequence's likeliest. */
void bdb_llm_choose(bdb_gpu *gpu, bdb_llm_pass pass, const uint16_t *logits, size_t vocabulary,
                    int advance);

#ifdef __cplusplus
}
#endif
#endif
