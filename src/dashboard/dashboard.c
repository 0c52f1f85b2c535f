#include "dashboard/dashboard.h"

#include <stdlib.h>

struct bdb_dashboard {
    bdb_dashboard_options options;
};

bdb_dashboard *bdb_dashboard_new(const bdb_dashboard_options *options, bdb_error *err)
{
    bdb_dashboard *dashboard = calloc(1, sizeof *dashboard);

    if (dashboard)
        dashboard->options = *options;
    else
        bdb_no_memory(err);
    return dashboard;
}

void bdb_dashboard_free(bdb_dashboard *dashboard)
{
    free(dashboard);
}

bdb_answer bdb_dashboard_get(bdb_dashboard *dashboard, bdb_store *store, const char *path,
                             const bdb_facts *query)
{
    bool is_page = bdb_same(path, "/");
    bdb_answer answer = { .status = is_page ? 200 : 404,
                          .type = is_page ? "text/html; charset=utf-8" : "application/json" };

    (void)dashboard, (void)store, (void)query;
    bdb_buf_puts(&answer.body, is_page ? "<!doctype html><title>benchdb</title>\n"
                                       : "{\"error\":\"there is no such page\"}\n");
    return answer;
}
