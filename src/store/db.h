/* store/db.h: running the statements of sql/. Private to src/store. */
#ifndef BDB_STORE_DB_H
#define BDB_STORE_DB_H
#include "base/str.h"
#include "sql.h"
#include "store/store.h"

#include <sqlite3.h>

struct bdb_store {
    sqlite3 *db;
    char *path;
    int64_t files; /* how many were begun; numbers the rows of the scratch tables */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[64];
};

/* One point in the table `summaries`. */
typedef struct __attribute__((packed)) {
    uint32_t case_id;
    double value;
} bdb_packed_point;

/* Describes SQLite's last error. */
void bdb_db_explain(bdb_store *store, bdb_error *err);
#define bdb_db_fail(store, err) (bdb_db_explain(store, err), bdb_false())

/* A statement with one value bound for each letter of `types`: i for int64_t, t for a C string, s
 * for a bdb_str. Text is borrowed until bdb_db_finish, which must follow. NULL on failure. */
sqlite3_stmt *bdb_db_start(bdb_store *store, bdb_error *err, const char *sql, const char *types,
                           ...);

/* False at the end, on an error, or for NULL; bdb_db_finish tells which. */
static inline bool bdb_db_row(sqlite3_stmt *statement)
{
    return statement && sqlite3_step(statement) == SQLITE_ROW;
}

bool bdb_db_finish(bdb_store *store, sqlite3_stmt *statement, bdb_error *err);

/* Steps once and finishes, putting the first `count` columns in `numbers` if there is a row. */
bool bdb_db_fetch(bdb_store *store, sqlite3_stmt *statement, int64_t *numbers, int count,
                  bdb_error *err);
#define bdb_db_run(store, err, ...) \
    bdb_db_fetch(store, bdb_db_start(store, err, __VA_ARGS__), NULL, 0, err)

/* Several statements, with no values. */
bool bdb_db_script(bdb_store *store, const char *sql, bdb_error *err);

/* Absent for NULL. Holds until the next step. */
bdb_str bdb_db_text(sqlite3_stmt *statement, int column);

#endif
