/* A benchmark of a kernel of one's own.
 *
 *     nvcc saxpy.cu $(pkg-config --cflags --libs benchdb-axes) -o benchdb-suite-saxpy
 *     ./benchdb-suite-saxpy -a 'elements[pow2]=[20:26]'     # a table
 *     BENCHDB_SUITE_PATH=. benchdb run saxpy                # stored, for `benchdb compare`
 *
 * With -DSTRIDE=17, neighbouring threads touch memory that is far apart: as right, and slower. */
#include <benchdb/axes.h>

#include <vector>

#ifndef STRIDE
#define STRIDE 1
#endif

__global__ void saxpy(float a, const float *x, const float *y, float *out, size_t count)
{
    size_t thread = size_t{ blockIdx.x } * blockDim.x + threadIdx.x;
    size_t i = STRIDE == 1 ? thread : thread * STRIDE % count;

    if (thread < count)
        out[i] = a * x[i] + y[i];
}

static void measure_saxpy(benchdb_state *state)
{
    size_t count = static_cast<size_t>(benchdb_state_int(state, "elements"));
    unsigned block = static_cast<unsigned>(benchdb_state_int(state, "block"));
    unsigned blocks = static_cast<unsigned>((count + block - 1) / block);
    size_t bytes = count * sizeof(float);
    auto *x = static_cast<float *>(benchdb_state_alloc(state, bytes));
    auto *y = static_cast<float *>(benchdb_state_alloc(state, bytes));
    auto *out = static_cast<float *>(benchdb_state_alloc(state, bytes));

    if (!out)
        return;

    std::vector<float> host(count);
    for (size_t i = 0; i < count; i++)
        host[i] = static_cast<float>(i % 1000 + 1);
    cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(y, host.data(), bytes, cudaMemcpyHostToDevice);

    benchdb_state_items(state, count);
    benchdb_state_bytes(state, 2 * bytes, bytes);
    if (!benchdb_state_measure(state, [&](cudaStream_t stream) {
            saxpy<<<blocks, block, 0, stream>>>(2, x, y, out, count);
        }))
        return;

    cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost);
    for (size_t i = 0; i < count; i++)
        if (host[i] != static_cast<float>(3 * (i % 1000 + 1)))
            return benchdb_state_fail(state, "wrong result");
}

static const benchdb_benchmark benchmarks[] = {
    { "saxpy",
      measure_saxpy,
      { { "elements", BENCHDB_AXIS_POW2, "[22:26:2]" }, { "block", BENCHDB_AXIS_INT64, "256" } } },
};

int main(int argc, char **argv)
{
    return benchdb_axes_main(benchmarks, 1, argc, argv);
}
