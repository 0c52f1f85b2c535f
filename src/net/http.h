/* net/http.h: the one HTTP transport: verified TLS, time limits, retries, and no secret in any
 * message. It never follows a redirect, so credentials go only where the user pointed. */
#ifndef BDB_NET_HTTP_H
#define BDB_NET_HTTP_H
#include "base/arena.h"
#include "base/buf.h"

typedef struct bdb_http bdb_http;

typedef struct {
    unsigned retries;
    double stall_limit; /* seconds without progress before an attempt is given up */
    bool allow_plain;   /* http:// beyond loopback */
    const bdb_notes *notes;
} bdb_http_options;

typedef struct {
    const char *method, *url;
    bdb_strings headers;
    bdb_str body;
    size_t reply_limit; /* the rest of a longer reply is not read; 0 for a small default */
    long also_retry;    /* a status that this service uses for "try again" */
    bool once;          /* the caller decides whether to try again; see bdb_http_pause */

    const char *ca_file;
    bdb_strings secrets; /* a reply that repeats one is not shown */
} bdb_request;

typedef struct {
    long status; /* 0 if no reply came */
    bdb_buf body;
    bool maybe_applied; /* an attempt failed in a way that the server may still have acted on */
} bdb_reply;

bdb_http *bdb_http_open(const bdb_http_options *options, bdb_error *err);
void bdb_http_close(bdb_http *http); /* accepts NULL */

/* Refuses an address that is malformed, holds credentials, or would send them in the clear. The
 * message does not repeat the address. */
bool bdb_http_check_url(const char *url, bool allow_plain, bdb_error *err);

/* Without the slashes at its end. */
bdb_str bdb_http_trim_url(bdb_str url);

/* True if a reply came, whatever its status. Release `reply->body` either way. */
bool bdb_http_send(bdb_http *http, const bdb_request *request, bdb_reply *reply, bdb_error *err);

/* A header of the last reply, by its name in any case; NULL if it has none. */
const char *bdb_http_header(const bdb_http *http, const char *name, bdb_arena *arena);

/* For a request that was sent `once`: might what went wrong with it pass? */
bool bdb_http_may_pass(const bdb_http *http);

/* Waits before trying again, for the time that `tries` earlier retries call for. False, at once, if
 * they are used up. */
bool bdb_http_pause(bdb_http *http, unsigned tries);

/* "HTTP 403: " and the start of the reply, fit to print. */
const char *bdb_http_describe(const bdb_request *request, const bdb_reply *reply, bdb_arena *arena);

/* Percent-encodes all but unreserved characters and slashes, in upper case as SigV4 needs. */
const char *bdb_http_encode_path(const char *path, bdb_arena *arena);
const char *bdb_http_encode_value(const char *value, bdb_arena *arena); /* slashes too */

#endif
