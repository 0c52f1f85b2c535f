/* store/inputs.h: knowing a file again when its records carry no ids of their own.
 *
 * Outside CI, two runs may give an equal record, so records cannot be matched one by one. A file is
 * an earlier input, or that input with lines appended, if it starts with all of its records and
 *
 *   - the checkout and the overrides are as they were, or
 *   - it is the same file, not written since, with the same overrides, or
 *   - it is the same file of lines, and has grown.
 *
 * So results left over from another commit are not stamped again, while a harness that writes the
 * very same counts at a new commit has made a new run. */
#ifndef BDB_STORE_INPUTS_H
#define BDB_STORE_INPUTS_H
#include "formats/format.h"
#include "schema/stamp.h"
#include "store/store.h"

typedef struct {
    int64_t head, records, chain; /* of the records seen so far */
    int64_t place, modified, overrides, tree;
} bdb_input;

bdb_input bdb_input_of(const bdb_stream *stream, const bdb_context *context);

/* Call with each record before it is stamped. */
void bdb_input_extend(bdb_input *input, const bdb_record *record);

typedef struct {
    int64_t records; /* how many, from the start of the file, are stored already */
    bool untouched;  /* it is on record just as it is */
} bdb_recalled;

/* Reads as much of the stream as it needs and rewinds it. The points of the records that it
 * recognises are listed under `file`. */
bool bdb_input_recall(bdb_store *store, const bdb_input *input, const bdb_format *format,
                      bdb_stream *stream, int64_t file, bdb_recalled *recalled, bdb_error *err);

bool bdb_input_remember(bdb_store *store, const bdb_input *input, int64_t file, bdb_error *err);

#endif
