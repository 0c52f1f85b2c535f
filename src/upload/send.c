#include "upload/send.h"

#include "base/hash.h"
#include "store/outbox.h"

#include <unistd.h>

typedef struct {
    bdb_store *store;
    const bdb_destination *to;
    bdb_http *http;
    bool given_up;

    /* Of one parcel. */
    bdb_arena arena;
    bdb_buf lines;
    const char *unique_key;
} sender;

static bool add_line(void *user, const bdb_point *point, bdb_str line, bdb_error *err)
{
    (void)point;
    bdb_buf_str(user, line);
    return bdb_buf_check(user, err);
}

static bool load(sender *s, const bdb_parcel *parcel, size_t *records, bdb_error *err)
{
    bdb_spans spans;

    bdb_buf_cut(&s->lines, 0);
    if (!bdb_outbox_contents(s->store, parcel->id, &s->arena, &spans, err))
        return false;
    for (size_t i = 0; i < spans.count; i++) {
        *records += (size_t)spans.items[i].count;
        if (!s->given_up && !bdb_store_lines(s->store, spans.items[i], add_line, &s->lines, err))
            return false;
    }
    return true;
}

static bool choose_key(sender *s, bdb_parcel *parcel, bdb_error *err)
{
    const char *name = *parcel->name ? parcel->name : "benchdb.json", *dot = strrchr(name, '.');
    bool used = !*parcel->name;
    bdb_digest digest;

    if (!bdb_sha256(bdb_buf_view(&s->lines), &digest, err))
        return false;
    dot = dot ? dot : name + strlen(name);
    s->unique_key = bdb_arena_printf(&s->arena, "%s%.*s-%.16s%s", parcel->folder, (int)(dot - name),
                                     name, digest.hex, dot);
    if (!*parcel->key) {
        parcel->key = bdb_arena_printf(&s->arena, "%s%s", parcel->folder, name);
        if (!used && !bdb_outbox_key_is_used(s->store, s->to->address, parcel, &used, err))
            return false;
        parcel->key = used ? s->unique_key : parcel->key;
    }
    return bdb_arena_check(&s->arena, err);
}

/* The doubt is on disk before the request leaves, so that a crash cannot lose it. */
static bool put_once(sender *s, bdb_parcel *parcel, bdb_put_outcome *outcome, bdb_error *why,
                     bdb_error *err)
{
    bdb_put put = { .key = parcel->key, .lines = bdb_buf_view(&s->lines) };
    bool in_doubt = parcel->state == BDB_PARCEL_IN_DOUBT;

    parcel->state = BDB_PARCEL_IN_DOUBT;
    if (!bdb_outbox_update(s->store, parcel, err))
        return false;
    *outcome = s->to->target->put(s->to, s->http, &put, &s->arena, why);
    in_doubt |= put.maybe_applied;
    if (*outcome == BDB_PUT_EXISTS || *outcome == BDB_PUT_TAKEN) {
        bool ours =
            bdb_same(parcel->key, s->unique_key) || (in_doubt && *outcome == BDB_PUT_EXISTS);

        *outcome = ours ? BDB_PUT_SAME : BDB_PUT_TAKEN;
    }
    if (*outcome == BDB_PUT_STORED || *outcome == BDB_PUT_SAME)
        parcel->state = BDB_PARCEL_SENT;
    else if (*outcome == BDB_PUT_TAKEN || !in_doubt)
        parcel->state = BDB_PARCEL_WAITING;
    return true;
}

static bool deliver(sender *s, bdb_parcel *parcel, bdb_delivery *delivery, bdb_error *err)
{
    bdb_put_outcome outcome;
    bdb_error why;

    if (!put_once(s, parcel, &outcome, &why, err))
        return false;
    if (outcome == BDB_PUT_TAKEN) {
        parcel->key = s->unique_key;
        if (!put_once(s, parcel, &outcome, &why, err))
            return false;
    }
    if (parcel->state == BDB_PARCEL_SENT)
        delivery->kind = outcome == BDB_PUT_STORED ? BDB_DELIVERY_SENT : BDB_DELIVERY_THERE;
    else
        delivery->error = bdb_arena_dup(&s->arena, why.message);
    s->given_up = outcome == BDB_PUT_FAILED;
    return true;
}

static bool send_parcel(sender *s, bdb_parcel *parcel, bdb_delivery *delivery, bdb_error *err)
{
    *delivery =
        (bdb_delivery){ .kind = s->http ? BDB_DELIVERY_PENDING : BDB_DELIVERY_PLANNED, .key = "" };
    if (!load(s, parcel, &delivery->records, err))
        return false;
    if (s->given_up)
        return true;
    if (!choose_key(s, parcel, err) || (s->http && !deliver(s, parcel, delivery, err)))
        return false;
    delivery->key = parcel->key;
    return bdb_outbox_update(s->store, parcel, err);
}

bool bdb_send(bdb_store *store, const bdb_destination *to, bdb_http *http,
              bdb_delivery_visitor *visit, void *user, bdb_error *err)
{
    sender s = { .store = store, .to = to, .http = http };
    bdb_arena arena = { 0 };
    bdb_parcel *parcels = NULL;
    bdb_delivery delivery;
    size_t count = 0;
    int lock = -1;
    bool ok = (!http || bdb_outbox_lock(store, &lock, err)) &&
              bdb_outbox_waiting(store, to->address, &arena, &parcels, &count, err);

    for (size_t i = 0; ok && i < count; i++) {
        ok = send_parcel(&s, &parcels[i], &delivery, err);
        if (ok)
            visit(user, &delivery);
        bdb_arena_release(&s.arena);
    }
    if (lock >= 0)
        close(lock);
    bdb_buf_release(&s.lines);
    bdb_arena_release(&arena);
    return ok;
}
