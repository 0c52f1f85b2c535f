/* How often the gate is right, over many seeded histories. */
#include "stats_sim.h"

typedef struct {
    double fails, asks, still_fails; /* shares of runs; the last after a rerun where it may help */
} alarms;

static alarms false_alarms(sim_plan plan, size_t repeats)
{
    alarms rate = { 0 };
    double one = 1 / (double)repeats;

    plan.trials = 2;
    for (plan.seed = 0; plan.seed < repeats; plan.seed++) {
        sim s = sim_new(plan);
        s.input.trials = 1;
        sim_judge(&s);
        rate.fails += one * sim_fails(&s);
        rate.asks += one * sim_asks(&s);
        if (sim_fails(&s) || sim_asks(&s)) {
            s.input.trials = 2;
            sim_judge(&s);
            rate.still_fails += one * sim_fails(&s);
        }
        sim_free(&s);
    }
    return rate;
}

static void test_clean_runs_pass_whatever_the_noise(void **state)
{
    static const struct {
        const char *name;
        sim_plan plan;
        double fails;
    } cases[] = {
        { "normal", { .runs = 30, .noise = 0.02 }, 0.02 },
        { "noisy", { .runs = 30, .noise = 0.08 }, 0.02 },
        { "shared machine", { .runs = 30, .noise = 0.015, .machine = 0.06 }, 0.03 },
        { "heavy tails", { .runs = 50, .noise = 0.015, .shape = SIM_HEAVY }, 0.05 },
        { "two levels", { .runs = 30, .noise = 0.015, .shape = SIM_TWO_LEVEL }, 0.02 },
        { "earlier steps", { .runs = 30, .noise = 0.015, .shape = SIM_STEPPED }, 0.02 },
        /* The first spike of a series looks just like a regression, until the rerun. */
        { "spikes", { .runs = 60, .noise = 0.015, .shape = SIM_SPIKY }, 0.12 },
        { "short", { .runs = 4, .noise = 0.05 }, 0.02 },
    };

    (void)state;
    for (size_t i = 0; i < SIM_COUNT(cases); i++) {
        sim_plan plan = cases[i].plan;
        plan.count = 10;
        alarms rate = false_alarms(plan, 300);
        SIM_EXPECT(rate.fails <= cases[i].fails && rate.asks <= 0.25 && rate.still_fails <= 0.03,
                   "%s: %.3f fail, %.3f ask, %.3f fail twice", cases[i].name, rate.fails, rate.asks,
                   rate.still_fails);
    }
}

static void test_large_suites_are_as_quiet_as_small_ones(void **state)
{
    static const struct {
        sim_plan plan;
        size_t repeats;
    } cases[] = {
        { { .count = 1000, .runs = 25, .noise = 0.02, .machine = 0.03 }, 20 },
        { { .count = 1000, .runs = 25, .noise = 0.02, .shape = SIM_HEAVY }, 20 },
        { { .count = 5000, .runs = 20, .noise = 0.02, .shape = SIM_MIXED }, 4 },
    };

    (void)state;
    for (size_t i = 0; i < SIM_COUNT(cases); i++) {
        alarms rate = false_alarms(cases[i].plan, cases[i].repeats);
        SIM_EXPECT(rate.fails <= 0.051 && rate.asks <= 0.251, "case %zu: %.2f fail, %.2f ask", i,
                   rate.fails, rate.asks);
    }
}

/* The share of the slowed series that have `finding`. */
static double found_share(sim_plan plan, size_t slowed, double factor, bdb_finding finding)
{
    size_t repeats = 1 + 500 / (plan.count + 8), found = 0;

    for (plan.seed = 0; plan.seed < repeats; plan.seed++) {
        sim s = sim_new(plan);
        sim_slow(&s, slowed, factor);
        sim_judge(&s);
        found += sim_found(&s, 0, slowed, finding);
        sim_free(&s);
    }
    return (double)found / (double)(repeats * slowed);
}

static void test_obvious_changes_are_found_at_any_suite_size(void **state)
{
    static const size_t sizes[] = { 1, 2, 3, 12, 200, 5000 };
    static const struct {
        sim_plan plan;
        double part, factor;
    } cases[] = {
        { { .runs = 20, .trials = 1, .noise = 0.02 }, 0, 1.2 },
        { { .runs = 50, .trials = 1, .noise = 0.01, .shape = SIM_STEPPED }, 0, 1.2 },
        { { .runs = 20, .trials = 1, .noise = 0.01 }, 0, 1 / 1.2 },
        { { .runs = 30, .trials = 1, .noise = 0.02 }, 0.25, 1.2 },
        { { .runs = 20, .trials = 1, .noise = 0.02 }, 0.5, 1.5 },
        { { .runs = 20, .trials = 2, .noise = 0.02 }, 0.5, 1.2 },
        { { .runs = 3, .trials = 3, .noise = 0.01 }, 0, 1.5 },
        { { .runs = 5, .trials = 5, .noise = 0.01 }, 0, 1.3 },
        { { .runs = 5, .trials = 5, .noise = 0.01 }, 1, 1.3 },
        { { .runs = 5, .trials = 1, .noise = 0.01 }, 0, 1.3 },
        { { .runs = 10, .trials = 1, .noise = 0.01 }, 0, 1.3 },
        { { .runs = 2, .trials = 1, .noise = 0.02 }, 0, 2 },
    };

    (void)state;
    for (size_t i = 0; i < SIM_COUNT(cases); i++) {
        for (size_t k = 0; k < SIM_COUNT(sizes); k++) {
            sim_plan plan = cases[i].plan;
            plan.count = sizes[k];
            size_t slowed = (size_t)fmax(cases[i].part * (double)plan.count, 1);
            double share = found_share(plan, slowed, cases[i].factor,
                                       cases[i].factor > 1 ? BDB_FOUND_WORSE : BDB_FOUND_BETTER);
            SIM_EXPECT(share >= 0.9, "case %zu, %zu series: %.2f", i, plan.count, share);
        }
    }
}

static void test_a_small_change_shows_through_a_noisy_machine(void **state)
{
    sim_plan plan = { .count = 12, .runs = 60, .trials = 1, .noise = 0.01, .machine = 0.04 };

    (void)state;
    assert_true(found_share(plan, 1, 1.12, BDB_FOUND_WORSE) >= 0.85);
}

static void test_more_trials_show_more(void **state)
{
    sim_plan plan = { .count = 10, .runs = 50, .trials = 1, .noise = 0.04 };

    (void)state;
    assert_true(found_share(plan, 1, 1.13, BDB_FOUND_WORSE) <= 0.3);
    for (plan.trials = 5; plan.trials <= 20; plan.trials += 5) {
        assert_true(found_share(plan, 1, 1.13, BDB_FOUND_WORSE) >= 0.85);
        assert_true(found_share(plan, 10, 1, BDB_FOUND_WORSE) <= 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_clean_runs_pass_whatever_the_noise),
        cmocka_unit_test(test_large_suites_are_as_quiet_as_small_ones),
        cmocka_unit_test(test_obvious_changes_are_found_at_any_suite_size),
        cmocka_unit_test(test_a_small_change_shows_through_a_noisy_machine),
        cmocka_unit_test(test_more_trials_show_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
