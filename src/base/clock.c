#include "base/clock.h"

#include <errno.h>
#include <time.h>

double bdb_monotonic(void)
{
    struct timespec now = { 0 };

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void bdb_sleep(double seconds)
{
    struct timespec left = { .tv_sec = (time_t)seconds };

    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

bdb_day bdb_local_day(int64_t epoch)
{
    time_t time = (time_t)epoch;
    struct tm parts = { 0 };
    bdb_day day = { 0 };

    tzset();
    localtime_r(&time, &parts);
    strftime(day.date, sizeof day.date, "%Y-%m-%d", &parts);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1; /* the clocks may have changed since midnight */
    day.midnight = mktime(&parts);
    return day;
}
