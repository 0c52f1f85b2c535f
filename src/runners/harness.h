/* runners/harness.h: what every suite measures with: settings, outcomes and test data.
 *
 * Each case ends as ok, skipped or failed, and only an ok case gives values. */
#ifndef BDB_RUNNERS_HARNESS_H
#define BDB_RUNNERS_HARNESS_H
#include "runners/suite.h"
#include "schema/result.h"

#include <stdio.h>

struct bdb_harness {
    const bdb_suite *suite;
    bool quick;
    bdb_strings assignments;
    FILE *out, *log;
    bdb_arena arena;
    bool failed;
};

/* The whole of a suite's process: gives its exit status. */
int bdb_harness_main(const bdb_suite *suite, const bdb_strings *arguments, FILE *out, FILE *log);

uint64_t bdb_harness_setting(const bdb_harness *harness, const char *name, uint64_t otherwise);
void bdb_harness_log(const bdb_harness *harness, const char *format, ...) BDB_PRINTF(2, 3);

/* Each prints one line, at once, with the suite as its benchmark. */
void bdb_harness_ok(bdb_harness *harness, const bdb_result *result);
void bdb_harness_skip(bdb_harness *harness, const bdb_result *result, const char *reason);
void bdb_harness_fail(bdb_harness *harness, const bdb_result *result, const char *reason);

/* Element `index` of SplitMix64's sequence, so that any element can be recomputed on its own. */
#define BDB_DEFAULT_SEED 42
static inline uint64_t bdb_random_bits(uint64_t seed, uint64_t index)
{
    uint64_t z = seed + (index + 1) * 0x9E3779B97F4A7C15U;

    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double bdb_uniform(uint64_t seed, uint64_t index)
{
    return (double)(bdb_random_bits(seed, index) >> 11) * 0x1p-53;
}

/* Within `tolerance` of `expected`, relative to it. NaN never is. */
static inline bool bdb_is_close(double got, double expected, double tolerance)
{
    return __builtin_fabs(got - expected) <= tolerance * __builtin_fabs(expected);
}

#endif
