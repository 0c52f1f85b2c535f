/* schema/samples.h: from benchmark_values as written to doubles. */
#ifndef BDB_SCHEMA_SAMPLES_H
#define BDB_SCHEMA_SAMPLES_H
#include "schema/split.h"

/* Reads `record->values`, which is valid JSON, and sets its samples (kept in `storage`) and their
 * spelling. Numbers may be in strings, a lone value needs no brackets, and true and false are 1
 * and 0. NaN, infinities and null are counted in `fault->dropped`. */
bool bdb_samples_read(bdb_record *record, bdb_buf *storage, bdb_split_fault *fault);

#endif
