#include "store/spans.h"

void bdb_spans_add(bdb_spans *spans, bdb_arena *arena, int64_t first, int64_t end)
{
    bdb_span *span = spans->count ? &spans->items[spans->count - 1] : NULL;

    if (first >= end)
        return;
    if (span && span->first + span->count == first)
        span->count += end - first;
    else if ((span = BDB_PUSH(arena, spans->items, spans->count)))
        *span = (bdb_span){ first, end - first };
}

int64_t bdb_spans_total(const bdb_spans *spans)
{
    int64_t total = 0;

    for (size_t i = 0; i < spans->count; i++)
        total += spans->items[i].count;
    return total;
}

bool bdb_spans_read(bdb_store *store, sqlite3_stmt *rows, bdb_arena *arena, bdb_spans *spans,
                    bdb_error *err)
{
    *spans = (bdb_spans){ 0 };
    while (bdb_db_row(rows)) {
        int64_t first = sqlite3_column_int64(rows, 0);

        bdb_spans_add(spans, arena, first, first + sqlite3_column_int64(rows, 1));
    }
    return bdb_db_finish(store, rows, err) && bdb_arena_check(arena, err);
}

bool bdb_spans_add_gaps(bdb_store *store, sqlite3_stmt *rows, bdb_span whole, bdb_arena *arena,
                        bdb_spans *gaps, bdb_error *err)
{
    int64_t at = whole.first;

    while (bdb_db_row(rows)) {
        int64_t first = sqlite3_column_int64(rows, 0);
        int64_t after = first + sqlite3_column_int64(rows, 1);

        bdb_spans_add(gaps, arena, at, first);
        at = after > at ? after : at;
    }
    bdb_spans_add(gaps, arena, at, whole.first + whole.count);
    return bdb_db_finish(store, rows, err) && bdb_arena_check(arena, err);
}

bool bdb_spans_unpacked(bdb_store *store, const char *address, const char *name,
                        const bdb_spans *all, bdb_arena *arena, bdb_spans *unpacked, bdb_error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        bdb_span span = all->items[i];
        sqlite3_stmt *rows = bdb_db_start(store, err, bdb_sql_packed_spans, "ttii", address, name,
                                          span.first, span.first + span.count);

        if (!bdb_spans_add_gaps(store, rows, span, arena, unpacked, err))
            return false;
    }
    return true;
}
