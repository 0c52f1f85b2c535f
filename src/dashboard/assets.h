/* dashboard/assets.h: the files of web/, as the build joined them.
 *
 * The page has no inline script or style, loads nothing from another origin, and all its addresses
 * are relative. It needs no more than
 *   default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self' */
#ifndef BDB_DASHBOARD_ASSETS_H
#define BDB_DASHBOARD_ASSETS_H

typedef struct {
    const char *name, *type, *text;
} bdb_asset;

enum { BDB_ASSET_PAGE, BDB_ASSET_SCRIPT, BDB_ASSET_STYLE, BDB_ASSET_ICON };
extern const bdb_asset bdb_assets[]; /* ends with a zeroed one */

#endif
