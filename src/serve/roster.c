#include "serve/roster.h"

#include "base/clock.h"

#include <sys/socket.h>

#define MOMENT 0.5 /* seconds, for a first request to arrive or a last response to leave */

void bdb_roster_join(bdb_roster *roster, bdb_seat *seat)
{
    bdb_seat *slowest = seat;
    size_t count = 0;

    pthread_mutex_lock(&roster->lock);
    seat->state = BDB_SEAT_NEW;
    seat->since = bdb_monotonic();
    seat->next = roster->first;
    roster->first = seat;
    for (bdb_seat *other = seat; other; other = other->next) {
        count += other->state != BDB_SEAT_CUT_OFF;
        if (other->state < BDB_SEAT_TRUSTED && other->since <= slowest->since)
            slowest = other;
    }
    if (count > roster->most) {
        shutdown(slowest->socket, SHUT_RDWR);
        slowest->state = BDB_SEAT_CUT_OFF;
    }
    pthread_mutex_unlock(&roster->lock);
}

void bdb_roster_leave(bdb_roster *roster, bdb_seat *seat)
{
    bdb_seat **link = &roster->first;

    pthread_mutex_lock(&roster->lock);
    while (*link != seat)
        link = &(*link)->next;
    *link = seat->next;
    pthread_mutex_unlock(&roster->lock);
}

void bdb_roster_note(bdb_roster *roster, bdb_seat *seat, bdb_seat_state state)
{
    pthread_mutex_lock(&roster->lock);
    if (seat->state != BDB_SEAT_CUT_OFF)
        seat->state = state;
    seat->since = bdb_monotonic();
    pthread_mutex_unlock(&roster->lock);
}

size_t bdb_roster_drain(bdb_roster *roster, double seconds)
{
    for (double deadline = bdb_monotonic() + seconds;; bdb_sleep(0.005)) {
        double now = bdb_monotonic();
        size_t slow = 0, served = 0;

        pthread_mutex_lock(&roster->lock);
        for (const bdb_seat *seat = roster->first; seat; seat = seat->next) {
            served += seat->state == BDB_SEAT_SERVED;
            slow += seat->state == BDB_SEAT_WAITING || seat->state == BDB_SEAT_TRUSTED ||
                    (seat->state == BDB_SEAT_NEW && now - seat->since < MOMENT);
        }
        pthread_mutex_unlock(&roster->lock);
        if (served && deadline < now + MOMENT)
            deadline = now + MOMENT;
        if (!served && (!slow || now > deadline))
            return slow;
    }
}
