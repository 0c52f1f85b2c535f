/* api/host.h: working inside someone else's program. The rest of benchdb assumes the C locale and
 * default floating point; these give it both on the calling thread alone, and then put back what
 * the host had. */
#ifndef BDB_API_HOST_H
#define BDB_API_HOST_H
#include "base/error.h"

#include <fenv.h>
#include <locale.h>

typedef struct {
    locale_t ours, theirs;
    fenv_t floating;
} bdb_host;

/* Leave only after entering has succeeded. */
bool bdb_host_enter(bdb_host *host, bdb_error *err);
void bdb_host_leave(bdb_host *host);

/* Calls the host's own function, under its own settings. */
void bdb_host_call(bdb_host *host, const bdb_notes *notes, const char *text);

/* False if the host has made it impossible to learn how a child process ended. */
bool bdb_host_allows_children(bdb_error *err);

#endif
