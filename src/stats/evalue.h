/* stats/evalue.h: evidence about the centre of paired differences, which stays valid however often
 * one looks. Differences are logarithms of ratios.
 *
 * An e-value is what a bet against the hypothesis has made of a stake of 1. If the hypothesis
 * holds, the chance that it ever reaches 1/a is at most a (Ville's inequality). */
#ifndef BDB_STATS_EVALUE_H
#define BDB_STATS_EVALUE_H
#include <stddef.h>

typedef struct {
    const double *values; /* finite */
    size_t count;
} bdb_differences;

/* The evidence that the centre lies above `edge` (`way` +1), or below it (-1). */
double bdb_evalue(bdb_differences sample, double edge, int way);

/* The nearest value to `centre` on that side which the evidence rules out at 1/`chance`; infinite
 * while there is none. */
double bdb_evalue_bound(bdb_differences sample, double centre, int way, double chance);

#endif
