/* The softmax of `standard`. A block takes a row, and finds it in its cache on the later passes. */
#include "runners/fa/attention.h"
#include "runners/gpu/cuda/halves.cuh"

namespace
{

constexpr unsigned STEP = 8 * BDB_BLOCK;

template <bdb_dtype DTYPE> __global__ void softmax(half_t *scores, unsigned length, bool causal)
{
    half_t *row = scores + size_t{ blockIdx.x } * length;
    unsigned seen = causal ? blockIdx.x % length + 1 : length;
    float most = -INFINITY, sum = 0;

    for (unsigned column = 8 * threadIdx.x; column < seen; column += STEP) {
        eight x = load_eight<DTYPE>(row + column);
#pragma unroll
        for (unsigned i = 0; i < 8; i++)
            most = column + i < seen ? fmaxf(most, x.at[i]) : most;
    }
    most = reduce_block(most, take_larger{});
    for (unsigned column = 8 * threadIdx.x; column < seen; column += STEP) {
        eight x = load_eight<DTYPE>(row + column);
#pragma unroll
        for (unsigned i = 0; i < 8; i++)
            sum += column + i < seen ? __expf(x.at[i] - most) : 0;
    }

    float share = 1 / reduce_block(sum, add_up{});
    for (unsigned column = 8 * threadIdx.x; column < length; column += STEP) {
        eight x = column < seen ? load_eight<DTYPE>(row + column) : eight{};
#pragma unroll
        for (unsigned i = 0; i < 8; i++)
            x.at[i] = column + i < seen ? __expf(x.at[i] - most) * share : 0;
        store_eight<DTYPE>(row + column, x);
    }
}

template <bdb_dtype DTYPE>
__global__ void softmax_backward(const half_t *probabilities, half_t *gradients, unsigned length)
{
    size_t row = size_t{ blockIdx.x } * length;
    float mean = 0;

    for (unsigned column = 8 * threadIdx.x; column < length; column += STEP) {
        eight p = load_eight<DTYPE>(probabilities + row + column),
              g = load_eight<DTYPE>(gradients + row + column);
#pragma unroll
        for (int i = 0; i < 8; i++)
            mean += p.at[i] * g.at[i];
    }
    mean = reduce_block(mean, add_up{});
    for (unsigned column = 8 * threadIdx.x; column < length; column += STEP) {
        eight p = load_eight<DTYPE>(probabilities + row + column),
              g = load_eight<DTYPE>(gradients + row + column);
#pragma unroll
        for (int i = 0; i < 8; i++)
            g.at[i] = p.at[i] * (g.at[i] - mean);
        store_eight<DTYPE>(gradients + row + column, g);
    }
}

} // namespace

void bdb_softmax(bdb_gpu *gpu, const bdb_attention *attention, void *scores, size_t rows)
{
    launch(gpu, "softmax", attention->dtype == BDB_FP16 ? softmax<BDB_FP16> : softmax<BDB_BF16>,
           static_cast<unsigned>(rows), BDB_BLOCK, 0, static_cast<half_t *>(scores),
           static_cast<unsigned>(attention->length), attention->causal);
}

void bdb_softmax_backward(bdb_gpu *gpu, const bdb_attention *attention, const void *probabilities,
                          void *gradients, size_t rows)
{
    launch(gpu, "softmax's gradient",
           attention->dtype == BDB_FP16 ? softmax_backward<BDB_FP16> : softmax_backward<BDB_BF16>,
           static_cast<unsigned>(rows), BDB_BLOCK, 0, static_cast<const half_t *>(probabilities),
           static_cast<half_t *>(gradients), static_cast<unsigned>(attention->length));
}
