/* runners/gpu/cuda/kernels.cuh: what kernels share. */
#ifndef BDB_RUNNERS_GPU_CUDA_KERNELS_CUH
#define BDB_RUNNERS_GPU_CUDA_KERNELS_CUH
#include "runners/gpu/cuda/runtime.h"

#include <algorithm>

constexpr unsigned BDB_BLOCK = 256;

__device__ inline size_t thread_index()
{
    return size_t{ blockIdx.x } * blockDim.x + threadIdx.x;
}

__device__ inline size_t thread_count()
{
    return size_t{ gridDim.x } * blockDim.x;
}

inline unsigned blocks_for(size_t threads, unsigned block = BDB_BLOCK)
{
    return static_cast<unsigned>(std::max<size_t>((threads + block - 1) / block, 1));
}

/* Enough to fill the device, for a kernel that strides over its elements. */
inline unsigned striding_blocks(const bdb_gpu *gpu, size_t count)
{
    return blocks_for(std::min(count, size_t{ 16 } * BDB_BLOCK *
                                          static_cast<size_t>(gpu->device->multiprocessors)));
}

template <typename... Parameters, typename... Arguments>
void launch(bdb_gpu *gpu, const char *name, void (*kernel)(Parameters...), dim3 grid,
            unsigned block, size_t shared_bytes, Arguments... arguments)
{
    if (!bdb_gpu_use(gpu))
        return;
    if (shared_bytes)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_bytes));
    kernel<<<grid, block, shared_bytes, gpu->stream>>>(arguments...);
    bdb_gpu_launched(gpu, name);
}

struct add_up {
    template <typename T> __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

struct take_larger {
    __device__ float operator()(float a, float b) const
    {
        return fmaxf(a, b);
    }
};

/* Over each run of WIDTH lanes; all of them get the result. */
template <int WIDTH, typename T, typename Join> __device__ T reduce_lanes(T value, Join join)
{
#pragma unroll
    for (int distance = WIDTH / 2; distance; distance /= 2)
        value = join(value, __shfl_xor_sync(~0U, value, distance));
    return value;
}

/* Over a block of BDB_BLOCK threads; all of them get the result. */
template <typename T, typename Join> __device__ T reduce_block(T value, Join join)
{
    constexpr int WARPS = BDB_BLOCK / 32;
    __shared__ T parts[WARPS];

    value = reduce_lanes<32>(value, join);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = value;
    __syncthreads();
    return reduce_lanes<WARPS>(parts[threadIdx.x % WARPS], join);
}

#endif
