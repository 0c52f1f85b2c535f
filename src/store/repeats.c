#include "store/repeats.h"

#include "base/hash.h"
#include "base/map.h"
#include "store/db.h"

#include <math.h>

static int64_t fingerprint(const bdb_point *point)
{
    int64_t numbers[] = { point->case_id, point->has_time, point->delay, 0 };
    double value = isnan(point->value) || point->value == 0 ? 0 : point->value;

    memcpy(&numbers[3], &value, sizeof value);

    uint64_t hash = bdb_hash(BDB_KEY(numbers), isnan(point->value) ? 1U : 0U);
    hash = bdb_hash(point->values_text, bdb_hash(point->samples, hash));
    return (int64_t)bdb_hash(point->time_text, hash);
}

static bool remember_point(void *store, const bdb_point *point, bdb_error *err)
{
    return bdb_db_run(store, err, bdb_sql_insert_known, "iii", bdb_run_of(point->id),
                      fingerprint(point), point->id);
}

bool bdb_repeats_prepare(bdb_store *store, int64_t run, int64_t points, bdb_error *err)
{
    enum { FILE_NUMBER, LOADED, COLUMNS };
    int64_t visit[COLUMNS] = { 0 };

    if (!bdb_db_fetch(store, bdb_db_start(store, err, bdb_sql_find_visit, "i", run), visit, COLUMNS,
                      err))
        return false;

    bdb_span rest = { (run << 32) + visit[LOADED], points - visit[LOADED] };
    return visit[FILE_NUMBER] == store->files ||
           (bdb_store_points(store, rest, true, remember_point, store, err) &&
            bdb_db_run(store, err, bdb_sql_set_visit, "iii", run, store->files, points));
}

bool bdb_repeats_claim(bdb_store *store, int64_t run, bdb_point *point, bdb_error *err)
{
    enum { FILE_NUMBER, POINT, COLUMNS };
    int64_t row[COLUMNS] = { 0 }, print = fingerprint(point);
    sqlite3_stmt *find =
        bdb_db_start(store, err, bdb_sql_find_known, "iii", run, print, store->files);

    if (!bdb_db_fetch(store, find, row, COLUMNS, err))
        return false;
    point->id = row[POINT];
    return !point->id || bdb_db_run(store, err, bdb_sql_claim_known, "iiiii", run, print,
                                    row[FILE_NUMBER], row[POINT], store->files);
}
