#include "runners/hbm/kernels.h"

#include "runners/gpu/cuda/kernels.cuh"

namespace
{

__global__ void fill(bdb_arrays arrays, bool patterned)
{
    for (size_t i = thread_index(); i < arrays.count; i += thread_count()) {
        bdb_element e = bdb_element_start(patterned, i);

        arrays.a[i] = e.a;
        arrays.b[i] = e.b;
        arrays.c[i] = e.c;
    }
}

/* The product is rounded on its own, as the host's is, so that the two never drift apart. */
template <bdb_kernel KERNEL> __device__ double apply(double x, double y)
{
    return KERNEL == BDB_COPY  ? x
           : KERNEL == BDB_MUL ? BDB_STREAM_SCALAR * x
           : KERNEL == BDB_ADD ? x + y
                               : x + __dmul_rn(BDB_STREAM_SCALAR, y);
}

/* Each thread moves 16 bytes of each array. */
template <bdb_kernel KERNEL>
__global__ void map(double *__restrict__ out, const double *__restrict__ x,
                    const double *__restrict__ y, size_t count)
{
    size_t i = 2 * thread_index();

    if (i + 1 < count) {
        double2 u = *reinterpret_cast<const double2 *>(x + i);
        double2 v = KERNEL == BDB_ADD || KERNEL == BDB_TRIAD
                        ? *reinterpret_cast<const double2 *>(y + i)
                        : u;

        *reinterpret_cast<double2 *>(out + i) = { apply<KERNEL>(u.x, v.x),
                                                  apply<KERNEL>(u.y, v.y) };
    } else if (i < count) {
        out[i] = apply<KERNEL>(x[i], y[i]);
    }
}

__global__ void dot(double *sums, const double *__restrict__ a, const double *__restrict__ b,
                    size_t count)
{
    double sum = count % 2 && thread_index() == 0 ? a[count - 1] * b[count - 1] : 0;

#pragma unroll 4
    for (size_t i = thread_index(); i < count / 2; i += thread_count()) {
        double2 u = reinterpret_cast<const double2 *>(a)[i],
                v = reinterpret_cast<const double2 *>(b)[i];

        sum += u.x * v.x + u.y * v.y;
    }
    sum = reduce_block(sum, add_up{});
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

} // namespace

void bdb_hbm_fill(bdb_gpu *gpu, const bdb_arrays *arrays, bool patterned)
{
    launch(gpu, "fill", fill, striding_blocks(gpu, arrays->count), BDB_BLOCK, 0, *arrays,
           patterned);
}

void bdb_hbm_run(bdb_gpu *gpu, bdb_kernel kernel, const bdb_arrays *arrays, double *sums)
{
    double *a = arrays->a, *b = arrays->b, *c = arrays->c;
    const struct {
        void (*code)(double *, const double *, const double *, size_t);
        double *out, *x, *y;
    } steps[BDB_KERNELS] = {
        { map<BDB_COPY>, c, a, a },  { map<BDB_MUL>, b, c, c }, { map<BDB_ADD>, c, a, b },
        { map<BDB_TRIAD>, a, b, c }, { dot, sums, a, b },
    };
    const auto &step = steps[kernel];
    unsigned blocks = kernel == BDB_DOT ? static_cast<unsigned>(bdb_hbm_sums(gpu))
                                        : blocks_for((arrays->count + 1) / 2);

    launch(gpu, "a STREAM kernel", step.code, blocks, BDB_BLOCK, 0, step.out, step.x, step.y,
           arrays->count);
}
