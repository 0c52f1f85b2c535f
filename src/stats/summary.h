/* stats/summary.h: order statistics of a sample. */
#ifndef BDB_STATS_SUMMARY_H
#define BDB_STATS_SUMMARY_H
#include <stddef.h>

/* The median of the finite values, or NaN if there are none. Reorders `values`. */
double bdb_median(double *values, size_t count);

/* The value that sorting would put at `rank`, which is below `count`. It is left there, with
 * nothing larger before it and nothing smaller after it. All values must be finite. */
double bdb_select(double *values, size_t count, size_t rank);

#endif
