/* serve/roster.h: the open connections, and what each is doing. Any thread may call these.
 *
 * When there are too many, the one that has kept the server waiting longest is cut off. So clients
 * that connect and then dawdle cannot keep others out, however many they are. */
#ifndef BDB_SERVE_ROSTER_H
#define BDB_SERVE_ROSTER_H
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    BDB_SEAT_NEW,     /* no request yet */
    BDB_SEAT_IDLE,    /* between two */
    BDB_SEAT_WAITING, /* for the client to send a request's rest, or to take the response */
    BDB_SEAT_TRUSTED, /* the same for an upload that has shown the token, which keeps its seat */
    BDB_SEAT_SERVED,  /* the server is at work */
    BDB_SEAT_CUT_OFF,
} bdb_seat_state;

typedef struct bdb_seat {
    int socket;

    /* Private. */
    bdb_seat_state state;
    double since;
    struct bdb_seat *next;
} bdb_seat;

/* Set `lock` to PTHREAD_MUTEX_INITIALIZER, and `most`. */
typedef struct {
    pthread_mutex_t lock;
    size_t most;
    bdb_seat *first;
} bdb_roster;

/* The socket must stay open until the seat is left. */
void bdb_roster_join(bdb_roster *roster, bdb_seat *seat);
void bdb_roster_leave(bdb_roster *roster, bdb_seat *seat);
void bdb_roster_note(bdb_roster *roster, bdb_seat *seat, bdb_seat_state state);

/* Waits until no request is in flight. The server's own work may take any time, but clients that
 * are still slow after `seconds` are not waited for; gives how many those are. */
size_t bdb_roster_drain(bdb_roster *roster, double seconds);

#endif
