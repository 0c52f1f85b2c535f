#include "store/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "store/db.h"

#include <stdlib.h>

#define APPLICATION_ID 0x62646272 /* "bdbr" */
#define BUSY_SECONDS 300          /* long enough to queue behind a very large ingest */

static bool read_version(bdb_store *store, int64_t *version, bdb_error *err)
{
    enum { APPLICATION, VERSION, TABLES, COLUMNS };
    int64_t row[COLUMNS] = { 0 };

    if (!bdb_db_fetch(store, bdb_db_start(store, err, bdb_sql_describe, ""), row, COLUMNS, err))
        return false;
    *version = row[VERSION];
    if (row[APPLICATION] == APPLICATION_ID ? *version < 1
                                           : row[APPLICATION] || row[VERSION] || row[TABLES])
        return bdb_fail(err, BDB_STORAGE, "%s: not a benchdb database; check --db and BENCHDB_DB",
                        store->path);
    return *version <= BDB_FORMAT_VERSION ||
           bdb_fail(err, BDB_STORAGE,
                    "%s: written in format version %lld, which is newer than this benchdb's "
                    "version %d; upgrade benchdb",
                    store->path, (long long)*version, BDB_FORMAT_VERSION);
}

/* SQLite does not wait for the lock that this needs, so jobs that start together must. */
static bool use_wal(bdb_store *store, bdb_error *err)
{
    double started = bdb_monotonic();

    while (!bdb_db_script(store, bdb_sql_use_wal, err)) {
        if (sqlite3_errcode(store->db) != SQLITE_BUSY || bdb_monotonic() - started > BUSY_SECONDS)
            return false;
        bdb_sleep(0.01);
    }
    return true;
}

static bool migrate(bdb_store *store, bdb_error *err)
{
    char set_version[64];
    int64_t version;

    /* Look again under the lock: another process may have just done it. */
    if (!use_wal(store, err) || !bdb_store_begin_write(store, err) ||
        !read_version(store, &version, err))
        return false;
    for (; version < BDB_FORMAT_VERSION; version++)
        if (!bdb_db_script(store, bdb_migrations[version], err))
            return bdb_wrap(err, "upgrading to format version %d", (int)version + 1);
    snprintf(set_version, sizeof set_version, "%s%d;", bdb_sql_set_version, BDB_FORMAT_VERSION);
    return bdb_db_script(store, set_version, err) && bdb_store_commit(store, err);
}

static bool open_file(bdb_store *store, const char *path, bool create, bdb_error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    char name[4200] = ""; /* the empty name is a scratch file */
    int64_t version;

    if (path && (create || bdb_path_exists(path))) {
        /* With "./" in front, ":memory:" and "file:x" are file names like any other. */
        snprintf(name, sizeof name, "%s%s", *path == '/' ? "" : "./", path);
        if (!(store->path = strdup(path)))
            return bdb_no_memory(err);
        if (!bdb_make_parent_folders(path, err))
            return false;
    }
    if (sqlite3_open_v2(name, &store->db, flags, NULL) != SQLITE_OK)
        return bdb_db_fail(store, err);
    sqlite3_busy_timeout(store->db, BUSY_SECONDS * 1000);
    return read_version(store, &version, err) &&
           (version == BDB_FORMAT_VERSION || migrate(store, err)) &&
           bdb_db_script(store, bdb_sql_configure, err);
}

bdb_store *bdb_store_open(const char *path, bool create, bdb_error *err)
{
    bdb_store *store = calloc(1, sizeof *store);

    if (store ? open_file(store, path, create, err) : bdb_no_memory(err))
        return store;
    bdb_store_close(store);
    return NULL;
}

void bdb_store_close(bdb_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < BDB_COUNT(store->prepared); i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}

const char *bdb_store_path(const bdb_store *store)
{
    return store->path;
}

bool bdb_store_begin_read(bdb_store *store, bdb_error *err)
{
    return bdb_db_script(store, bdb_sql_begin_read, err);
}

bool bdb_store_begin_write(bdb_store *store, bdb_error *err)
{
    return bdb_db_script(store, bdb_sql_begin_write, err);
}

bool bdb_store_is_writing(const bdb_store *store)
{
    return sqlite3_txn_state(store->db, "main") == SQLITE_TXN_WRITE;
}

bool bdb_store_commit(bdb_store *store, bdb_error *err)
{
    return bdb_db_script(store, bdb_sql_commit, err);
}
