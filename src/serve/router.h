/* serve/router.h: which route a request is for, and whether it may have it. Private to src/serve.
 */
#ifndef BDB_SERVE_ROUTER_H
#define BDB_SERVE_ROUTER_H
#include "serve/routes.h"

typedef enum {
    BDB_ROUTE_OPEN,   /* to anyone */
    BDB_ROUTE_ASSET,  /* needs the right to read, but no database */
    BDB_ROUTE_QUERY,  /* needs the right to read */
    BDB_ROUTE_VIEW,   /* the same, and shows that people are looking */
    BDB_ROUTE_WRITE,  /* needs the token */
    BDB_ROUTE_UPLOAD, /* the same, which may be in the body */
} bdb_route_kind;

typedef struct {
    const char *path; /* a star stands for one part */
    bdb_route_kind kind;
    bdb_handler *handle;
    const char *parameters; /* the names that it takes; NULL for any */
} bdb_route;

static inline bool bdb_route_writes(const bdb_route *route)
{
    return route->kind == BDB_ROUTE_WRITE || route->kind == BDB_ROUTE_UPLOAD;
}

/* Checks all that can be told without reading the body, and fills in the visit's address and
 * `admission`. NULL leaves a refusal in its response. */
const bdb_route *bdb_route_find(bdb_visit *visit);

#endif
