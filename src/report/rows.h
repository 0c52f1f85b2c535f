/* report/rows.h: flat records that are written once and come out as JSON objects or as CSV rows,
 * with the same fields. Private to src/report. */
#ifndef BDB_REPORT_ROWS_H
#define BDB_REPORT_ROWS_H
#include "report/page.h"
#include "schema/series.h"

/* Zero it but for `page`. For CSV, the first row's keys are the headings. */
typedef struct {
    bdb_page *page;
    bdb_grid grid;
    bdb_heading *headings;
    size_t heading_count, rows;
} bdb_rows;

/* `key` names the JSON array inside an object; NULL if it is the whole output. */
void bdb_rows_open(bdb_rows *rows, const char *key);
void bdb_rows_close(bdb_rows *rows);

void bdb_row_open(bdb_rows *rows);
void bdb_row_close(bdb_rows *rows);
void bdb_row_text(bdb_rows *rows, const char *key, const char *text); /* "" is null */
void bdb_row_number(bdb_rows *rows, const char *key, double value);   /* NaN is null */
void bdb_row_id(bdb_rows *rows, const char *key, uint64_t id);
void bdb_row_flag(bdb_rows *rows, const char *key, bool value);

/* id, name, unit and better. */
void bdb_row_series(bdb_rows *rows, const bdb_series *series);

static inline bool bdb_page_is_data(const bdb_page *page)
{
    return page->style == BDB_JSON || page->style == BDB_CSV;
}

#endif
