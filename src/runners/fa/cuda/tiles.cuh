/* runners/fa/cuda/tiles.cuh: tiles of a head in shared memory, and their products on the tensor
 * cores of compute capability 8.0 and later.
 *
 * A block has four warps, and each warp takes BANDS bands of 16 rows. A product's result is held in
 * fragments of 16 by 8: a lane has rows lane / 4 and lane / 4 + 8, and of each the two columns from
 * 2 * (lane % 4). */
#ifndef BDB_RUNNERS_FA_CUDA_TILES_CUH
#define BDB_RUNNERS_FA_CUDA_TILES_CUH
#include "runners/gpu/cuda/halves.cuh"

#if __CUDA_ARCH__ >= 800
#define BDB_PTX(...) asm volatile(__VA_ARGS__)
#else
#define BDB_PTX(...) __trap() /* the plan refuses such a device */
#pragma nv_diag_suppress declared_but_not_referenced, set_but_not_used, used_before_set
#endif

constexpr int WARPS = 4, THREADS = 32 * WARPS;
constexpr float LOG2_E = 1.4426950408889634F;

/* Bytes from one row to the next. The padding puts eight rows in eight different sets of banks. */
template <int D> constexpr int PITCH = 2 * D + 16;

template <int BANDS, int COLUMNS> struct fragments {
    float at[BANDS][COLUMNS / 8][4];

    /* Calls visit(value, band, lower, column): `lower` is 1 for the second of the lane's rows, and
     * `column` is the one that lane 0 has there. */
    template <typename Visit> __device__ __forceinline__ void each(Visit visit)
    {
#pragma unroll
        for (int band = 0; band < BANDS; band++)
#pragma unroll
            for (int i = 0; i < COLUMNS / 8; i++)
#pragma unroll
                for (int j = 0; j < 4; j++)
                    visit(at[band][i][j], band, j / 2, 8 * i + j % 2);
    }
};

__device__ inline int lane()
{
    return static_cast<int>(threadIdx.x % 32);
}

/* The block's row that this lane has first, and its first column. */
template <int BANDS> __device__ int own_row()
{
    return static_cast<int>(threadIdx.x / 32) * 16 * BANDS + lane() / 4;
}

__device__ inline int own_column()
{
    return 2 * (lane() % 4);
}

__device__ inline float power_of_two(float exponent)
{
    float value;

    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(exponent));
    return value;
}

__device__ inline uint32_t shared_start()
{
    extern __shared__ uint4 shared[];

    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

/* Starts copying ROWS rows, `stride` elements apart, as a group of its own. */
template <int ROWS, int D> __device__ void fetch(uint32_t tile, const half_t *from, size_t stride)
{
    constexpr int PIECES = D / 8, ROWS_AT_ONCE = THREADS / PIECES;
    unsigned row = threadIdx.x / PIECES, piece = threadIdx.x % PIECES;

    from += row * stride + 8 * piece;
    tile += row * PITCH<D> + 16 * piece;
#pragma unroll
    for (int i = 0; i < ROWS; i += ROWS_AT_ONCE)
        BDB_PTX("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(tile + i * PITCH<D>),
                "l"(from + i * stride)
                : "memory");
    BDB_PTX("cp.async.commit_group;" ::: "memory");
}

/* Waits until all but the newest PENDING groups are there, for the whole block. */
template <int PENDING> __device__ void await_tiles()
{
    BDB_PTX("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
    __syncthreads();
}

template <bool TRANSPOSE> __device__ void load_matrices(uint32_t (&r)[4], uint32_t address)
{
    if constexpr (TRANSPOSE)
        BDB_PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                : "r"(address));
    else
        BDB_PTX("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                : "r"(address));
}

#define BDB_MMA(type)                                                      \
    BDB_PTX("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"        \
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])               \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

template <bdb_dtype DTYPE>
__device__ void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    if constexpr (DTYPE == BDB_FP16)
        BDB_MMA("f16");
    else
        BDB_MMA("bf16");
}

/* Adds the bands' 16 by 16 pieces times one of the other side, at fragments `first` and the next.
 */
template <bdb_dtype DTYPE, int BANDS, int COLUMNS>
__device__ __forceinline__ void multiply_bands(fragments<BANDS, COLUMNS> &sum, int first,
                                               const uint32_t (&a)[BANDS][4],
                                               const uint32_t (&b)[4])
{
#pragma unroll
    for (int band = 0; band < BANDS; band++) {
        multiply_add<DTYPE>(sum.at[band][first], a[band], b[0], b[1]);
        multiply_add<DTYPE>(sum.at[band][first + 1], a[band], b[2], b[3]);
    }
}

/* X Y', for this warp's rows of the tile X and the N rows of the tile Y. */
template <bdb_dtype DTYPE, int D, int BANDS, int N>
__device__ __forceinline__ fragments<BANDS, N> outer_product(uint32_t x, uint32_t y)
{
    fragments<BANDS, N> product = {};

    x += (threadIdx.x / 32 * 16 * BANDS + lane() % 16) * PITCH<D> + lane() / 16 * 16;
    y += (lane() % 8 + lane() / 16 * 8) * PITCH<D> + lane() / 8 % 2 * 16;
#pragma unroll
    for (int d = 0; d < D; d += 16) {
        uint32_t a[BANDS][4], b[4];

#pragma unroll
        for (int band = 0; band < BANDS; band++)
            load_matrices<false>(a[band], x + 16 * band * PITCH<D> + 2 * d);
#pragma unroll
        for (int n = 0; n < N; n += 16) {
            load_matrices<false>(b, y + n * PITCH<D> + 2 * d);
            multiply_bands<DTYPE>(product, n / 8, a, b);
        }
    }
    return product;
}

/* Adds P Y, for the N rows of the tile Y. Two fragments of a result are laid out as one of an
 * input, so P never leaves the registers. */
template <bdb_dtype DTYPE, int D, int BANDS, int N>
__device__ __forceinline__ void add_inner_product(fragments<BANDS, D> &sum,
                                                  const fragments<BANDS, N> &p, uint32_t y)
{
    y += lane() % 16 * PITCH<D> + lane() / 16 * 16;
#pragma unroll
    for (int n = 0; n < N; n += 16) {
        uint32_t a[BANDS][4], b[4];

#pragma unroll
        for (int band = 0; band < BANDS; band++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                a[band][i] = pack<DTYPE>(p.at[band][n / 8 + i / 2][i % 2 * 2],
                                         p.at[band][n / 8 + i / 2][i % 2 * 2 + 1]);
#pragma unroll
        for (int d = 0; d < D; d += 16) {
            load_matrices<true>(b, y + n * PITCH<D> + 2 * d);
            multiply_bands<DTYPE>(sum, d / 8, a, b);
        }
    }
}

/* `to` is the block's first row. */
template <bdb_dtype DTYPE, int BANDS, int D>
__device__ __forceinline__ void store_rows(half_t *to, size_t stride,
                                           const fragments<BANDS, D> &rows, float scale)
{
    to += own_row<BANDS>() * stride + own_column();
#pragma unroll
    for (int half = 0; half < 2 * BANDS; half++) {
#pragma unroll
        for (int d = 0; d < D; d += 8) {
            const float *pair = &rows.at[half / 2][d / 8][half % 2 * 2];

            *reinterpret_cast<uint32_t *>(to + 8 * half * stride + d) =
                pack<DTYPE>(scale * pair[0], scale * pair[1]);
        }
    }
}

#endif
