/* runners/triad.h: the five STREAM kernels as arithmetic: their names, their traffic and the
 * results that they must give, on any device. */
#ifndef BDB_RUNNERS_TRIAD_H
#define BDB_RUNNERS_TRIAD_H
#include "base/error.h"

#include <stddef.h>

#define BDB_STREAM_SCALAR 0.4

/* In the order of one iteration: c = a; b = s c; c = a + b; a = b + s c; the sum of a b. */
typedef enum { BDB_COPY, BDB_MUL, BDB_ADD, BDB_TRIAD, BDB_DOT, BDB_KERNELS } bdb_kernel;

const char *bdb_kernel_name(bdb_kernel kernel);

/* Each array read or written counts once; the read that precedes an ordinary store does not. */
double bdb_kernel_bytes(bdb_kernel kernel, size_t elements);

typedef struct {
    double *a, *b, *c;
    size_t count;
} bdb_arrays;

/* Each works on the elements [from, to). The uniform start is for timing. Equal elements would
 * hide a wrong index, so the patterned start gives each its own value, and NaN to b and c. */
void bdb_arrays_fill_uniform(const bdb_arrays *arrays, size_t from, size_t to);
void bdb_arrays_fill_pattern(const bdb_arrays *arrays, size_t from, size_t to);

/* After `iterations` from the uniform start, or one from the patterned; `dot` is the last sum. */
bool bdb_arrays_check_uniform(const bdb_arrays *arrays, size_t iterations, double dot,
                              bdb_error *err);
bool bdb_arrays_check_pattern(const bdb_arrays *arrays, double dot, bdb_error *err);

#endif
