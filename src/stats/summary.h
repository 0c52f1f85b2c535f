/* stats/summary.h: order statistics of a sample. */
#ifndef BDB_STATS_SUMMARY_H
#define BDB_STATS_SUMMARY_H
#include <stddef.h>

/* The median of the finite values, or NaN if there are none. Reorders `values`. */
double bdb_median(double *values, size_t count);

#endif
