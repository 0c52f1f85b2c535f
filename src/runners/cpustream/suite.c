/* cpustream: the bandwidth of main memory, by the STREAM kernels on every usable CPU. */
#include "base/clock.h"
#include "context/resources.h"
#include "runners/cpustream/measure.h"
#include "runners/harness.h"
#include "schema/facts.h"

#include <math.h>

#define LEAST_ELEMENTS ((uint64_t)1 << 25)
#define CACHES_PER_ARRAY 4 /* an array this many times the caches is mostly read from memory */
#define BYTES_PER_ELEMENT (3 * sizeof(double))

static const bdb_setting settings[] = {
    { "threads", "threads to use (default: every usable CPU)", 1, 8192 },
    { "elements", "doubles in each array (default: 32M, or four times the caches)", 1, 1ULL << 36 },
    /* The values shrink by 4% each time, and must stay clear of the denormals. */
    { "iterations", "of the five kernels, the first not counted (default: 100; quick: 10)", 2,
      5000 },
    { "runs", "times to do it all, on fresh memory (default: 1)", 1, 100 },
    { "interval", "seconds between runs (default: 4)", 0, 600 },
    { 0 },
};

/* Powers of two, so that a little more or less free memory does not start a new series. */
static uint64_t default_elements(uint64_t cache, uint64_t memory)
{
    uint64_t elements = LEAST_ELEMENTS;

    while (elements * sizeof(double) < CACHES_PER_ARRAY * cache)
        elements *= 2;
    while (elements * BYTES_PER_ELEMENT > memory / 2 && elements * sizeof(double) > cache &&
           elements > 1 << 20)
        elements /= 2;
    return elements;
}

/* Gives the reason to skip, or NULL. */
static const char *make_plan(bdb_harness *harness, bdb_stream_plan *plan)
{
    bdb_arena *arena = &harness->arena;
    bdb_cpus cpus = bdb_cpus_read("", arena);
    uint64_t memory = bdb_free_memory("", arena);
    bdb_kernel_set sets[BDB_KERNEL_SETS];

    bdb_kernel_sets(sets);
    *plan = (bdb_stream_plan){
        .kernels = sets[0],
        .cpus = cpus.cpus,
        .threads = bdb_harness_setting(harness, "threads", cpus.usable),
        .elements =
            bdb_harness_setting(harness, "elements", default_elements(cpus.last_cache, memory)),
        .iterations = bdb_harness_setting(harness, "iterations", harness->quick ? 10 : 100),
    };
    if (plan->threads > cpus.count || !cpus.count)
        return bdb_arena_printf(arena, "needs %zu CPUs, and may use %zu", plan->threads,
                                cpus.count);
    if (plan->elements * BYTES_PER_ELEMENT > memory / 2)
        return bdb_arena_printf(arena, "needs %zu MiB, which is over half of the free memory",
                                plan->elements * BYTES_PER_ELEMENT >> 20);
    bdb_harness_log(harness, "%zu threads, 3 arrays of %.4g MiB, %zu iterations, %s", plan->threads,
                    (double)plan->elements * sizeof(double) / 0x1p20, plan->iterations,
                    plan->kernels.name);
    if (plan->elements * sizeof(double) < CACHES_PER_ARRAY * cpus.last_cache)
        bdb_harness_log(harness, "an array is under %d times the caches, so they are measured too",
                        CACHES_PER_ARRAY);
    if (plan->threads > cpus.usable)
        bdb_harness_log(harness, "the CPU quota is %zu, so threads will stall", cpus.usable);
    return NULL;
}

static bdb_result result_for(bdb_harness *harness, const bdb_stream_plan *plan, bdb_kernel kernel,
                             const char *metric)
{
    bdb_arena *arena = &harness->arena;
    bdb_result result = { .dtype = "fp64",
                          .device = "cpu",
                          .model = bdb_kernel_name(kernel),
                          .metric = metric,
                          .unit = "GB/s",
                          .better = "higher" };

    bdb_facts_add(&result.settings, arena, "threads",
                  bdb_arena_printf(arena, "%zu", plan->threads));
    bdb_facts_add(&result.settings, arena, "elements",
                  bdb_arena_printf(arena, "%zu", plan->elements));
    bdb_facts_add(&result.settings, arena, "iterations",
                  bdb_arena_printf(arena, "%zu", plan->iterations));
    bdb_facts_add(&result.observed, arena, "instructions", plan->kernels.name);
    return result;
}

/* `bandwidth` has a sample for each iteration; `best_bandwidth`, STREAM's figure, one for each run.
 */
static void report_kernel(bdb_harness *harness, const bdb_stream_plan *plan, bdb_kernel kernel,
                          const double *seconds, size_t runs)
{
    double *rates = BDB_NEW(&harness->arena, double, runs * plan->iterations);
    double *best = BDB_NEW(&harness->arena, double, runs);
    bdb_result every = result_for(harness, plan, kernel, "bandwidth");
    bdb_result peak = result_for(harness, plan, kernel, "best_bandwidth");

    if (!rates || !best)
        return;
    for (size_t run = 0; run < runs; run++) {
        const double *times = seconds + (run * BDB_KERNELS + kernel) * plan->iterations;

        for (size_t i = 1; i < plan->iterations; i++) {
            double rate = bdb_kernel_bytes(kernel, plan->elements) / times[i] / 1e9;

            rates[every.sample_count++] = rate;
            best[run] = fmax(best[run], rate);
        }
    }
    every.samples = rates;
    peak.samples = best;
    peak.sample_count = runs;
    bdb_harness_ok(harness, &every);
    bdb_harness_ok(harness, &peak);
}

static void run_cpustream(bdb_harness *harness)
{
    size_t runs = bdb_harness_setting(harness, "runs", 1);
    bdb_stream_plan plan;
    const char *reason = make_plan(harness, &plan);
    size_t per_run = BDB_KERNELS * plan.iterations;
    double *seconds = BDB_NEW(&harness->arena, double, runs *per_run);
    bdb_stream_outcome outcome = reason ? BDB_STREAM_NO_MEMORY : BDB_STREAM_OK;
    bdb_error err;

    for (size_t run = 0; seconds && outcome == BDB_STREAM_OK && run < runs; run++) {
        if (run)
            bdb_sleep((double)bdb_harness_setting(harness, "interval", 4));
        outcome = bdb_stream_measure(&plan, seconds + run * per_run, &err);
        reason = err.message;
    }
    /* Each kernel feeds the next, so a wrong result fails them all. */
    for (bdb_kernel kernel = 0; seconds && kernel < BDB_KERNELS; kernel++) {
        bdb_result result = result_for(harness, &plan, kernel, "bandwidth");

        if (outcome == BDB_STREAM_OK)
            report_kernel(harness, &plan, kernel, seconds, runs);
        else
            (outcome == BDB_STREAM_FAILED ? bdb_harness_fail : bdb_harness_skip)(harness, &result,
                                                                                 reason);
    }
}

const bdb_suite bdb_suite_cpustream = {
    .name = "cpustream",
    .summary = "main memory bandwidth: Copy, Mul, Add, Triad and Dot on every CPU",
    .settings = settings,
    .time_limit = 1800,
    .run = run_cpustream,
};
