/* runners/gemm/shapes.h: the products to measure. */
#ifndef BDB_RUNNERS_GEMM_SHAPES_H
#define BDB_RUNNERS_GEMM_SHAPES_H
#include "base/error.h"

#include <stddef.h>

/* "4096" or "1024x2145x1024" as m, n and k. */
bool bdb_shape_parse(const char *text, size_t shape[3], bdb_error *err);

/* "START:END:INTERVAL". The end is included, if a step lands on it. */
typedef struct {
    size_t start, end, interval, steps;
} bdb_sweep;
bool bdb_sweep_parse(const char *text, bdb_sweep *sweep, bdb_error *err);

#endif
