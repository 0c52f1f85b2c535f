#include "store/inputs.h"

#include "base/hash.h"
#include "store/db.h"

bdb_input bdb_input_of(const bdb_stream *stream, const bdb_context *context)
{
    const bdb_job *job = &context->job;
    const char *path = bdb_stream_real_path(stream);
    /* A made-up sha changes at midnight, which does not make a file new. */
    const char *state[] = { job->repo, job->branch, job->made_up_sha ? "" : job->sha, job->diff };
    uint64_t tree = 0;

    for (size_t i = 0; i < BDB_COUNT(state); i++)
        tree = bdb_hash(bdb_str_of(state[i]), tree);
    return (bdb_input){
        .place = *path ? (int64_t)(bdb_hash(bdb_str_of(path), 0) | 1) : 0,
        .modified = bdb_stream_modified(stream),
        .overrides = (int64_t)bdb_hash(bdb_str_of(context->overrides), 0),
        .tree = (int64_t)tree,
    };
}

void bdb_input_extend(bdb_input *input, const bdb_record *record)
{
    uint64_t chain = (uint64_t)input->chain + record->in_array;

    for (size_t i = 0; i < BDB_FIELD_COUNT; i++)
        if (record->job[i].len)
            chain = bdb_hash(record->job[i], chain + i);
    chain = bdb_hash(record->case_text, bdb_hash(record->timestamp, chain));
    input->chain = (int64_t)bdb_hash(record->values, chain);
    if (input->records++ == 0)
        input->head = input->chain;
}

typedef struct {
    int64_t id;
    bdb_input input;
} earlier_input;

typedef struct {
    bdb_store *store;
    bdb_arena arena;
    bdb_input now;
    earlier_input *earlier; /* with the same first record, shortest first */
    size_t count, next;
    const earlier_input *best, *if_grown;
    bool untouched, finished;
} search;

static bool load_earlier(search *s, bdb_error *err)
{
    sqlite3_stmt *rows = bdb_db_start(s->store, err, bdb_sql_find_inputs, "i", s->now.head);

    for (earlier_input *row;
         bdb_db_row(rows) && (row = BDB_PUSH(&s->arena, s->earlier, s->count));) {
        row->id = sqlite3_column_int64(rows, 0);
        row->input = (bdb_input){
            .records = sqlite3_column_int64(rows, 1),
            .chain = sqlite3_column_int64(rows, 2),
            .place = sqlite3_column_int64(rows, 3),
            .modified = sqlite3_column_int64(rows, 4),
            .overrides = sqlite3_column_int64(rows, 5),
            .tree = sqlite3_column_int64(rows, 6),
        };
    }
    return bdb_db_finish(s->store, rows, err) && bdb_arena_check(&s->arena, err);
}

static void consider(search *s, const earlier_input *earlier, bool in_array)
{
    const bdb_input *then = &earlier->input, *now = &s->now;
    bool same_file = now->place && then->place == now->place;
    bool untouched = then->place == now->place && then->modified == now->modified;

    if (then->chain != now->chain)
        return;
    if (then->overrides == now->overrides &&
        (then->tree == now->tree || (same_file && untouched))) {
        s->best = earlier;
        s->untouched |= untouched;
    } else if (same_file && !in_array) {
        s->if_grown = earlier;
    }
}

static bool compare_record(void *user, bdb_record *record, bdb_error *err)
{
    search *s = user;

    if (s->if_grown && (!s->best || s->best->input.records < s->if_grown->input.records))
        s->best = s->if_grown;
    s->untouched = false;
    bdb_input_extend(&s->now, record);
    if (s->now.records == 1 && !load_earlier(s, err))
        return false;
    s->finished = s->next == s->count;
    while (s->next < s->count && s->earlier[s->next].input.records == s->now.records)
        consider(s, &s->earlier[s->next++], record->in_array);
    return !s->finished;
}

bool bdb_input_recall(bdb_store *store, const bdb_input *input, const bdb_format *format,
                      bdb_stream *stream, int64_t file, bdb_recalled *recalled, bdb_error *err)
{
    search s = { .store = store, .now = *input };
    bdb_sink sink = { .record = compare_record, .user = &s };
    int64_t any = 0;

    *recalled = (bdb_recalled){ 0 };
    if (!bdb_db_fetch(store, bdb_db_start(store, err, bdb_sql_any_input, ""), &any, 1, err))
        return false;

    bool ok = !any ||
              ((format->read(stream, &sink, err) || s.finished) && bdb_stream_rewind(stream, err));
    if (ok && s.best) {
        *recalled = (bdb_recalled){ .records = s.best->input.records, .untouched = s.untouched };
        ok = bdb_db_run(store, err, bdb_sql_reuse_input_spans, "ii", s.best->id, file);
    }
    bdb_arena_release(&s.arena);
    return ok;
}

bool bdb_input_remember(bdb_store *store, const bdb_input *input, int64_t file, bdb_error *err)
{
    return bdb_db_run(store, err, bdb_sql_insert_input, "iiiiiii", input->head, input->records,
                      input->chain, input->place, input->modified, input->overrides, input->tree) &&
           bdb_db_run(store, err, bdb_sql_save_input_spans, "ii",
                      (int64_t)sqlite3_last_insert_rowid(store->db), file);
}
