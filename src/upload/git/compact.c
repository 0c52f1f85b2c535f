/* Joining old files, so that the list that every job fetches stays short. A bundle is its files'
 * bytes one after another, and replaces them in one ordinary commit. */
#include "base/file.h"
#include "base/gunzip.h"
#include "base/hash.h"
#include "upload/git/layout.h"

#include <time.h>

#define KEPT_APART (120 * 86400L)
#define LARGEST_BUNDLE ((size_t)16 << 20)

typedef struct {
    bdb_branch *branch;
    bdb_arena *arena;
    bdb_compacted *compacted;
    bdb_branch_edit *edits;
    size_t edit_count;
} joiner;

/* A lack of memory fails the arena. */
static bool is_sound(const bdb_item *item, bdb_arena *arena)
{
    bdb_str rest = bdb_buf_view(&item->bytes);
    bdb_buf text = { 0 };
    bdb_error why = { .code = BDB_INPUT };

    if (item->kind == BDB_ITEM_ANCESTRY)
        return rest.len && strspn(rest.ptr, "0123456789abcdef\n") == rest.len;

    bool sound = bdb_gunzip(&rest, BDB_MAX_PULLED, &text, &why) && !rest.len;
    arena->failed |= why.code != BDB_INPUT;
    bdb_buf_release(&text);
    return sound;
}

static void add_edit(joiner *j, const char *path, bdb_str bytes)
{
    bdb_branch_edit *edit = BDB_PUSH(j->arena, j->edits, j->edit_count);

    if (edit)
        *edit = (bdb_branch_edit){ path, bytes };
}

/* Takes items from the start, which share a folder and a kind, and gives how many it took. A
 * damaged file stays where it is, for a pull to name. */
static size_t join_some(joiner *j, const bdb_item *items, size_t count, bdb_error *err)
{
    bool is_ancestry = items->kind == BDB_ITEM_ANCESTRY;
    size_t taken = 0, records = 0, first_edit = j->edit_count;
    bdb_buf bundle = { 0 };
    bdb_digest digest;

    for (; taken < count && bundle.len < LARGEST_BUNDLE; taken++) {
        if (!is_sound(&items[taken], j->arena))
            continue;
        bdb_buf_str(&bundle, bdb_buf_view(&items[taken].bytes));
        bdb_buf_add(&bundle, "\n", is_ancestry);
        records += items[taken].weight;
        add_edit(j, items[taken].key, (bdb_str){ 0 });
    }

    bdb_str bytes = { bdb_arena_copy(j->arena, bdb_buf_view(&bundle)), bundle.len };
    bool ok = bdb_buf_check(&bundle, err) && bdb_arena_check(j->arena, err) &&
              bdb_sha256(bytes, &digest, err);
    if (ok && j->edit_count > first_edit) {
        j->compacted->files += j->edit_count - first_edit;
        j->compacted->bundles++;
        add_edit(j,
                 bdb_layout_path(items->branch, BDB_BUNDLE, items[taken - 1].time, records,
                                 digest.hex, is_ancestry ? BDB_ANCESTRY_ENDING : BDB_RECORDS_ENDING,
                                 j->arena),
                 bytes);
    }
    bdb_buf_release(&bundle);
    return ok ? taken : 0;
}

static bool join_month(joiner *j, bdb_item *items, size_t count, bdb_error *err)
{
    bool ok = bdb_branch_fetch(j->branch, items, count, err) &&
              bdb_branch_read(j->branch, items, count, err);

    for (size_t at = 0, taken = 0; ok && at < count; at += taken)
        ok = (taken = join_some(j, items + at, count - at, err)) > 0;
    for (size_t i = 0; i < count; i++)
        bdb_buf_release(&items[i].bytes);
    return ok;
}

static int by_kind_and_path(const void *a, const void *b)
{
    const bdb_item *left = a, *right = b;

    return left->kind != right->kind ? BDB_ORDER(left->kind, right->kind)
                                     : strcmp(left->key, right->key);
}

static bool belong_together(const bdb_item *a, const bdb_item *b)
{
    return a->kind == b->kind &&
           strncmp(a->key, b->key, (size_t)(bdb_path_name(a->key) - a->key)) == 0;
}

bool bdb_layout_compact(bdb_branch *branch, bdb_compacted *compacted, bdb_error *err)
{
    joiner j = { .branch = branch, .arena = &branch->link->arena, .compacted = compacted };
    bdb_items loose = { 0 };
    bdb_item item;

    for (size_t i = 0; i < branch->count; i++)
        if (bdb_layout_read(&branch->files[i], j.arena, &item) && item.sha)
            bdb_items_add(&loose, j.arena, item);
    if (!bdb_arena_check(j.arena, err))
        return false;
    bdb_sort(loose.items, loose.count, sizeof *loose.items, by_kind_and_path);
    for (size_t from = 0, to; from < loose.count; from = to) {
        for (to = from + 1;
             to < loose.count && belong_together(&loose.items[from], &loose.items[to]);)
            to++;
        if (to - from > 1 && loose.items[to - 1].time < time(NULL) - KEPT_APART &&
            !join_month(&j, loose.items + from, to - from, err))
            return false;
    }
    return bdb_arena_check(j.arena, err) &&
           bdb_branch_change(branch, j.edits, j.edit_count, "Join old results into bundles", err);
}
