/* upload/clickhouse/rows.h: between v3 records and the rows of a ClickHouse table.
 *
 * The v3 columns are typed, so a record loses its unknown keys there and its extra_info becomes
 * text. benchdb's own table keeps the whole line beside them. In PyTorch's, the `benchdb` object
 * travels as a dependency, so that a pull request's rows can never pass for main's. */
#ifndef BDB_UPLOAD_CLICKHOUSE_ROWS_H
#define BDB_UPLOAD_CLICKHOUSE_ROWS_H
#include "base/arena.h"

#define BDB_CLICKHOUSE_BUCKET "benchdb" /* in `_meta`, beside the batch as its key */

typedef struct {
    bdb_buf text;        /* JSONEachRow */
    int64_t first, last; /* timestamps */
} bdb_clickhouse_rows;

/* Writes only the columns that the table has. */
bool bdb_clickhouse_write(bdb_str lines, const bdb_strings *columns, const char *batch,
                          bdb_clickhouse_rows *rows, bdb_error *err);

/* Appends a row of the v3 columns, which ends with a NUL, as a record. `batch` is the one that
 * benchdb wrote it in; absent if another tool did. */
bool bdb_clickhouse_read(bdb_str row, bdb_buf *out, bdb_str *batch, bdb_error *err);

#endif
