/* A benchmark that keeps its own results, with libbenchdb.
 *
 *     cc sorting.c $(pkg-config --cflags --libs benchdb) -o sorting
 *     ./sorting           # measures and stores
 *     ./sorting main      # then compares with that branch too, and exits as `benchdb compare` does
 *
 * With -DPASSES=5 it does needless work, for a verdict to catch. */
#include <benchdb/benchdb.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef PASSES
#define PASSES 1
#endif
#define SAMPLES 5
#define MOST 20000

static int ascending(const void *a, const void *b)
{
    unsigned x = *(const unsigned *)a, y = *(const unsigned *)b;

    return (x > y) - (x < y);
}

static double milliseconds_to_sort(unsigned count)
{
    static unsigned numbers[MOST];
    clock_t start = clock();

    for (int pass = 0; pass < PASSES; pass++) {
        for (unsigned i = 0; i < count; i++)
            numbers[i] = i * 2654435761U;
        qsort(numbers, count, sizeof *numbers, ascending);
    }
    return (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC;
}

static benchdb_status measure(benchdb *db, unsigned count)
{
    benchdb_record *record = benchdb_record_new("sorting", "qsort", "time_ms");
    char text[16];

    snprintf(text, sizeof text, "%u", count);
    benchdb_record_tag(record, "count", text);
    for (int i = 0; i < SAMPLES; i++) {
        double sample = milliseconds_to_sort(count);

        benchdb_record_add(record, &sample, 1);
    }

    benchdb_status status = benchdb_store(db, record);
    benchdb_record_free(record);
    return status;
}

int main(int argc, char **argv)
{
    benchdb *db = benchdb_new();
    benchdb_verdict *verdict = NULL;
    int status = 0;

    if (measure(db, MOST / 4) != BENCHDB_OK || measure(db, MOST) != BENCHDB_OK ||
        (argc > 1 && benchdb_compare(db, argv[1], &verdict) != BENCHDB_OK)) {
        fprintf(stderr, "sorting: %s\n", benchdb_message(db));
        status = 2;
    } else if (verdict) {
        const char *report = benchdb_verdict_report(verdict, "text");

        fputs(report ? report : "out of memory\n", stdout);
        status = (int)benchdb_verdict_outcome(verdict);
    }
    benchdb_verdict_free(verdict);
    benchdb_free(db);
    return status;
}
