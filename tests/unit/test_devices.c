/* Number formats, golden's products and GPUs' peaks, against values known from elsewhere. */
#include "check.h"
#include "runners/figure.h"
#include "runners/golden/products.h"
#include "runners/gpu/peak.h"

#include <math.h>

TEST(test_known_bit_patterns)
{
    static const struct {
        bdb_dtype dtype;
        uint16_t bits;
        double value;
    } cases[] = {
        { BDB_FP16, 0x3C00, 1 },         { BDB_FP16, 0xC600, -6 },
        { BDB_FP16, 0x7BFF, 65504 },     { BDB_FP16, 0x0001, 0x1p-24 },
        { BDB_FP16, 0xFC00, -INFINITY }, { BDB_BF16, 0x4049, 3.140625 },
        { BDB_FP8E4M3, 0x7E, 448 },      { BDB_FP8E4M3, 0x81, -0x1p-9 },
        { BDB_FP8E5M2, 0x7B, 57344 },    { BDB_FP8E5M2, 0x7C, INFINITY },
        { BDB_INT8, 0x80, -128 },
    };
    const uint64_t poison = UINT64_MAX;

    for (size_t i = 0; i < BDB_COUNT(cases); i++)
        assert_true(bdb_dtype_get(cases[i].dtype, &cases[i].bits, 0) == cases[i].value);
    for (bdb_dtype dtype = 0; dtype < BDB_TF32; dtype++)
        assert_true(isnan(bdb_dtype_get(dtype, &poison, 0)));
}

TEST(test_every_small_float_reads_back_and_ties_go_to_even)
{
    for (bdb_dtype dtype = 0; dtype < BDB_TF32; dtype++) {
        for (unsigned bits = 0; bits + 1 < 1U << 8 * bdb_dtype_size(dtype); bits++) {
            uint16_t own = (uint16_t)bits, next = (uint16_t)(bits + 1), written = 0;
            double value = bdb_dtype_get(dtype, &own, 0), above = bdb_dtype_get(dtype, &next, 0);

            if (!isfinite(value) || !isfinite(above))
                continue;
            bdb_dtype_put(dtype, &written, 0, value);
            assert_int_equal(written, own);
            bdb_dtype_put(dtype, &written, 0, (value + above) / 2);
            assert_int_equal(written, own % 2 ? next : own);
        }
    }
}

TEST(test_goldens_products)
{
    int sum = 0, squares = 0;

    for (int i = 0; i < BDB_GOLDEN_M * BDB_GOLDEN_N; i++) {
        int element = bdb_golden_expected(1, i);

        assert_int_equal(bdb_golden_expected(0, i), 384);
        sum += element;
        squares += element * element;
    }
    assert_int_equal(bdb_golden_expected(1, 0), 27);
    assert_int_equal(bdb_golden_expected(1, 128 + 2), 18);
    assert_int_equal(bdb_golden_expected(1, 255 * 128 + 127), 33);
    assert_int_equal(sum, 44);
    assert_int_equal(squares, 12221592);
}

TEST(test_peaks_are_the_data_sheets)
{
    static const struct {
        bdb_cuda_device device;
        double fp64, fp32, tf32, bf16, memory;
    } cases[] = {
        { { .capability = 80,
            .multiprocessors = 108,
            .sm_clock = 1410e6,
            .memory_clock = 1593e6,
            .bus_width = 5120 },
          19.5,
          19.5,
          156,
          312,
          2039 },
        { { .capability = 90,
            .multiprocessors = 132,
            .sm_clock = 1980e6,
            .memory_clock = 2619e6,
            .bus_width = 5120 },
          67,
          67,
          495,
          989,
          3350 },
    };
    const bdb_board board = { .best_link_generation = 5, .best_link_width = 16, .nvlinks = 18 };

    for (size_t i = 0; i < BDB_COUNT(cases); i++) {
        assert_true(
            bdb_is_close(bdb_peak_arithmetic(&cases[i].device, BDB_FP64), cases[i].fp64, 0.002));
        assert_true(
            bdb_is_close(bdb_peak_arithmetic(&cases[i].device, BDB_FP32), cases[i].fp32, 0.002));
        assert_true(
            bdb_is_close(bdb_peak_arithmetic(&cases[i].device, BDB_TF32), cases[i].tf32, 0.002));
        assert_true(
            bdb_is_close(bdb_peak_arithmetic(&cases[i].device, BDB_BF16), cases[i].bf16, 0.002));
        assert_true(bdb_is_close(bdb_peak_memory(&cases[i].device), cases[i].memory, 0.002));
    }
    assert_true(isnan(bdb_peak_arithmetic(&cases[0].device, BDB_FP8E4M3)));
    assert_true(bdb_is_close(bdb_peak_arithmetic(&cases[1].device, BDB_FP8E4M3), 1979, 0.002));
    assert_true(bdb_peak_host_link(&board) == 64 &&
                bdb_peak_peer_link(&cases[1].device, &board) == 450);
}

TEST(test_figures)
{
    bdb_arena arena = { 0 };
    bdb_figures f = bdb_figures_of((double[]){ 7, 1, 4, 2 }, 4, &arena);

    assert_true(f.least == 1 && f.lower_quartile == 1.75 && f.median == 3 &&
                f.upper_quartile == 4.75);
    assert_true(f.most == 7 && f.mean == 3.5 && bdb_is_close(f.deviation, sqrt(7), 1e-15));
    assert_true(isnan(bdb_figures_of(NULL, 0, &arena).median));
    bdb_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_bit_patterns),
        cmocka_unit_test(test_every_small_float_reads_back_and_ties_go_to_even),
        cmocka_unit_test(test_goldens_products),
        cmocka_unit_test(test_peaks_are_the_data_sheets),
        cmocka_unit_test(test_figures),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
