#include "upload/target.h"

#define TARGETS(ROW) \
    ROW(git)         \
    ROW(server)      \
    ROW(s3)          \
    ROW(uploader)    \
    ROW(clickhouse)
#define DECLARE(id) extern const bdb_target bdb_target_##id;
#define ADDRESS(id) &bdb_target_##id,
TARGETS(DECLARE)
static const bdb_target *const targets[] = { TARGETS(ADDRESS) };

bool bdb_destination_parse(const char *address, bool allow_plain, bool to_pull, bdb_arena *arena,
                           bdb_destination *to, bdb_error *err)
{
    const char *expected = "";

    for (size_t i = 0; i < BDB_COUNT(targets); i++) {
        if (to_pull && !targets[i]->list)
            continue;
        if (bdb_starts_with(address, targets[i]->scheme)) {
            *to = (bdb_destination){ .target = targets[i], .prefix = "", .shown = "" };
            return targets[i]->locate(address, allow_plain, arena, to, err) &&
                   bdb_arena_check(arena, err);
        }
        expected = bdb_arena_printf(arena, "%s%s%s", expected, *expected ? " or " : "",
                                    targets[i]->example);
    }
    return bdb_fail(err, BDB_USAGE, "expected an address such as %s", expected);
}

bool bdb_link_open(bdb_link *link, bdb_error *err)
{
    /* git has a transport of its own. */
    return !link->to->url || (link->http = bdb_http_open(&link->options, err));
}

void bdb_link_close(bdb_link *link)
{
    if (link->state && link->to->target->close)
        link->to->target->close(link);
    bdb_http_close(link->http);
    bdb_arena_release(&link->arena);
}

void bdb_items_add(bdb_items *items, bdb_arena *arena, bdb_item item)
{
    bdb_item *slot = BDB_PUSH(arena, items->items, items->count);

    if (slot)
        *slot = item;
}

bool bdb_names_records(const char *name)
{
    static const char *const endings[] = { ".json", ".jsonl", ".ndjson", ".gz" };

    for (size_t i = 0; i < BDB_COUNT(endings); i++)
        if (bdb_ends_with(name, endings[i]))
            return true;
    return false;
}

const char *bdb_group_all(const bdb_job *job, bdb_arena *arena)
{
    (void)job;
    (void)arena;
    return "";
}

const char *bdb_name_batch(const bdb_put *put, const char *hash, bdb_arena *arena)
{
    (void)put;
    return bdb_arena_printf(arena, "batch-%.32s", hash);
}
