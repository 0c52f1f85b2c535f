/* Fails the library's first allocation, then its second, and so on, until a round needs no more.
 * Prints what each round's calls gave. Link with --wrap for the three functions. */
#include <benchdb/benchdb.h>

#include <stdio.h>

static long allowed;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return allowed-- ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allowed-- ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
    return allowed-- ? __real_realloc(old, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

static void keep(void)
{
    benchdb *db = benchdb_new();
    benchdb_record *record = benchdb_record_new("suite", "parse", "latency_ms");

    benchdb_set(db, "db", "kept.db");
    benchdb_set(db, "no-git", "true");
    benchdb_record_tag(record, "threads", "8");
    benchdb_record_add(record, &(double){ 1.5 }, 1);
    printf("write %d\n", (int)benchdb_write(db, record, "kept.json"));
    printf("store %d\n", (int)benchdb_store(db, record));
    benchdb_record_free(record);
    benchdb_free(db);
}

static void compare(void)
{
    benchdb *db = benchdb_new();
    benchdb_verdict *verdict;
    benchdb_status status = benchdb_compare(db, "main", &verdict);
    const char *report = benchdb_verdict_report(verdict, "csv");

    printf("compare %d\n%s", (int)status, report ? report : "");
    benchdb_verdict_free(verdict);
    benchdb_free(db);
}

static void starve(void (*round)(void))
{
    for (long first = 0; allowed = first, round(), allowed < 0; first++)
        continue;
}

int main(void)
{
    starve(keep);
    starve(compare);
    return 0;
}
