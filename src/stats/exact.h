/* stats/exact.h: counts and sizes that change only when the code does, and so need no margin. */
#ifndef BDB_STATS_EXACT_H
#define BDB_STATS_EXACT_H
#include "stats/gate.h"

/* Is the series free of noise? Trials that repeat each other count in favour. So does zero, on
 * either side of a constant history: noise is a share of a value, and cannot lead to or from it. */
bool bdb_exact_is(const bdb_gate_series *series, size_t runs, size_t trials);

/* Holds every trial against the latest baseline value. `result->candidate` must be set. */
void bdb_exact_judge(const bdb_gate_series *series, size_t runs, size_t trials,
                     bdb_gate_result *result);

/* The smallest change that counts, as a fraction: zero unless the user set one. */
double bdb_exact_min_effect(const bdb_gate_series *series);

#endif
