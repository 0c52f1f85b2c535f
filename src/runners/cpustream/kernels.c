#include "runners/cpustream/kernels.h"

/* Summing in blocks keeps the rounding error of a billion terms within the check's tolerance. */
#define DOT_BLOCK 4096

/* Keeps the compiler from replacing Copy with memcpy, whose streaming stores move less data. */
#define KEEP_LOOP() __asm__ volatile("" ::: "memory")

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements. */
#define EACH(type, statement)                                                  \
    for (; count - i >= sizeof(type) / 8; i += sizeof(type) / 8) {             \
        type *a = (type *)(x + i), *b = (type *)(y + i), *c = (type *)(z + i); \
        (void)a, (void)b, (void)c;                                             \
        statement;                                                             \
        KEEP_LOOP();                                                           \
    }

/* Whole vectors, then the last few elements one by one. */
#define SWEEP(statement)    \
    EACH(vector, statement) \
    EACH(double, statement)

#define DEFINE_KERNELS(name, bytes, attributes)                                           \
    attributes static double name(bdb_kernel kernel, const bdb_arrays *slice)             \
    {                                                                                     \
        typedef double vector __attribute__((vector_size(bytes), aligned(8), may_alias)); \
        const size_t count = slice->count, lanes = sizeof(vector) / sizeof(double);       \
        double *x = slice->a, *y = slice->b, *z = slice->c, sum = 0;                      \
        size_t i = 0;                                                                     \
                                                                                          \
        if (kernel == BDB_COPY) {                                                         \
            SWEEP(*c = *a)                                                                \
        } else if (kernel == BDB_MUL) {                                                   \
            SWEEP(*b = BDB_STREAM_SCALAR * *c)                                            \
        } else if (kernel == BDB_ADD) {                                                   \
            SWEEP(*c = *a + *b)                                                           \
        } else if (kernel == BDB_TRIAD) {                                                 \
            SWEEP(*a = *b + BDB_STREAM_SCALAR * *c)                                       \
        } else {                                                                          \
            for (; count - i >= DOT_BLOCK; i += DOT_BLOCK) {                              \
                const vector *a = (vector *)(x + i), *b = (vector *)(y + i);              \
                vector even = { 0 }, odd = { 0 };                                         \
                                                                                          \
                for (size_t k = 0; k < DOT_BLOCK / lanes; k += 2) {                       \
                    even += a[k] * b[k];                                                  \
                    odd += a[k + 1] * b[k + 1];                                           \
                }                                                                         \
                for (size_t lane = 0; lane < lanes; lane++)                               \
                    sum += even[lane] + odd[lane];                                        \
            }                                                                             \
            EACH(double, sum += *a * *b)                                                  \
        }                                                                                 \
        return sum;                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_KERNELS(run_128, 16, )
#ifdef __x86_64__
DEFINE_KERNELS(run_avx2, 32, __attribute__((target("avx2"))))
DEFINE_KERNELS(run_avx512, 64, __attribute__((target("avx512f"))))
#endif

size_t bdb_kernel_sets(bdb_kernel_set sets[BDB_KERNEL_SETS])
{
    size_t count = 0;

#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        sets[count++] = (bdb_kernel_set){ "avx512", run_avx512 };
    if (__builtin_cpu_supports("avx2"))
        sets[count++] = (bdb_kernel_set){ "avx2", run_avx2 };
#endif
    sets[count++] = (bdb_kernel_set){ "128-bit", run_128 }; /* SSE2 or NEON: always there */
    return count;
}
