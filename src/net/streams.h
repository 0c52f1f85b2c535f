/* net/streams.h: many POSTs at once from one thread, each reply handed over as it arrives. Nothing
 * is tried again or redirected, since what is wanted is how the server did. */
#ifndef BDB_NET_STREAMS_H
#define BDB_NET_STREAMS_H
#include "base/arena.h"

typedef struct bdb_streams bdb_streams;

typedef struct {
    const char *url;
    bdb_strings headers;
    double time_limit; /* seconds, for each request */

    /* `request` is what was passed to bdb_streams_post. Returning false from the first ends it.
     * `problem` is NULL if the reply came whole. */
    bool (*on_data)(void *request, long status, bdb_str bytes);
    void (*on_end)(void *request, long status, const char *problem);
} bdb_streams_options;

bdb_streams *bdb_streams_open(const bdb_streams_options *options, size_t most_at_once,
                              bdb_error *err);
void bdb_streams_close(bdb_streams *streams); /* accepts NULL */

/* Fewer than the most must be in flight. It borrows `body` until the end, and starts in the next
 * pump. */
bool bdb_streams_post(bdb_streams *streams, bdb_str body, void *request, bdb_error *err);
size_t bdb_streams_in_flight(const bdb_streams *streams);

/* Sends and receives what it can. Unless a request ended, it then waits for more, up to `seconds`.
 */
bool bdb_streams_pump(bdb_streams *streams, double seconds, bdb_error *err);

#endif
