/* Faults at the Nth call, for a program that links benchdb's objects unchanged. */
#ifndef BDB_TESTS_INJECT_H
#define BDB_TESTS_INJECT_H
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FAULT_NONE,
    FAULT_MEMORY,    /* one allocation fails: benchdb's, cJSON's or SQLite's */
    FAULT_NO_MEMORY, /* and so does each one after it */
    FAULT_WRITE,     /* one write, sync, truncation or renaming fails */
    FAULT_FULL,      /* a write is cut short, and each one after it finds no space */
    FAULT_CRASH,     /* the process is killed in the middle of a write */
    FAULT_KILL,      /* or at a random moment, which is the caller's job */
    FAULT_CHILD,     /* one child process fails in place of running */
    FAULT_REPLY,     /* or does its work, and then says that it failed */
    FAULT_KINDS,
} fault_kind;

void inject_install(void);

/* Counts calls from 1. `seed` fixes what bdb_unique gives, so that equal runs leave equal files. */
void inject_arm(fault_kind kind, long at, uint64_t seed);

/* Gives the number of calls that could have failed. */
long inject_disarm(void);

/* Was that call, in a run with no fault, an allocation deep inside one call to SQLite? Most are, as
 * it compiles SQL, and to benchdb they nearly all look like the first few of that call. */
bool inject_is_deep(long at);

#endif
