/* upload/target.h: a kind of place that results can be sent to. A target is one file here and one
 * row in registry.c. */
#ifndef BDB_UPLOAD_TARGET_H
#define BDB_UPLOAD_TARGET_H
#include "net/http.h"

typedef struct bdb_target bdb_target;

typedef struct {
    const bdb_target *target;
    const char *address; /* names the place in the outbox; holds no secret */
    const char *url;     /* where requests go */
    const char *prefix;  /* before every key; empty, or ends with a slash */
    const char *shown;   /* before a key in messages */
} bdb_destination;

typedef enum {
    BDB_PUT_STORED,
    BDB_PUT_SAME,    /* the key holds these very lines */
    BDB_PUT_TAKEN,   /* the key holds something else */
    BDB_PUT_EXISTS,  /* the key holds something, and we cannot see what */
    BDB_PUT_REFUSED, /* this object was not accepted, but another might be */
    BDB_PUT_FAILED,  /* there is no point in going on */
} bdb_put_outcome;

typedef struct {
    const char *key;
    bdb_str lines;
    bool maybe_applied; /* set if a failed attempt may have stored it all the same */
} bdb_put;

struct bdb_target {
    const char *scheme; /* what the address starts with */
    const char *example;
    size_t largest_object; /* bytes of lines */

    /* Reads the address. Needs no credentials, so that a dry run does not. */
    bool (*locate)(const char *address, bool allow_plain, bdb_arena *arena, bdb_destination *to,
                   bdb_error *err);

    /* Stores an object unless its key is in use. `err` is set for REFUSED and FAILED. */
    bdb_put_outcome (*put)(const bdb_destination *to, bdb_http *http, bdb_put *put,
                           bdb_arena *arena, bdb_error *err);
};

extern const bdb_target bdb_target_s3, bdb_target_uploader;

bool bdb_destination_parse(const char *address, bool allow_plain, bdb_arena *arena,
                           bdb_destination *to, bdb_error *err);

#endif
