/* dashboard/assets.h: the files of web/, as the build joined them. Private to src/dashboard. */
#ifndef BDB_DASHBOARD_ASSETS_H
#define BDB_DASHBOARD_ASSETS_H

typedef struct {
    const char *name, *type, *text;
} bdb_asset;

enum { BDB_ASSET_PAGE, BDB_ASSET_SCRIPT, BDB_ASSET_STYLE, BDB_ASSET_ICON };
extern const bdb_asset bdb_assets[]; /* ends with a zeroed one */

#endif
