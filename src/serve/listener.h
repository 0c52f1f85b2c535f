/* serve/listener.h: the socket that the server listens on. */
#ifndef BDB_SERVE_LISTENER_H
#define BDB_SERVE_LISTENER_H
#include "base/error.h"

#include <sys/socket.h>

typedef struct {
    char address[64]; /* in digits */
    unsigned port;

    /* Private. */
    struct sockaddr_storage where;
    socklen_t size;
} bdb_listener;

/* Reads an address in digits, or "localhost". It opens nothing and asks no name server. */
bool bdb_listener_locate(bdb_listener *listener, const char *address, unsigned port,
                         bdb_error *err);

/* Gives a listening socket, or -1. Port 0 becomes the one that the system chose. */
int bdb_listener_open(bdb_listener *listener, bdb_error *err);

#endif
