#include "serve/service.h"

#include "schema/emit.h"
#include "schema/scan.h"
#include "serve/routes.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#define QUERIES_AT_ONCE 16 /* each may hold a whole catalog in memory */
/* The uploader API's password is in its body, so that much is taken from anyone. PyTorch's own
 * service takes 6 MB. */
#define LARGEST_UNSIGNED ((size_t)8 << 20)

#define API "/api/v1/"
#define SELECTION "repo branch sha node since run"
#define PAGED SELECTION " limit after"

struct bdb_service {
    bdb_service_options options;
    bdb_dashboard *dashboard;
    pthread_mutex_t writing; /* SQLite's own queue polls, and would leave the disk idle */
    sem_t queries;
};

typedef enum {
    OPEN,   /* to anyone */
    PAGE,   /* the dashboard's */
    QUERY,  /* needs the right to read */
    WRITE,  /* needs the token */
    UPLOAD, /* the same, which may be in the body */
} route_kind;

typedef struct {
    const char *path; /* a star stands for one part */
    route_kind kind;
    bdb_handler *handle;
    const char *parameters;
} route;

static bool get_health(bdb_visit *visit, bdb_error *err)
{
    bdb_buf *out = bdb_response_open(visit->response, 200);

    (void)err;
    bdb_emit_string(out, "status", "ok");
    bdb_emit_bool(out, "writable", visit->options->access.token != NULL);
    bdb_emit_close(out, '}');
    return true;
}

static const route routes[] = {
    { API "health", OPEN, get_health, NULL },
    { API "runs", QUERY, bdb_get_runs, PAGED },
    { API "records", QUERY, bdb_get_records, PAGED " format" },
    { API "records", UPLOAD, bdb_post_records, "" },
    { API "series", QUERY, bdb_get_series, PAGED " match" },
    { API "series/*/points", QUERY, bdb_get_points, PAGED },
    { API "ancestry", QUERY, bdb_get_ancestry, SELECTION },
    { API "ancestry", WRITE, bdb_post_ancestry, "" },
    { "/", UPLOAD, bdb_post_records, NULL }, /* PyTorch's clients post to a bare address */
};
static const route dashboard_route = { .kind = PAGE };

bdb_service *bdb_service_new(const bdb_service_options *options, bdb_error *err)
{
    bdb_service *service = calloc(1, sizeof *service);

    if (!service) {
        bdb_no_memory(err);
        return NULL;
    }
    service->options = *options;
    pthread_mutex_init(&service->writing, NULL);
    sem_init(&service->queries, 0, QUERIES_AT_ONCE);
    if ((service->dashboard = bdb_dashboard_new(&service->options.rules, err)))
        return service;
    bdb_service_free(service);
    return NULL;
}

void bdb_service_free(bdb_service *service)
{
    if (!service)
        return;
    bdb_dashboard_free(service->dashboard);
    pthread_mutex_destroy(&service->writing);
    sem_destroy(&service->queries);
    free(service);
}

static bool writes(const route *r)
{
    return r->kind == WRITE || r->kind == UPLOAD;
}

static bool has_path(const route *r, const char *path, bdb_visit *visit)
{
    size_t before = strcspn(r->path, "*");

    if (!r->path[before] || strncmp(path, r->path, before) != 0)
        return bdb_same(path, r->path);

    bdb_str part = { path + before, strcspn(path + before, "/") };
    visit->subject = bdb_arena_copy(visit->arena, part);
    return part.len && bdb_same(part.ptr + part.len, r->path + before + 1);
}

/* NULL leaves a refusal. */
static const route *find_route(const char *path, bdb_visit *visit)
{
    const char *method = visit->call->method;
    bool is_get = bdb_same(method, "GET") || bdb_same(method, "HEAD");
    bool can_get = !bdb_starts_with(path, "/api/"), can_post = false;

    if (is_get && can_get)
        return &dashboard_route;
    for (const route *r = routes; r < routes + BDB_COUNT(routes); r++) {
        if (!has_path(r, path, visit))
            continue;
        if (writes(r) ? bdb_same(method, "POST") : is_get)
            return r;
        *(writes(r) ? &can_post : &can_get) = true;
    }
    if (!can_get) {
        bdb_refuse(visit->response, 404,
                   "no such route; " API " has health, runs, records, series, series/ID/points "
                   "and ancestry");
        return NULL;
    }
    bdb_response_header(visit->response, "Allow", can_post ? "GET, HEAD, POST" : "GET, HEAD");
    bdb_refuse(visit->response, 405, "this route takes %s; records are posted to " API "records",
               can_post ? "GET and POST" : "only GET");
    return NULL;
}

static bool authorise(const route *r, bdb_visit *visit)
{
    const bdb_access *access = &visit->options->access;

    if (!writes(r))
        return r->kind == OPEN || bdb_access_check_read(access, visit->call, visit->response);
    if (r->kind == UPLOAD && access->token && !bdb_call_header(visit->call, "Authorization"))
        return true;
    return visit->is_writer = bdb_access_check_write(access, visit->call, visit->response);
}

static size_t largest_body(const route *r, const bdb_visit *visit)
{
    size_t largest = visit->options->largest_body;

    return !writes(r)                                       ? 0
           : visit->is_writer || largest < LARGEST_UNSIGNED ? largest
                                                            : LARGEST_UNSIGNED;
}

static bool check_size(const route *r, bdb_visit *visit)
{
    size_t largest = largest_body(r, visit);
    uint64_t size = 0;

    bdb_parse_u64(bdb_str_of(bdb_call_header(visit->call, "Content-Length")), &size);
    size = size > visit->call->body.len ? size : visit->call->body.len;
    if (size <= largest)
        return true;
    if (!largest)
        return bdb_refuse(visit->response, 413, "this request takes no body");
    if (size > visit->options->largest_body)
        return bdb_refuse(visit->response, 413,
                          "the body is over the limit of %zu MiB; send it in parts",
                          visit->options->largest_body >> 20);
    bdb_response_header(visit->response, "WWW-Authenticate", BDB_BEARER_CHALLENGE);
    return bdb_refuse(visit->response, 401,
                      "a body of over %zu MiB needs the header 'Authorization: Bearer TOKEN'",
                      largest >> 20);
}

/* A slip in a name must not quietly give unfiltered data. */
static bool check_parameters(const route *r, bdb_visit *visit)
{
    for (size_t i = 0; r->parameters && i < visit->query.count; i++) {
        const char *name = visit->query.items[i].key;

        if (!*name || strchr(name, ' ') || !bdb_is_one_of(name, r->parameters))
            return bdb_refuse(visit->response, 400,
                              "unknown parameter '%.100s'; this route takes %s", name,
                              *r->parameters ? r->parameters : "none");
    }
    return true;
}

/* All that can be told from the head. NULL leaves a refusal. */
static const route *screen(bdb_visit *visit, const char **path)
{
    if (!bdb_access_check_host(&visit->options->access, visit->call, visit->response))
        return NULL;
    if (!bdb_call_address(visit->call, visit->arena, path, &visit->query)) {
        bdb_refuse(visit->response, 400, "the address is not a well-formed path and query");
        return NULL;
    }

    const route *r = find_route(*path, visit);
    return r && authorise(r, visit) && check_size(r, visit) && check_parameters(r, visit) ? r
                                                                                          : NULL;
}

static bdb_visit visit_of(bdb_service *service, const bdb_call *call, bdb_response *response)
{
    return (bdb_visit){
        .options = &service->options, .call = call, .response = response, .arena = &response->arena
    };
}

static void finish(bdb_service *service, const bdb_call *call, bdb_response *response)
{
    if (bdb_same(call->method, "POST"))
        bdb_note(&service->options.log, "POST %.*s: %u %.300s", (int)strcspn(call->target, "?"),
                 call->target, response->status, bdb_buf_text(&response->body));
    bdb_response_finish(response, call);
}

bool bdb_service_admit(bdb_service *service, const bdb_call *call, bdb_admission *admission,
                       bdb_response *response)
{
    bdb_visit visit = visit_of(service, call, response);
    const char *path;
    const route *r = screen(&visit, &path);

    *admission = (bdb_admission){ r ? largest_body(r, &visit) : 0, visit.is_writer };
    if (!r)
        finish(service, call, response);
    return r;
}

static bool open_store(bdb_visit *visit, bool create, bdb_error *err)
{
    return (visit->store = bdb_store_open(visit->options->database, create, err));
}

static bool show_page(bdb_service *service, const char *path, bdb_visit *visit, bdb_error *err)
{
    bdb_response *response = visit->response;

    if (bdb_starts_with(path, "/view/") && !open_store(visit, false, err))
        return false;

    bdb_answer answer = bdb_dashboard_get(service->dashboard, visit->store, path, &visit->query);
    response->body = answer.body;
    if (answer.status == 500)
        return bdb_fail(err, BDB_STORAGE, "%s",
                        answer.body.len ? bdb_arena_copy(visit->arena,
                                                         bdb_scan_unquote(bdb_scan_get(
                                                             bdb_buf_view(&answer.body), "error")))
                                        : "out of memory");
    response->status = (unsigned)answer.status;
    response->type = answer.type;
    response->tag = *answer.tag ? bdb_arena_dup(visit->arena, answer.tag) : NULL;
    return true;
}

static bool handle(bdb_service *service, const route *r, bdb_visit *visit, bdb_error *err)
{
    if (writes(r) && !visit->is_writer && !bdb_check_uploader_login(visit, err))
        return false;
    if (writes(r))
        pthread_mutex_lock(&service->writing);
    while (r->kind == QUERY && sem_wait(&service->queries) != 0)
        continue;

    bool ok = open_store(visit, writes(r), err) && r->handle(visit, err);
    bdb_store_close(visit->store);
    visit->store = NULL;
    if (r->kind == QUERY)
        sem_post(&service->queries);
    if (writes(r))
        pthread_mutex_unlock(&service->writing);
    return ok;
}

void bdb_service_fail(bdb_service *service, const bdb_call *call, const bdb_error *why,
                      bdb_response *response)
{
    bdb_note(&service->options.faults, "%s", why->message);
    /* The message may name files on this machine. */
    bdb_refuse(response, 500, "%s",
               bdb_access_is_exposed(&service->options.access)
                   ? "the server could not do that; its log says why"
                   : why->message);
    bdb_response_finish(response, call);
}

void bdb_service_answer(bdb_service *service, const bdb_call *call, bdb_response *response)
{
    bdb_visit visit = visit_of(service, call, response);
    bdb_error err = { 0 };
    const char *path;
    const route *r = screen(&visit, &path);
    bool ok = !r || (r->kind == PAGE ? show_page(service, path, &visit, &err)
                                     : handle(service, r, &visit, &err));

    bdb_store_close(visit.store);
    if (!ok && response->status < 400 && (err.code == BDB_USAGE || err.code == BDB_INPUT))
        bdb_refuse(response, 400, "%s", err.message);
    if (ok || response->status >= 400)
        finish(service, call, response);
    else
        bdb_service_fail(service, call, &err, response);
}
