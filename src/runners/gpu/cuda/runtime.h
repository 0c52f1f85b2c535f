/* runners/gpu/cuda/runtime.h: for the code that calls CUDA itself. */
#ifndef BDB_RUNNERS_GPU_CUDA_RUNTIME_H
#define BDB_RUNNERS_GPU_CUDA_RUNTIME_H
#include "runners/gpu/gpu.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In pinned memory, where the host and the device both see it change. */
typedef struct {
    volatile int held, gave_up;
    struct {
        volatile unsigned long long nanoseconds, cycles;
    } stamps[2];
} bdb_signals;

struct bdb_gpu_clockwork {
    cudaEvent_t events[2];
    bdb_signals *signals;
    bool can_hold;
};

#ifdef __cplusplus
}
#endif
#endif
