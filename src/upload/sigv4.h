/* upload/sigv4.h: Amazon's Signature Version 4, for S3.
 *
 * libcurl has a signer, but before 7.86 it leaves out the headers that S3 requires to be signed,
 * and Ubuntu 22.04 and RHEL 9 have such versions. */
#ifndef BDB_UPLOAD_SIGV4_H
#define BDB_UPLOAD_SIGV4_H
#include "base/hash.h"
#include "net/http.h"

typedef struct {
    const char *key_id, *secret, *region;
    const char *token; /* of temporary credentials, or NULL */
    bdb_digest body;   /* filled in below */
} bdb_sigv4;

/* Has each attempt at the request signed anew, since a signature lasts 15 minutes. `signer` must
 * outlive them. The address must be in canonical form already: encoded by bdb_http_encode_path and
 * bdb_http_encode_value, with its parameters in order. */
bool bdb_sigv4_attach(bdb_sigv4 *signer, bdb_request *request, bdb_error *err);

#endif
