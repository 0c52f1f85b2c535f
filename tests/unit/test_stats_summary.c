/* Medians and ranks, against sorting. */
#include "stats/summary.h"
#include "stats_sim.h"

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void test_median_skips_what_is_not_finite(void **state)
{
    static const struct {
        double values[5];
        size_t count;
        double median;
    } cases[] = {
        { { 7 }, 1, 7 },
        { { 3, 1 }, 2, 2 },
        { { 3, NAN, 1, INFINITY, 2 }, 5, 2 },
        { { 1.5e308, 1.5e308, -INFINITY }, 3, 1.5e308 },
        { { 5e-324, 5e-324 }, 2, 5e-324 },
    };
    double work[5] = { NAN };

    (void)state;
    assert_true(isnan(bdb_median(work, 0)));
    assert_true(isnan(bdb_median(work, 1)));
    for (size_t i = 0; i < SIM_COUNT(cases); i++)
        SIM_EXPECT(bdb_median_of(cases[i].values, cases[i].count, work) == cases[i].median,
                   "case %zu", i);
}

static double value_in_order(sim *s, int order, size_t i, size_t count)
{
    switch (order) {
    case 0:
        return sim_normal(s);
    case 1:
        return floor(3 * sim_uniform(s));
    case 2:
        return (double)(count - i);
    default:
        return (double)(i < count / 2 ? i : count - i);
    }
}

static void test_selection_agrees_with_sorting(void **state)
{
    static double values[20000], sorted[SIM_COUNT(values)];
    sim s = { .random = 1 };

    (void)state;
    for (size_t count = 1; count <= SIM_COUNT(values); count += 1 + count / 2) {
        for (int order = 0; order < 4; order++) {
            for (size_t i = 0; i < count; i++)
                sorted[i] = values[i] = value_in_order(&s, order, i, count);
            qsort(sorted, count, sizeof *sorted, ascending);
            size_t rank = (size_t)(sim_uniform(&s) * (double)count);
            SIM_EXPECT(bdb_select(values, count, rank) == sorted[rank], "%zu values", count);
            SIM_EXPECT(bdb_median(values, count) ==
                           sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2,
                       "%zu values", count);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_median_skips_what_is_not_finite),
        cmocka_unit_test(test_selection_agrees_with_sorting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
