/* runners/nv/kernels.h: copying by the multiprocessors, in place of the copy engines. */
#ifndef BDB_RUNNERS_NV_KERNELS_H
#define BDB_RUNNERS_NV_KERNELS_H
#include "runners/gpu/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BDB_COPY_THREADS 512 /* on each multiprocessor */

/* The kernel moves multiples of this many bytes: 16 for each thread. */
static inline size_t bdb_sm_copy_grain(const bdb_cuda_device *device)
{
    return (size_t)device->multiprocessors * BDB_COPY_THREADS * 16;
}

void bdb_sm_copy(bdb_gpu *gpu, void *to, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
