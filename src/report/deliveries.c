/* What an upload sent, or would send. */
#include "report/report.h"
#include "report/rows.h"

static const char *const kinds[] = {
    [BDB_DELIVERY_SENT] = "sent",
    [BDB_DELIVERY_THERE] = "already there",
    [BDB_DELIVERY_PENDING] = "pending",
    [BDB_DELIVERY_PLANNED] = "would send",
};

static void write_data(bdb_page *page, const bdb_deliveries *deliveries)
{
    bdb_rows rows = { .page = page };

    bdb_rows_open(&rows, NULL);
    for (size_t i = 0; i < deliveries->count; i++) {
        bdb_row_open(&rows);
        bdb_row_text(&rows, "key", deliveries->items[i].key);
        bdb_row_id(&rows, "records", deliveries->items[i].records);
        bdb_row_text(&rows, "status", kinds[deliveries->items[i].kind]);
        bdb_row_text(&rows, "error", deliveries->items[i].error);
        bdb_row_close(&rows);
    }
    bdb_rows_close(&rows);
}

void bdb_report_deliveries(bdb_page *page, const bdb_deliveries *deliveries, const char *before_key)
{
    static const bdb_heading headings[] = {
        { .title = "status" }, { .title = "records", .right = true }, { .title = "key" }, { 0 }
    };
    bdb_grid grid = { .page = page, .headings = headings };

    if (bdb_page_is_data(page)) {
        write_data(page, deliveries);
        return;
    }
    for (size_t i = 0; i < deliveries->count; i++) {
        const bdb_delivery *delivery = &deliveries->items[i];

        bdb_grid_inked(&grid, delivery->kind == BDB_DELIVERY_PENDING ? BDB_RED : BDB_PLAIN,
                       kinds[delivery->kind]);
        bdb_grid_number(&grid, (double)delivery->records);
        bdb_grid_text(&grid, *delivery->key
                                 ? bdb_arena_printf(page->arena, "%s%s", before_key, delivery->key)
                                 : "(not tried)");
    }
    bdb_grid_write(&grid);
}
