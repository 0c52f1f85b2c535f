#include "upload/sigv4.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <time.h>

/* The secret keys a hash of the day, which keys one of the region, and so on. */
static bool signature_of(const char *text, const bdb_sigv4 *who, const char *day, bdb_arena *arena,
                         bdb_digest *signature)
{
    const char *steps[] = { day, who->region, "s3", "aws4_request", text };
    bdb_str key = bdb_str_of(bdb_arena_printf(arena, "AWS4%s", who->secret));
    unsigned char keys[BDB_COUNT(steps)][SHA256_DIGEST_LENGTH];

    for (size_t i = 0; i < BDB_COUNT(steps); i++) {
        if (!HMAC(EVP_sha256(), key.ptr, (int)key.len, (const unsigned char *)steps[i],
                  strlen(steps[i]), keys[i], NULL))
            return false;
        key = (bdb_str){ (const char *)keys[i], sizeof keys[i] };
    }
    for (size_t i = 0; i < key.len; i++)
        snprintf(signature->hex + 2 * i, 3, "%02x", (unsigned char)key.ptr[i]);
    return true;
}

static bool sign(const bdb_request *request, bdb_arena *arena, bdb_strings *headers, bdb_error *err)
{
    const bdb_sigv4 *who = request->signer;
    const char *scheme_end = strstr(request->url, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : request->url;
    const char *path = host + strcspn(host, "/"), *query = path + strcspn(path, "?");
    char moment[sizeof "20250131T235959Z"], day[sizeof "20250131"];
    bdb_digest summary, signature;
    time_t now = time(NULL);
    struct tm utc;

    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    strftime(day, sizeof day, "%Y%m%d", &utc);

    const struct {
        const char *name, *value;
    } sorted[] = {
        { "host", bdb_arena_copy(arena, (bdb_str){ host, (size_t)(path - host) }) },
        { "x-amz-content-sha256", who->body.hex },
        { "x-amz-date", moment },
        { "x-amz-security-token", who->token },
    };
    const char *names = "", *lines = "";
    for (size_t i = 0; i < BDB_COUNT(sorted) && sorted[i].value; i++) {
        names = bdb_arena_printf(arena, "%s%s%s", names, i ? ";" : "", sorted[i].name);
        lines = bdb_arena_printf(arena, "%s%s:%s\n", lines, sorted[i].name, sorted[i].value);
        bdb_strings_add(headers, arena,
                        bdb_arena_printf(arena, "%s: %s", sorted[i].name, sorted[i].value));
    }

    const char *scope = bdb_arena_printf(arena, "%s/%s/s3/aws4_request", day, who->region);
    const char *canonical =
        bdb_arena_printf(arena, "%s\n%.*s\n%s\n%s\n%s\n%s", request->method, (int)(query - path),
                         path, query + (*query == '?'), lines, names, who->body.hex);
    if (!bdb_sha256(bdb_str_of(canonical), &summary, err))
        return false;
    if (!signature_of(
            bdb_arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", moment, scope, summary.hex),
            who, day, arena, &signature))
        return bdb_fail(err, BDB_SYSTEM, "OpenSSL could not sign a request");
    bdb_strings_add(headers, arena,
                    bdb_arena_printf(arena,
                                     "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, "
                                     "SignedHeaders=%s, Signature=%s",
                                     who->key_id, scope, names, signature.hex));
    return bdb_arena_check(arena, err);
}

bool bdb_sigv4_attach(bdb_sigv4 *signer, bdb_request *request, bdb_error *err)
{
    request->sign = sign;
    request->signer = signer;
    return bdb_sha256(request->body.ptr ? request->body : BDB_STR(""), &signer->body, err);
}
