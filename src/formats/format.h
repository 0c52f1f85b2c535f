/* formats/format.h: the kinds of results file. A format is one file here and one row in
 * registry.c; it turns its input into v3 records. */
#ifndef BDB_FORMATS_FORMAT_H
#define BDB_FORMATS_FORMAT_H
#include "base/stream.h"
#include "schema/record.h"

typedef struct {
    const char *name, *summary;
    const char *endings; /* of the files to read in a folder, space-separated, less any ".gz" */

    /* "Is this mine?", from the start of the text. Never fails; `read` explains what is wrong. */
    bool (*sniff)(const char *head);
    bool (*read)(bdb_stream *stream, const bdb_sink *sink, bdb_error *err);
} bdb_format;

extern const bdb_format bdb_format_v3;

/* Looks at the start of the stream and rewinds it. NULL on failure. */
const bdb_format *bdb_format_detect(bdb_stream *stream, bdb_error *err);

/* Might a file of this name, found in a folder, hold results? */
bool bdb_format_wants(const char *path);

#endif
