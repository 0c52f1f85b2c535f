/* benchdb/axes.h: benchmarks of your own CUDA kernels, by NVBench's method.
 *
 * A benchmark is a function and some named axes. It is called once for each combination of their
 * values, a state, on each GPU. It sets up, calls bdb_state_measure once, and may then check what
 * the kernel wrote. Link with -lbenchdb-axes. The program takes NVBench's options, and if it is
 * named benchdb-suite-NAME, `benchdb run NAME` runs it and stores its results.
 *
 *     static void scale(bdb_state *state)
 *     {
 *         size_t count = bdb_state_int(state, "elements");
 *         float *x = (float *)bdb_state_alloc(state, count * sizeof *x);
 *
 *         bdb_state_bytes(state, count * sizeof *x, count * sizeof *x);
 *         bdb_state_measure(state, [&](cudaStream_t stream) {
 *             scale_kernel<<<count / 256, 256, 0, stream>>>(x);
 *         });
 *     }
 *
 *     static const bdb_benchmark all[] = {
 *         { "scale", scale, { { "elements", BDB_AXIS_POW2, "[20:26:2]" } } },
 *     };
 *
 *     int main(int argc, char **argv) { return bdb_axes_main(all, 1, argc, argv); }
 */
#ifndef BENCHDB_AXES_H
#define BENCHDB_AXES_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BDB_MOST_AXES 8

typedef struct bdb_state bdb_state;
typedef struct CUstream_st *bdb_cuda_stream; /* which is cudaStream_t */

/* The values of a power-of-two axis are written as exponents, and read as the powers. */
typedef enum { BDB_AXIS_INT64, BDB_AXIS_POW2, BDB_AXIS_FLOAT64, BDB_AXIS_STRING } bdb_axis_type;

typedef struct {
    const char *name; /* NULL ends the list */
    bdb_axis_type type;
    const char *values; /* as on the command line: "5", "[1,2,3]", "[2:10]" or "[2:10:2]" */
} bdb_benchmark_axis;

typedef struct {
    const char *name;
    void (*run)(bdb_state *state);
    bdb_benchmark_axis axes[BDB_MOST_AXES]; /* the first varies fastest */
} bdb_benchmark;

/* The whole of main(). Gives 0, or 1 if a state failed, 2 for bad usage, and 3 if all were skipped.
 */
int bdb_axes_main(const bdb_benchmark *benchmarks, size_t count, int argc, char **argv);

/* Asking for an axis that is not there, or is of another type, fails the state. */
int64_t bdb_state_int(bdb_state *state, const char *axis);
double bdb_state_float(bdb_state *state, const char *axis);
const char *bdb_state_string(bdb_state *state, const char *axis);

/* What one launch does, for the rates. */
void bdb_state_items(bdb_state *state, uint64_t items);
void bdb_state_bytes(bdb_state *state, uint64_t read, uint64_t written);

/* Zeroed device memory, freed after the state. If there is no room it skips the state, and gives
 * NULL. */
void *bdb_state_alloc(bdb_state *state, size_t bytes);

/* The first of these stands, and the state then stores no time. */
void bdb_state_skip(bdb_state *state, const char *reason);
void bdb_state_fail(bdb_state *state, const char *reason);

/* For a launch that itself waits for the GPU. It is timed with nothing holding the stream back, and
 * has no throttle check and no batch time. */
#define BDB_MEASURE_SYNC 1U

/* Calls `launch` many times; it must queue its work on the stream. Work queued before, on any
 * stream, is finished first, and all is finished on return. False if the state has been skipped or
 * has failed, in which case `launch` may never have been called. */
bool bdb_state_measure(bdb_state *state, void (*launch)(bdb_cuda_stream stream, void *user),
                       void *user, unsigned flags);

#ifdef __cplusplus
}

/* The same for a lambda that takes the stream. */
template <typename Launch>
bool bdb_state_measure(bdb_state *state, Launch launch, unsigned flags = 0)
{
    return bdb_state_measure(
        state, [](bdb_cuda_stream stream, void *user) { (*static_cast<Launch *>(user))(stream); },
        &launch, flags);
}
#endif

#endif
