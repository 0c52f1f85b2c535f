/* serve/service.h: from a request to its response. It knows no socket, so tests can call it.
 *
 * Any number of threads may use a service at once. Each request opens the database for itself, so
 * readers wait neither for a writer nor for each other; writers take turns. */
#ifndef BDB_SERVE_SERVICE_H
#define BDB_SERVE_SERVICE_H
#include "dashboard/dashboard.h"
#include "serve/access.h"

#define BDB_INFLATION 4 /* a body may unzip to this many times the limit on its size */

typedef struct bdb_service bdb_service;

/* Everything is borrowed for the service's life. */
typedef struct {
    const char *database; /* for readers it need not exist yet */
    bdb_dashboard_options rules;
    bdb_access access;
    size_t largest_body;
    bdb_notes log, faults; /* each upload; what the server itself could not do */
} bdb_service_options;

bdb_service *bdb_service_new(const bdb_service_options *options, bdb_error *err);
void bdb_service_free(bdb_service *service); /* accepts NULL */

/* Works out the dashboard's default branch before anyone asks, if that is due. Call it about once a
 * second, always from the same thread. */
void bdb_service_prepare(bdb_service *service);

typedef struct {
    size_t largest_body;
    bool is_writer; /* it has shown the token */
} bdb_admission;

/* Judges a request by its head, before its body is read. False leaves a finished refusal. */
bool bdb_service_admit(bdb_service *service, const bdb_call *call, bdb_admission *admission,
                       bdb_response *response);

/* Always leaves a finished response. Of a body that is too large, only the length is looked at. */
void bdb_service_answer(bdb_service *service, const bdb_call *call, bdb_response *response);

/* The response to a request that could not be served through no fault of its own. */
void bdb_service_fail(bdb_service *service, const bdb_call *call, const bdb_error *why,
                      bdb_response *response);

#endif
