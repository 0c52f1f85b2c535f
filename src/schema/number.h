/* schema/number.h: numbers and times, to and from text, without loss. */
#ifndef BDB_SCHEMA_NUMBER_H
#define BDB_SCHEMA_NUMBER_H
#include "base/str.h"

typedef struct {
    char text[32];
} bdb_numeral;

/* The fewest digits that read back as the same double. */
bdb_numeral bdb_number_text(double value);

/* A decimal number, "nan" or "inf", with nothing but spaces around it. */
bool bdb_number_parse(bdb_str text, double *value);

/* Epoch seconds from a count of seconds, milli-, micro- or nanoseconds, or from an ISO 8601 date
 * (UTC unless it has an offset). */
bool bdb_time_parse(bdb_str text, int64_t *seconds);

/* As 2025-01-31T23:59:00Z. */
bdb_numeral bdb_time_text(int64_t seconds);

#endif
