#include "store/cases.h"

#include "base/hash.h"
#include "schema/emit.h"
#include "store/db.h"

/* Past this size the cache starts afresh, so memory does not grow with the input. */
#define LARGEST ((size_t)24 << 20)
#define LONGEST_KEPT ((size_t)1 << 20)

/* Most of a case comes before its metric, and is kept once for all the metrics that follow it. */
typedef struct case_head {
    bdb_str text;
    bdb_map metrics; /* to the case's id */
} case_head;

void bdb_case_cache_release(bdb_case_cache *cache)
{
    bdb_arena_release(&cache->arena);
    bdb_buf_release(&cache->minified);
    *cache = (bdb_case_cache){ 0 };
}

static case_head *find_head(bdb_case_cache *cache, bdb_str text)
{
    if (cache->last && bdb_str_equal(cache->last->text, text))
        return cache->last;

    bdb_entry *entry = bdb_map_put(&cache->heads, &cache->arena, text);
    if (entry && !entry->pointer && (entry->pointer = BDB_NEW(&cache->arena, case_head, 1)))
        ((case_head *)entry->pointer)->text = entry->key;
    return cache->last = entry ? entry->pointer : NULL;
}

static bool find_row(bdb_case_cache *cache, bdb_store *store, bdb_str text, int64_t *id,
                     bdb_error *err)
{
    bdb_buf_cut(&cache->minified, 0);
    bdb_minify(&cache->minified, text);

    bdb_str json = bdb_buf_view(&cache->minified);
    int64_t hash = (int64_t)bdb_hash(json, 0);
    *id = 0;
    if (!bdb_buf_check(&cache->minified, err) ||
        !bdb_db_fetch(store, bdb_db_start(store, err, bdb_sql_find_case, "is", hash, json), id, 1,
                      err))
        return false;
    if (*id)
        return true;
    if (!bdb_db_run(store, err, bdb_sql_insert_case, "is", hash, json))
        return false;
    *id = sqlite3_last_insert_rowid(store->db);
    return true;
}

bool bdb_case_id(bdb_case_cache *cache, bdb_store *store, const bdb_record *record, int64_t *id,
                 bdb_error *err)
{
    bool is_long = record->case_text.len > LONGEST_KEPT;

    if (is_long || cache->arena.held > LARGEST)
        bdb_case_cache_release(cache);
    if (is_long)
        return find_row(cache, store, record->case_text, id, err);

    case_head *head = find_head(cache, bdb_case_head(record));
    bdb_entry *entry =
        head ? bdb_map_put(&head->metrics, &cache->arena, bdb_case_metric(record)) : NULL;
    if (!entry)
        return bdb_no_memory(err);
    if (!entry->number && !find_row(cache, store, record->case_text, &entry->number, err))
        return false;
    *id = entry->number;
    return true;
}
