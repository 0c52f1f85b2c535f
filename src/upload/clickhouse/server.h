/* upload/clickhouse/server.h: statements for a ClickHouse server, over HTTP.
 *
 * They use no settings, which a read-only user may not change, and no query parameters, which old
 * servers lack. So every value goes through bdb_clickhouse_quote. */
#ifndef BDB_UPLOAD_CLICKHOUSE_SERVER_H
#define BDB_UPLOAD_CLICKHOUSE_SERVER_H
#include "upload/target.h"

const char *bdb_clickhouse_quote(const char *text, bdb_arena *arena);

/* Tried again after a failure that may pass. Replaces the contents of `answer`. */
bool bdb_clickhouse_select(bdb_link *link, const char *statement, bdb_buf *answer, bdb_error *err);

/* Tried once, since it may have been applied although it failed. While an insert of this `id` is
 * still running, the server refuses another. `may_pass` is set on failure. */
bool bdb_clickhouse_insert(bdb_link *link, const char *id, bdb_str rows, bool *may_pass,
                           bdb_error *err);

#endif
