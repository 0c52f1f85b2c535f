#include "serve/listener.h"

#include "base/str.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool describe(bdb_listener *listener)
{
    char port[8];

    if (getnameinfo((struct sockaddr *)&listener->where, listener->size, listener->address,
                    sizeof listener->address, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    listener->port = (unsigned)strtoul(port, NULL, 10);
    return true;
}

bool bdb_listener_locate(bdb_listener *listener, const char *address, unsigned port, bdb_error *err)
{
    struct addrinfo wanted = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                               .ai_socktype = SOCK_STREAM };
    struct addrinfo *found = NULL;
    char service[16];

    snprintf(service, sizeof service, "%u", port);

    bool ok = getaddrinfo(bdb_same(address, "localhost") ? "127.0.0.1" : address, service, &wanted,
                          &found) == 0;
    if (ok) {
        listener->size = found->ai_addrlen;
        memcpy(&listener->where, found->ai_addr, found->ai_addrlen);
        freeaddrinfo(found);
    }
    return (ok && describe(listener)) ||
           bdb_fail(err, BDB_USAGE,
                    "expected an address of this machine such as 127.0.0.1, ::1 or 0.0.0.0, found "
                    "'%s'",
                    address);
}

int bdb_listener_open(bdb_listener *listener, bdb_error *err)
{
    struct sockaddr *where = (struct sockaddr *)&listener->where;
    int fd = socket(where->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), yes = 1;

    /* Without reuse, a restart would have to wait for the last connections to time out. */
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(fd, where, listener->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, where, &listener->size) == 0 && describe(listener))
        return fd;
    bdb_fail(err, BDB_SYSTEM, "cannot listen on port %u of %s: %s%s", listener->port,
             listener->address, strerror(errno),
             errno == EADDRINUSE || errno == EACCES ? "; choose another with --port, or 0 for any"
                                                    : "");
    if (fd >= 0)
        close(fd);
    return -1;
}
