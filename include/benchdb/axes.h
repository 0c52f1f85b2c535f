/* benchdb/axes.h: benchmarks of your own CUDA kernels, by NVBench's method.
 *
 * A benchmark is a function and some named axes. It is called once for each combination of their
 * values, a state, on each GPU. It sets up, calls benchdb_state_measure once, and may then check
 * what the kernel wrote. Link with -lbenchdb-axes. The program takes NVBench's options, and if it
 * is named benchdb-suite-NAME, `benchdb run NAME` runs it and stores its results.
 *
 * The library is static, so compile against the header that came with it. Later versions may add
 * functions, axis types, flags, and members at the end of a struct, for which zero is the default.
 *
 *     static void scale(benchdb_state *state)
 *     {
 *         size_t count = benchdb_state_int(state, "elements");
 *         float *x = (float *)benchdb_state_alloc(state, count * sizeof *x);
 *
 *         benchdb_state_bytes(state, count * sizeof *x, count * sizeof *x);
 *         benchdb_state_measure(state, [&](cudaStream_t stream) {
 *             scale_kernel<<<count / 256, 256, 0, stream>>>(x);
 *         });
 *     }
 *
 *     static const benchdb_benchmark all[] = {
 *         { "scale", scale, { { "elements", BENCHDB_AXIS_POW2, "[20:26:2]" } } },
 *     };
 *
 *     int main(int argc, char **argv) { return benchdb_axes_main(all, 1, argc, argv); }
 */
#ifndef BENCHDB_AXES_H
#define BENCHDB_AXES_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BENCHDB_MOST_AXES 8

typedef struct benchdb_state benchdb_state;
typedef struct CUstream_st *benchdb_cuda_stream; /* which is cudaStream_t */

/* The values of a power-of-two axis are written as exponents, and read as the powers. */
typedef enum {
    BENCHDB_AXIS_INT64,
    BENCHDB_AXIS_POW2,
    BENCHDB_AXIS_FLOAT64,
    BENCHDB_AXIS_STRING
} benchdb_axis_type;

typedef struct {
    const char *name; /* NULL ends the list */
    benchdb_axis_type type;
    const char *values; /* as on the command line: "5", "[1,2,3]", "[2:10]" or "[2:10:2]" */
} benchdb_axis;

typedef struct {
    const char *name;
    void (*run)(benchdb_state *state);
    benchdb_axis axes[BENCHDB_MOST_AXES]; /* the first varies fastest */
} benchdb_benchmark;

/* The whole of main(). Gives 0, or 1 if a state failed, 2 for bad usage, and 3 if all were skipped.
 * From then on, what the program prints on stdout goes to stderr, and LC_NUMERIC is "C". */
int benchdb_axes_main(const benchdb_benchmark *benchmarks, size_t count, int argc, char **argv);

/* Asking for an axis that is not there, or is of another type, fails the state. */
int64_t benchdb_state_int(benchdb_state *state, const char *axis);
double benchdb_state_float(benchdb_state *state, const char *axis);
const char *benchdb_state_string(benchdb_state *state, const char *axis);

/* What one launch does, for the rates. */
void benchdb_state_items(benchdb_state *state, uint64_t items);
void benchdb_state_bytes(benchdb_state *state, uint64_t read, uint64_t written);

/* Zeroed device memory, freed after the state. If there is no room it skips the state, and gives
 * NULL. */
void *benchdb_state_alloc(benchdb_state *state, size_t bytes);

/* The first of these stands, and the state then stores no time. */
void benchdb_state_skip(benchdb_state *state, const char *reason);
void benchdb_state_fail(benchdb_state *state, const char *reason);

/* For a launch that itself waits for the GPU. It is timed with nothing holding the stream back, and
 * has no throttle check and no batch time. */
#define BENCHDB_MEASURE_SYNC 1U

/* Calls `launch` many times; it must queue its work on the stream. Work queued before, on any
 * stream, is finished first, and all is finished on return. False if the state has been skipped or
 * has failed, in which case `launch` may never have been called. An unknown flag fails it. */
bool benchdb_state_measure(benchdb_state *state,
                           void (*launch)(benchdb_cuda_stream stream, void *user), void *user,
                           unsigned flags);

#ifdef __cplusplus
}

/* The same for a lambda that takes the stream. */
template <typename Launch>
bool benchdb_state_measure(benchdb_state *state, Launch launch, unsigned flags = 0)
{
    return benchdb_state_measure(
        state,
        [](benchdb_cuda_stream stream, void *user) { (*static_cast<Launch *>(user))(stream); },
        &launch, flags);
}
#endif

#endif
