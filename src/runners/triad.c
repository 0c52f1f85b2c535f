#include "runners/triad.h"

#include "runners/harness.h"

#include <float.h>
#include <math.h>

#define ELEMENT_TOLERANCE (100 * DBL_EPSILON)
#define DOT_TOLERANCE (1e7 * DBL_EPSILON)

typedef struct {
    double a, b, c;
} element;

static const element uniform_start = { 0.1, 0.2, 0 };

const char *bdb_kernel_name(bdb_kernel kernel)
{
    static const char *const names[] = { "Copy", "Mul", "Add", "Triad", "Dot" };

    return names[kernel];
}

double bdb_kernel_bytes(bdb_kernel kernel, size_t elements)
{
    return (kernel == BDB_ADD || kernel == BDB_TRIAD ? 3.0 : 2.0) * sizeof(double) *
           (double)elements;
}

static element pattern_start(size_t index)
{
    return (element){ 0.5 + bdb_uniform(BDB_DEFAULT_SEED, index), NAN, NAN };
}

static element iterate(element e)
{
    e.c = e.a;
    e.b = BDB_STREAM_SCALAR * e.c;
    e.c = e.a + e.b;
    e.a = e.b + BDB_STREAM_SCALAR * e.c;
    return e;
}

static void set_element(const bdb_arrays *arrays, size_t index, element e)
{
    arrays->a[index] = e.a;
    arrays->b[index] = e.b;
    arrays->c[index] = e.c;
}

void bdb_arrays_fill_uniform(const bdb_arrays *arrays, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        set_element(arrays, i, uniform_start);
}

void bdb_arrays_fill_pattern(const bdb_arrays *arrays, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        set_element(arrays, i, pattern_start(i));
}

static inline bool check_value(char name, size_t index, double got, double expected, bdb_error *err)
{
    return bdb_is_close(got, expected, ELEMENT_TOLERANCE) ||
           bdb_fail(err, BDB_SYSTEM, "wrong result: %c[%zu] is %.17g, not %.17g", name, index, got,
                    expected);
}

static inline bool check_element(const bdb_arrays *arrays, size_t index, element e, bdb_error *err)
{
    return check_value('a', index, arrays->a[index], e.a, err) &&
           check_value('b', index, arrays->b[index], e.b, err) &&
           check_value('c', index, arrays->c[index], e.c, err);
}

static bool check_dot(double got, double expected, bdb_error *err)
{
    return bdb_is_close(got, expected, DOT_TOLERANCE) ||
           bdb_fail(err, BDB_SYSTEM, "wrong result: the dot product is %.17g, not %.17g", got,
                    expected);
}

bool bdb_arrays_check_uniform(const bdb_arrays *arrays, size_t iterations, double dot,
                              bdb_error *err)
{
    element expected = uniform_start;

    while (iterations--)
        expected = iterate(expected);
    for (size_t i = 0; i < arrays->count; i++)
        if (!check_element(arrays, i, expected, err))
            return false;
    return check_dot(dot, (double)arrays->count * expected.a * expected.b, err);
}

bool bdb_arrays_check_pattern(const bdb_arrays *arrays, double dot, bdb_error *err)
{
    double sum = 0;

    for (size_t i = 0; i < arrays->count; i++) {
        element expected = iterate(pattern_start(i));

        if (!check_element(arrays, i, expected, err))
            return false;
        sum += expected.a * expected.b;
    }
    return check_dot(dot, sum, err);
}
