/* The dashboard: its files, and the views that they ask for. */
#include "dashboard/assets.h"
#include "serve/routes.h"

bool bdb_get_asset(bdb_visit *visit, bdb_error *err)
{
    const char *name = visit->path[1] ? visit->path + 1 : bdb_assets[BDB_ASSET_PAGE].name;
    const bdb_asset *asset = bdb_assets;

    while (asset->name && !bdb_same(asset->name, name))
        asset++;
    if (!asset->name)
        return bdb_fail(err, BDB_NO_EVIDENCE, "there is no such page");
    visit->response->status = 200;
    visit->response->type = asset->type;
    bdb_buf_puts(&visit->response->body, asset->text);
    return true;
}

bool bdb_get_view(bdb_visit *visit, bdb_error *err)
{
    visit->response->status = 200;
    visit->response->type = BDB_JSON_TYPE;
    return bdb_dashboard_view(visit->dashboard, visit->store, visit->subject, &visit->query,
                              &visit->response->body, err);
}
