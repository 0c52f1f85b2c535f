/* upload/sigv4.h: Amazon's Signature Version 4, for S3.
 *
 * libcurl has a signer, but before 7.86 it leaves out the headers that S3 requires to be signed,
 * and Ubuntu 22.04 and RHEL 9 have such versions. */
#ifndef BDB_UPLOAD_SIGV4_H
#define BDB_UPLOAD_SIGV4_H
#include "net/http.h"

#include <time.h>

typedef struct {
    const char *key_id, *secret, *region;
    const char *token; /* of temporary credentials, or NULL */
} bdb_aws_identity;

/* Adds the headers that sign the request at `now`. Its address must be in canonical form already:
 * encoded by bdb_http_encode_path and bdb_http_encode_value, with its parameters in order. */
bool bdb_sigv4_sign(bdb_request *request, const bdb_aws_identity *who, time_t now, bdb_arena *arena,
                    bdb_error *err);

#endif
