/* The peer for cpustream: plain OpenMP loops, to be built with -O3 -march=native. Prints Triad's
 * best and median GB/s.
 *   triad ELEMENTS ITERATIONS */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    size_t count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    size_t iterations = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    double *memory =
        count && iterations > 1 ? malloc((3 * count + iterations) * sizeof(double)) : NULL;

    if (!memory)
        return 2;

    double *restrict a = memory, *restrict b = a + count, *restrict c = b + count;
    double *rates = c + count;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        a[i] = 0.1;
        b[i] = 0.2;
        c[i] = 0;
    }
    for (size_t k = 0; k < iterations; k++) {
        /* As in cpustream, Add comes first and leaves the caches as it would. */
#pragma omp parallel for
        for (size_t i = 0; i < count; i++)
            c[i] = a[i] + b[i];

        double start = now();
#pragma omp parallel for
        for (size_t i = 0; i < count; i++)
            a[i] = b[i] + 0.4 * c[i];
        rates[k] = 3.0 * sizeof(double) * (double)count / (now() - start) / 1e9;
    }
    qsort(rates + 1, iterations - 1, sizeof *rates, by_value);
    printf("%f %f %f\n", rates[iterations - 1], rates[(iterations + 1) / 2], a[count / 2]);
    free(memory);
    return 0;
}
