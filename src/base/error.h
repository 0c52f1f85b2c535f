/* base/error.h: the one error type. Library code fills it in; only src/cli prints it. */
#ifndef BDB_BASE_ERROR_H
#define BDB_BASE_ERROR_H
#include <stdbool.h>

#define BDB_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define BDB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* Just past the last item. An empty array may be NULL, to which C does not let even 0 be added. */
#define BDB_END(items, count) ((count) ? (items) + (count) : (items))

typedef enum {
    BDB_OK,
    BDB_USAGE,       /* the request makes no sense */
    BDB_INPUT,       /* a file cannot be used */
    BDB_STORAGE,     /* the database */
    BDB_NETWORK,     /* a server */
    BDB_SYSTEM,      /* memory, processes, files that are not input */
    BDB_NO_EVIDENCE, /* all went well, but there are no results to work with */
} bdb_code;

typedef struct {
    bdb_code code;      /* for programs */
    char message[1024]; /* for people: where, what, and what to do next */
} bdb_error;

void bdb_error_set(bdb_error *err, bdb_code code, const char *format, ...) BDB_PRINTF(3, 4);
void bdb_error_prefix(bdb_error *err, const char *format, ...) BDB_PRINTF(2, 3);

static inline bool bdb_false(void)
{
    return false;
}

/* All three give false, so that a function can end with `return bdb_fail(...)`. They are macros so
 * that compilers and analysers can see that. bdb_wrap puts "context: " before the message. */
#define bdb_fail(...) (bdb_error_set(__VA_ARGS__), bdb_false())
#define bdb_wrap(...) (bdb_error_prefix(__VA_ARGS__), bdb_false())
#define bdb_no_memory(err) bdb_fail(err, BDB_SYSTEM, "out of memory")

/* Where library code sends remarks that do not stop it. A zeroed one discards them. */
typedef struct {
    void (*say)(void *user, const char *text);
    void *user;
} bdb_notes;

void bdb_note(const bdb_notes *notes, const char *format, ...) BDB_PRINTF(2, 3);

#endif
