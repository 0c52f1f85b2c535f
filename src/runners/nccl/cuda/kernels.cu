/* The pattern is written and compared on the device: eight ranks of 8 GiB are too much to fetch. */
#include "runners/gpu/cuda/kernels.cuh"
#include "runners/nccl/group.h"

namespace
{

__global__ void write_block(float *data, bdb_block block)
{
    for (size_t i = thread_index(); i < block.count; i += thread_count())
        data[block.start + i] = bdb_block_value(&block, i);
}

__global__ void compare_block(const float *data, bdb_block block, unsigned long long *first_wrong)
{
    for (size_t i = thread_index(); i < block.count; i += thread_count()) {
        if (data[block.start + i] != bdb_block_value(&block, i)) {
            atomicMin(first_wrong, block.start + i);
            return;
        }
    }
}

} // namespace

void bdb_block_write(bdb_gpu *gpu, float *data, bdb_block block)
{
    launch(gpu, "writing the pattern", write_block, striding_blocks(gpu, block.count), BDB_BLOCK, 0,
           data, block);
}

void bdb_block_compare(bdb_gpu *gpu, const float *data, bdb_block block,
                       unsigned long long *first_wrong)
{
    launch(gpu, "comparing the pattern", compare_block, striding_blocks(gpu, block.count),
           BDB_BLOCK, 0, data, block, first_wrong);
}
