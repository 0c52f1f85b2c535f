/* runners/axes/add.h: the kernel of the examples. */
#ifndef BDB_RUNNERS_AXES_ADD_H
#define BDB_RUNNERS_AXES_ADD_H
#include "runners/gpu/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* c = a + b in fp32 or fp64, with a thread for each element. */
typedef struct {
    bdb_dtype dtype;
    unsigned block;
    size_t count;
    void *a, *b, *c;
} bdb_addition;

void bdb_addition_launch(struct CUstream_st *stream, void *addition);

#ifdef __cplusplus
}
#endif
#endif
