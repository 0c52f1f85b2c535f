/* serve/daemon.h: a service behind a socket, through libmicrohttpd. Each connection has a thread of
 * its own, so that none waits for another's client or query. */
#ifndef BDB_SERVE_DAEMON_H
#define BDB_SERVE_DAEMON_H
#include "serve/listener.h"
#include "serve/service.h"

typedef struct bdb_daemon bdb_daemon;

typedef struct {
    bdb_service *service;
    bdb_listener *listener;
    const char *certificate, *key; /* PEM text; both or neither */
    size_t most_connections;
    unsigned idle_limit; /* seconds */
} bdb_daemon_options;

/* Its threads take the caller's signal mask. NULL on failure. */
bdb_daemon *bdb_daemon_start(const bdb_daemon_options *options, bdb_error *err);

/* Takes no more connections, and finishes the requests in flight. One whose client still has not
 * sent it or taken the response after `idle_limit` is dropped; gives how many were. Accepts NULL.
 */
size_t bdb_daemon_stop(bdb_daemon *daemon);

#endif
