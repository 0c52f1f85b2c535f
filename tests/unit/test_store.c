/* What one handle on a database must notice of another's work. */
#include "check.h"

#include "base/file.h"
#include "store/fresh.h"
#include "store/upkeep.h"

#include <stdlib.h>

#define RECORD "{\"model\":{\"name\":\"a\"},\"metric\":{\"name\":\"ms\",\"benchmark_values\":[1]}}"

static void prune_everything(const char *path)
{
    bdb_error err;
    bdb_arena arena = { 0 };
    bdb_store *store = bdb_store_open(path, false, &err);
    bdb_run *runs;
    size_t count;

    assert_true(store && bdb_store_begin_write(store, &err));
    assert_true(bdb_store_runs(store, &arena, &runs, &count, &err));
    assert_int_equal(count, 1);
    assert_true(bdb_store_remove_run(store, runs, &err) && bdb_store_tidy(store, false, &err) &&
                bdb_store_commit(store, &err) && bdb_store_shrink(store, &err));
    bdb_store_close(store);
    bdb_arena_release(&arena);
}

TEST(a_suite_goes_on_storing_after_a_prune)
{
    char folder[] = "/tmp/benchdb-test-XXXXXX", path[64];
    bdb_context context = { .mode = BDB_MODE_PARTIAL };
    bdb_error err;
    bdb_health health;

    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/a.db", folder);

    bdb_store *store = bdb_store_open(path, true, &err);
    bdb_ingest *ingest = bdb_ingest_new(store, &context, &err);

    assert_true(bdb_fresh_store(store, ingest, BDB_STR(RECORD "\n" RECORD), &err));
    prune_everything(path);
    assert_true(bdb_fresh_store(store, ingest, BDB_STR(RECORD), &err));
    assert_true(bdb_store_check(store, NULL, &health, &err));
    assert_int_equal(health.faults, 0);
    assert_int_equal(health.records, 1);
    bdb_ingest_free(ingest);
    bdb_store_close(store);
    assert_true(bdb_folder_remove(folder, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_suite_goes_on_storing_after_a_prune) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
