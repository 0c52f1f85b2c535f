/* runners/gpu/cuda/halves.cuh: the two 16-bit formats, as pairs in a word and as eight in a vector.
 */
#ifndef BDB_RUNNERS_GPU_CUDA_HALVES_CUH
#define BDB_RUNNERS_GPU_CUDA_HALVES_CUH
#include "runners/gpu/cuda/kernels.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using half_t = uint16_t; /* either format; the template parameter DTYPE says which */

template <bdb_dtype DTYPE> __device__ uint32_t pack(float low, float high)
{
    if constexpr (DTYPE == BDB_FP16) {
        __half2_raw pair = __floats2half2_rn(low, high);
        return pair.x | uint32_t{ pair.y } << 16;
    } else {
        __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
        return pair.x | uint32_t{ pair.y } << 16;
    }
}

template <bdb_dtype DTYPE> __device__ float widen(uint32_t low_bits)
{
    return DTYPE == BDB_FP16 ? __half2float(__ushort_as_half(static_cast<half_t>(low_bits)))
                             : __uint_as_float(low_bits << 16);
}

struct eight {
    float at[8];
};

template <bdb_dtype DTYPE> __device__ eight load_eight(const half_t *from)
{
    uint4 vector = *reinterpret_cast<const uint4 *>(from);
    uint32_t words[] = { vector.x, vector.y, vector.z, vector.w };
    eight values;

#pragma unroll
    for (int i = 0; i < 8; i++)
        values.at[i] = widen<DTYPE>(words[i / 2] >> i % 2 * 16);
    return values;
}

template <bdb_dtype DTYPE> __device__ void store_eight(half_t *to, const eight &values)
{
    const float *v = values.at;

    *reinterpret_cast<uint4 *>(to) = { pack<DTYPE>(v[0], v[1]), pack<DTYPE>(v[2], v[3]),
                                       pack<DTYPE>(v[4], v[5]), pack<DTYPE>(v[6], v[7]) };
}

#endif
