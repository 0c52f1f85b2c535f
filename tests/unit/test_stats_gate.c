/* The gate's findings and reasons, one situation at a time. */
#include "stats_sim.h"

#define SAME BDB_FOUND_SAME
#define UNSURE BDB_FOUND_UNSURE
#define WORSE BDB_FOUND_WORSE
#define BETTER BDB_FOUND_BETTER
#define CHANGED BDB_FOUND_CHANGED
#define BECAUSE(reason) BDB_BECAUSE_##reason

static sim quiet_suite(size_t count, size_t trials, uint64_t seed)
{
    return sim_new(
        (sim_plan){ .count = count, .runs = 40, .trials = trials, .noise = 0.01, .seed = seed });
}

static void expect(const char *name, const bdb_gate_result *result, bdb_finding finding,
                   bdb_reason reason)
{
    SIM_EXPECT(result->finding == finding && result->reason == reason,
               "%s: finding %d for reason %d, not %d for %d", name, result->finding, result->reason,
               finding, reason);
}

typedef struct {
    const char *name;
    bdb_finding finding;
    bdb_reason reason;
    size_t runs, trials;
    double values[14]; /* the history, then the trials */
} literal;

static void check_literals(const literal *cases, size_t count, bdb_gate_series series)
{
    for (const literal *c = cases; c < cases + count; c++) {
        bdb_gate_input input = { &series, 1, c->runs, c->trials };
        bdb_gate_result result;
        bdb_gate_suite suite;

        series.history = c->values;
        series.candidate = c->values + c->runs;
        assert_true(bdb_gate_judge(&input, &result, &suite));
        expect(c->name, &result, c->finding, c->reason);
        assert_true(isfinite(result.baseline) && isfinite(result.noise));
        assert_int_equal(result.rerun, c->finding == UNSURE && c->trials < 3);
    }
}

static void test_counts_that_never_vary_need_no_margin(void **state)
{
    static const literal cases[] = {
        { "one more", WORSE, BECAUSE(EXACT), 3, 1, { 900, 900, 900, 901 } },
        { "one less", BETTER, BECAUSE(EXACT), 3, 1, { 900, 900, 900, 899 } },
        { "equal", SAME, BECAUSE(EXACT), 3, 1, { 900, 900, 900, 900 } },
        { "piecewise", WORSE, BECAUSE(EXACT), 7, 1, { 90, 90, 95, 95, NAN, 95, 800, 801 } },
        { "inherited", SAME, BECAUSE(EXACT), 4, 1, { 900, 900, 900, 950, 950 } },
        { "too few to know", SAME, BECAUSE(NOISE), 1, 1, { 900, 901 } },
        { "flickers", SAME, BECAUSE(NOISE), 6, 1, { 900, 900, 901, 900, 900, 900, 901 } },
        { "once of twice", SAME, BECAUSE(NOT_REPEATED), 3, 2, { 9, 9, 9, 10, 9 } },
        { "zero stays", SAME, BECAUSE(EXACT), 1, 1, { 0, 0 } },
        { "from zero", WORSE, BECAUSE(EXACT), 1, 1, { 0, 2 } },
        { "to zero", BETTER, BECAUSE(EXACT), 1, 1, { 1, 0 } },
        { "nearly, small",
          SAME,
          BECAUSE(SMALL),
          5,
          1,
          { 9e6, 9000004, 9000001, 9000007, 9000002, 9.1e6 } },
        { "nearly, large",
          WORSE,
          BECAUSE(EVIDENCE),
          5,
          1,
          { 9e6, 9000004, 9000001, 9000007, 9000002, 1e7 } },
    };

    (void)state;
    check_literals(cases, SIM_COUNT(cases),
                   (bdb_gate_series){ .worse = 1, .countable = true, .min_effect = NAN });
}

static void test_timings_that_are_few_rounded_or_not_positive(void **state)
{
    static const literal cases[] = {
        { "1 v 1, double", WORSE, BECAUSE(SHORT_HISTORY), 1, 1, { 10, 20 } },
        { "1 v 1, half", BETTER, BECAUSE(SHORT_HISTORY), 1, 1, { 10, 5 } },
        { "1 v 1, 10 %", UNSURE, BECAUSE(SHORT_HISTORY), 1, 1, { 10, 11 } },
        { "1 v 1, 3 %", SAME, BECAUSE(SHORT_HISTORY), 1, 1, { 10, 10.3 } },
        { "1 v 3, 10 %", UNSURE, BECAUSE(SHORT_HISTORY), 1, 3, { 10, 11, 11.1, 11 } },
        { "coarse, a tick", SAME, BECAUSE(NOISE), 6, 1, { 40, 40, 40, 40, 40, 40, 41 } },
        { "coarse, slower", WORSE, BECAUSE(EVIDENCE), 6, 1, { 40, 40, 40, 40, 40, 40, 55 } },
        { "drops to zero", BETTER, BECAUSE(EVIDENCE), 5, 1, { 40, 41, 40, 39, 40, 0 } },
        { "around zero", SAME, BECAUSE(NOISE), 6, 1, { -1, 2, 0, 1, -2, 0, 1 } },
        { "negative", WORSE, BECAUSE(EVIDENCE), 5, 1, { -40, -41, -40, -39, -40, -10 } },
        { "extreme", WORSE, BECAUSE(SHORT_HISTORY), 2, 1, { 1e-300, 1e-300, 1e300 } },
    };

    (void)state;
    check_literals(cases, SIM_COUNT(cases), (bdb_gate_series){ .worse = 1, .min_effect = NAN });
}

static void test_an_explicit_minimum_effect_is_obeyed(void **state)
{
    static const literal cases[] = {
        { "exact, under", SAME, BECAUSE(SMALL), 3, 1, { 100, 100, 100, 129 } },
        { "exact, at", WORSE, BECAUSE(EXACT), 3, 1, { 100, 100, 100, 130 } },
        { "noisy, under", SAME, BECAUSE(SMALL), 6, 1, { 100, 101, 99, 100, 102, 99, 127 } },
        { "noisy, over", WORSE, BECAUSE(EVIDENCE), 6, 1, { 100, 101, 99, 100, 102, 99, 133 } },
    };

    (void)state;
    check_literals(cases, SIM_COUNT(cases),
                   (bdb_gate_series){ .worse = 1, .countable = true, .min_effect = 0.3 });
}

static void test_one_run_a_side_assumes_a_shared_machine(void **state)
{
    static const size_t sizes[] = { 1, 2, 3, 3000 };
    static const struct {
        double factor;
        bdb_finding finding;
    } cases[] = { { 2, WORSE }, { 1.1, UNSURE }, { 1.03, SAME }, { 0.9, SAME }, { 0.5, BETTER } };

    (void)state;
    for (size_t i = 0; i < SIM_COUNT(cases) * SIM_COUNT(sizes) * 4; i++) {
        size_t c = i / 4 % SIM_COUNT(cases), count = sizes[i / 4 / SIM_COUNT(cases)];
        size_t slowed = i % 2 ? count : 1;
        int worse = i / 2 % 2 ? 1 : -1;
        sim s = sim_new((sim_plan){ .count = count, .runs = 1, .trials = 1 });

        for (size_t j = 0; j < count; j++)
            s.series[j].worse = worse;
        sim_slow(&s, slowed, pow(cases[c].factor, worse));
        sim_judge(&s);
        SIM_EXPECT(sim_found(&s, 0, slowed, cases[c].finding) == slowed &&
                       sim_found(&s, slowed, count, SAME) == count - slowed &&
                       sim_asks(&s) == (cases[c].finding == UNSURE),
                   "%zu of %zu series times %g", slowed, count, cases[c].factor);
        sim_free(&s);
    }
}

static void test_a_step_that_the_baseline_took_is_not_blamed(void **state)
{
    (void)state;
    for (size_t i = 0; i < 60; i++) {
        size_t ago = 1 + i % 5, count = i % 2 ? 20 : 1 + i % 3, stepped = i % 4 == 3 ? count : 1;
        sim s = quiet_suite(count, 1, i);

        for (size_t j = 0; j < stepped; j++)
            sim_step(&s, j, s.input.runs - ago, 1.25);
        sim_judge(&s);
        SIM_EXPECT(s.results[0].finding != WORSE, "case %zu is blamed", i);
        if (ago == 2 && count == 1)
            expect("two runs ago", &s.results[0], SAME, BECAUSE(INHERITED));
        sim_slow(&s, 1, 1.25);
        sim_judge(&s);
        SIM_EXPECT(s.results[0].finding == WORSE, "case %zu hides a further slowdown", i);
        sim_free(&s);
    }
}

static void test_a_spike_in_the_last_run_hides_nothing_silently(void **state)
{
    (void)state;
    for (size_t i = 0; i < 24; i++) {
        sim s = quiet_suite(i % 2 ? 30 : 1, 1 + i % 3, i);

        sim_row(&s, 0)[s.input.runs - 1] *= i < 12 ? 1.3 : 3;
        sim_slow(&s, 1, 1.3);
        sim_judge(&s);
        expect("spike", &s.results[0], UNSURE, BECAUSE(INHERITED));
        assert_false(s.results[0].rerun); /* only the baseline's next run can settle it */
        sim_free(&s);
    }
}

static void test_the_whole_suite_never_moves_silently(void **state)
{
    static const struct {
        double factor;
        size_t trials;
        bdb_finding finding;
    } cases[] = {
        { 1.05, 1, UNSURE }, { 1.15, 1, UNSURE }, { 1.1, 2, WORSE },
        { 1.3, 1, WORSE },   { 3, 1, WORSE },     { 0.5, 1, BETTER },
    };

    (void)state;
    for (size_t i = 0; i < 2 * SIM_COUNT(cases); i++) {
        size_t c = i / 2, count = i % 2 ? 400 : 6;
        sim s = quiet_suite(2 * count, cases[c].trials, i);

        for (size_t j = 0; j < 2 * count; j++)
            s.series[j].group = j < count ? 7 : 9;
        sim_slow(&s, count, cases[c].factor);
        sim_judge(&s);
        SIM_EXPECT(s.suite.finding == cases[c].finding, "case %zu: %d", i, s.suite.finding);
        assert_int_equal(s.suite.group, 7);
        assert_int_equal(s.suite.rerun, cases[c].finding == UNSURE);
        assert_true(fabs((1 + s.suite.change) / cases[c].factor - 1) < 0.02);
        assert_true(sim_found(&s, 0, count, cases[c].finding) >= count * 9 / 10);
        assert_int_equal(sim_found(&s, count, 2 * count, WORSE), 0);
        sim_free(&s);
    }
}

static void test_each_pass_has_its_reason(void **state)
{
    sim s = quiet_suite(20, 2, 1);
    size_t runs = s.input.runs;

    (void)state;
    sim_row(&s, 0)[runs] *= 1.5;
    for (size_t i = 3; i < runs - 2; i += 7)
        sim_row(&s, 1)[i] *= 1.4;
    sim_step(&s, 1, runs, 1.4);
    s.input.trials = 1;
    sim_judge(&s);
    expect("spike", &s.results[0], WORSE, BECAUSE(EVIDENCE));
    expect("spiky", &s.results[1], SAME, BECAUSE(SEEN_BEFORE));
    expect("unmoved", &s.results[2], SAME, BECAUSE(NOISE));
    s.input.trials = 2;
    sim_judge(&s);
    expect("spike, rerun", &s.results[0], SAME, BECAUSE(NOT_REPEATED));
    sim_free(&s);

    s = quiet_suite(20, 1, 2);
    for (size_t j = 0; j < 20; j++)
        for (size_t i = 0; i <= runs; i += 2)
            sim_row(&s, j)[i] *= 1.2;
    sim_judge(&s);
    expect("slow machine", &s.results[0], SAME, BECAUSE(MACHINE));
    assert_false(sim_fails(&s) || s.suite.rerun);
    sim_free(&s);
}

static void test_requests_for_a_rerun_end(void **state)
{
    (void)state;
    for (size_t i = 0; i < 100; i++) {
        sim s = sim_new((sim_plan){
            .count = 8, .runs = 1 + i % 20, .trials = 3 + i % 18, .noise = 0.03, .seed = i });
        sim_slow(&s, i % 2 ? 8 : 1, 1.07);
        sim_judge(&s);
        assert_false(sim_asks(&s));
        sim_free(&s);
    }
}

static void test_a_group_that_ran_once_may_still_ask(void **state)
{
    sim s = quiet_suite(20, 4, 5);

    (void)state;
    for (size_t j = 0; j < 20; j++) {
        s.series[j].group = j / 10;
        for (size_t i = s.input.runs; j < 10 && i < s.width - 1; i++)
            sim_row(&s, j)[i] = NAN;
    }
    sim_slow(&s, 10, 1.1);
    sim_judge(&s);
    assert_true(s.suite.finding == UNSURE && s.suite.rerun && s.results[0].rerun);
    sim_free(&s);
}

static sim ragged_suite(uint64_t seed)
{
    sim s = sim_new((sim_plan){ .count = 1 + seed % 30,
                                .runs = 1 + seed * 7 % 45,
                                .trials = 1 + seed % 4,
                                .noise = 0.02,
                                .machine = 0.02,
                                .shape = SIM_MIXED,
                                .seed = seed });
    for (size_t j = 0; j < s.input.count; j++) {
        size_t born = (size_t)(sim_uniform(&s) * sim_uniform(&s) * (double)s.input.runs);
        s.series[j].group = j / 12;
        s.series[j].want_limit = true;
        sim_step(&s, j, s.input.runs, exp(j % 3 ? 0 : 0.2 * sim_normal(&s)));
        for (size_t i = 0; i < s.width; i++)
            if (i != born && i != s.width - 1 && (i < born || sim_uniform(&s) < 0.1))
                sim_row(&s, j)[i] = NAN;
    }
    return s;
}

static void test_limits_agree_with_findings_despite_gaps(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        sim s = ragged_suite(seed);
        sim_judge(&s);
        for (const bdb_gate_result *r = s.results; r < s.results + s.input.count; r++) {
            assert_true(isfinite(r->baseline) && isfinite(r->candidate) && isfinite(r->noise));
            assert_true(r->limit > r->baseline && r->level_from < s.input.runs);
            assert_int_equal(r->finding == WORSE, r->candidate >= r->limit);
        }
        sim_free(&s);
    }
}

static void test_rates_mirror_times_in_any_unit(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed += 4) { /* one trial, so that medians mirror too */
        sim times = ragged_suite(seed), rates = ragged_suite(seed);
        for (size_t j = 0; j < rates.input.count; j++) {
            times.series[j].min_effect = 0.025;
            rates.series[j].min_effect = 1 - 1 / 1.025;
            rates.series[j].worse = -1;
            for (size_t i = 0; i < rates.width; i++)
                sim_row(&rates, j)[i] = 1e9 / sim_row(&rates, j)[i];
        }
        sim_judge(&times);
        sim_judge(&rates);
        for (size_t j = 0; j < rates.input.count; j++) {
            assert_int_equal(rates.results[j].finding, times.results[j].finding);
            assert_true(fabs(rates.results[j].limit * times.results[j].limit / 1e9 - 1) < 0.01);
        }
        sim_free(&times);
        sim_free(&rates);
    }
}

static void test_series_without_a_direction_affect_no_other(void **state)
{
    sim s = quiet_suite(300, 1, 3);

    (void)state;
    s.series[0].want_limit = true;
    s.input.count = 5;
    sim_judge(&s);
    double limit = s.results[0].limit;
    for (size_t j = 5; j < 300; j++) {
        s.series[j].worse = 0;
        sim_step(&s, j, s.input.runs, j == 5 ? 1.5 : j == 6 ? 0.5 : 1 + (double)(j % 9) / 100);
    }
    s.input.count = 300;
    sim_judge(&s);
    assert_true(s.results[0].limit == limit);
    assert_int_equal(sim_found(&s, 5, 7, CHANGED), 2);
    assert_false(sim_fails(&s) || sim_asks(&s));
    sim_free(&s);
}

static void test_sensitivity_predicts_findings(void **state)
{
    sim s = quiet_suite(10, 2, 4);
    bdb_gate_reach reach[10];

    (void)state;
    for (size_t i = 0; i < s.width; i++)
        sim_row(&s, 9)[i] = 64;
    s.series[9].countable = true;
    assert_true(bdb_gate_sensitivity(&s.input, reach));
    assert_true(reach[9].one_run == 0 && reach[9].noise == 0);
    assert_true(reach[0].noise > 0.007 && reach[0].noise < 0.016);
    assert_true(reach[0].two_runs < reach[0].one_run && reach[0].one_run < 0.1);

    s.input.trials = 1;
    sim_judge(&s);
    double level = s.results[0].baseline;
    sim_row(&s, 0)[s.input.runs] = level * (1 + 1.5 * reach[0].one_run);
    sim_judge(&s);
    assert_true(s.results[0].finding == WORSE && s.results[0].marginal);
    sim_row(&s, 0)[s.input.runs] = level * (1 + 0.5 * reach[0].one_run);
    sim_judge(&s);
    assert_int_not_equal(s.results[0].finding, WORSE);
    sim_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_counts_that_never_vary_need_no_margin),
        cmocka_unit_test(test_timings_that_are_few_rounded_or_not_positive),
        cmocka_unit_test(test_an_explicit_minimum_effect_is_obeyed),
        cmocka_unit_test(test_one_run_a_side_assumes_a_shared_machine),
        cmocka_unit_test(test_a_step_that_the_baseline_took_is_not_blamed),
        cmocka_unit_test(test_a_spike_in_the_last_run_hides_nothing_silently),
        cmocka_unit_test(test_the_whole_suite_never_moves_silently),
        cmocka_unit_test(test_each_pass_has_its_reason),
        cmocka_unit_test(test_requests_for_a_rerun_end),
        cmocka_unit_test(test_a_group_that_ran_once_may_still_ask),
        cmocka_unit_test(test_limits_agree_with_findings_despite_gaps),
        cmocka_unit_test(test_rates_mirror_times_in_any_unit),
        cmocka_unit_test(test_series_without_a_direction_affect_no_other),
        cmocka_unit_test(test_sensitivity_predicts_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
