/* dashboard/dashboard.h: the dashboard's page, its assets and its JSON views. It knows no HTTP.
 *
 * Threads: any number may call bdb_dashboard_get at once, each with a store of its own. The page
 * and the assets never wait. Views wait for one another, and the first after a change in the
 * database reads a whole branch, so do not call it on a thread that other clients depend on.
 *
 * Caching: the handle keeps what it has worked out, and notices by itself when the database has
 * changed, whoever changed it. So no answer may be cached without asking again; `tag` makes that
 * cheap for the assets.
 *
 * The page has no inline script or style, loads nothing from another origin, and all its addresses
 * are relative. It needs no more than
 *   default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self' */
#ifndef BDB_DASHBOARD_DASHBOARD_H
#define BDB_DASHBOARD_DASHBOARD_H
#include "compare/config.h"
#include "store/store.h"

typedef struct bdb_dashboard bdb_dashboard;

/* Borrowed for the handle's life. `config` is never written to, and nobody else may write to it
 * meanwhile: a catalog does, so give others a copy. */
typedef struct {
    const bdb_config *config;
    const char *accept_folder; /* need not exist */
    bool use_git;              /* ask the working folder's checkout for ancestry and names */
} bdb_dashboard_options;

/* A copy for one catalog, which marks the rules that it uses. */
bool bdb_dashboard_copy_config(const bdb_dashboard_options *options, bdb_arena *arena,
                               bdb_config *copy, bdb_error *err);

bdb_dashboard *bdb_dashboard_new(const bdb_dashboard_options *options, bdb_error *err);
void bdb_dashboard_free(bdb_dashboard *dashboard); /* accepts NULL */

typedef struct {
    int status;       /* 200, 400, 404 or 500; the last three have the body {"error": "..."} */
    const char *type; /* for Content-Type */
    char tag[20];     /* for ETag, with its quotes; "" if there is none */
    bdb_buf body;     /* the caller releases it; empty if memory ran out */
} bdb_answer;

/* `path` is decoded, starts with a slash and has no query; `query` is decoded too, in any order.
 * The store must have no transaction open, and is left so. Only paths that start with "/view/" read
 * it or show any data; for the others it may be NULL. */
bdb_answer bdb_dashboard_get(bdb_dashboard *dashboard, bdb_store *store, const char *path,
                             const bdb_facts *query);

#endif
