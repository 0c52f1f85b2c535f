/* base/clock.h: elapsed time, and dates. */
#ifndef BDB_BASE_CLOCK_H
#define BDB_BASE_CLOCK_H
#include <stdint.h>

double bdb_monotonic(void); /* seconds from an arbitrary start */
void bdb_sleep(double seconds);

typedef struct {
    char date[16];    /* YYYY-MM-DD */
    int64_t midnight; /* the epoch second at which the day began */
} bdb_day;

bdb_day bdb_local_day(int64_t epoch);

#endif
