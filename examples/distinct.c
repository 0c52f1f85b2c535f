/* The demo's subject: counts the distinct numbers in a list with a chained hash table, and prints
 * what that cost as v3 records. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define BUCKETS 65536
#define NUMBERS 400000
#define RANGE 50000

typedef struct {
    uint32_t number, next;
} node;

static uint32_t numbers[NUMBERS], heads[BUCKETS];
static node nodes[RANGE + 1];

static double milliseconds(void)
{
    return (double)clock() * 1e3 / CLOCKS_PER_SEC;
}

static uint32_t count_distinct(void)
{
    uint32_t count = 0;

    for (size_t i = 0; i < NUMBERS; i++) {
        uint32_t *head = &heads[numbers[i] % BUCKETS], at = *head;

        while (at && nodes[at].number != numbers[i])
            at = nodes[at].next;
        if (!at) {
            nodes[++count] = (node){ numbers[i], *head };
            *head = count;
        }
    }
    return count;
}

static int by_value(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

    return (left > right) - (left < right);
}

static void report(const char *model, const char *metric, double value)
{
    printf("{\"benchmark\": {\"name\": \"distinct\"}, \"model\": {\"name\": \"%s\"}, "
           "\"metric\": {\"name\": \"%s\", \"benchmark_values\": [%.10g]}}\n",
           model, metric, value);
}

int main(void)
{
    uint64_t state = 1;

    for (size_t i = 0; i < NUMBERS; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        numbers[i] = (uint32_t)(state >> 33) % RANGE;
    }

    double start = milliseconds();
    uint32_t by_hashing = count_distinct(), by_sorting = 1;
    double hashed = milliseconds();

    qsort(numbers, NUMBERS, sizeof *numbers, by_value);
    for (size_t i = 1; i < NUMBERS; i++)
        by_sorting += numbers[i] != numbers[i - 1];
    report("hash", "time_ms", hashed - start);
    report("sort", "time_ms", milliseconds() - hashed);
    report("hash", "memory_bytes", sizeof heads + sizeof nodes);
    return by_hashing != by_sorting;
}
