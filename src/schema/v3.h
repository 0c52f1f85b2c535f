/* schema/v3.h: reading a file of v3 records.
 *
 * A file holds objects and arrays of objects in any mix, on one line each or on many. Memory is
 * bounded by the largest record. A bad record is reported to the sink and reading goes on. A file
 * that is cut off, or too broken to find the next record in, is an error: the caller must then
 * discard what was delivered. */
#ifndef BDB_SCHEMA_V3_H
#define BDB_SCHEMA_V3_H
#include "base/stream.h"
#include "schema/record.h"

/* How the messages about these two faults begin, after their place. */
#define BDB_V3_NOT_JSON "not valid JSON"
#define BDB_V3_TOO_LONG "a record or a line is longer than the limit"

bool bdb_v3_read(bdb_stream *stream, const bdb_sink *sink, bdb_error *err);

#endif
