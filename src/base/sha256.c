/* Apart from the other hashes, so that a program that uses only those links no OpenSSL. */
#include "base/hash.h"

#include <openssl/sha.h>
#include <stdio.h>

bool bdb_sha256(bdb_str bytes, bdb_digest *digest, bdb_error *err)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];

    if (!SHA256((const unsigned char *)bytes.ptr, bytes.len, raw))
        return bdb_fail(err, BDB_SYSTEM, "OpenSSL could not compute a SHA-256");
    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(digest->hex + 2 * i, 3, "%02x", raw[i]);
    return true;
}
