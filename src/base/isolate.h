/* base/isolate.h: running a function in a copy of this process, so that a driver that hangs or
 * crashes inside it does not take the caller along. The caller must have one thread. */
#ifndef BDB_BASE_ISOLATE_H
#define BDB_BASE_ISOLATE_H
#include "base/error.h"

#include <stddef.h>

/* `work` gets a copy of the `size` bytes at `state`, and they are copied back as it last left them,
 * however it ended. All else that it changes is lost, and what it prints goes to stderr. False if
 * it did not return: the message is then "crashed: ..." or "no answer in N s". */
bool bdb_isolate(void (*work)(void *state), void *state, size_t size, double time_limit,
                 bdb_error *err);

#endif
