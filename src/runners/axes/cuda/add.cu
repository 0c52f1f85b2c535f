#include "runners/axes/add.h"

#include "runners/gpu/cuda/kernels.cuh"

namespace
{

template <typename T> __global__ void add(bdb_addition sum)
{
    if (size_t i = thread_index(); i < sum.count)
        static_cast<T *>(sum.c)[i] = static_cast<T *>(sum.a)[i] + static_cast<T *>(sum.b)[i];
}

} // namespace

void bdb_addition_launch(cudaStream_t stream, void *addition)
{
    const bdb_addition &sum = *static_cast<bdb_addition *>(addition);

    (sum.dtype == BDB_FP64
         ? add<double>
         : add<float>)<<<blocks_for(sum.count, sum.block), sum.block, 0, stream>>>(sum);
}
