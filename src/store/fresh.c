#include "store/fresh.h"

#include "base/file.h"

/* TorchAO's writer replaces the extension, since PyTorch's upload step takes only *.json. */
const char *bdb_fresh_path(const char *path, bdb_arena *arena)
{
    return bdb_same(path, "-") || bdb_starts_with(path, "/dev/") || bdb_ends_with(path, ".jsonl") ||
                   bdb_ends_with(path, ".ndjson")
               ? path
               : bdb_path_as_json(arena, path);
}

static bool refuse(void *user, const bdb_problem *problem, bdb_error *err)
{
    (void)user;
    return problem->kind == BDB_PROBLEM_DROPPED_VALUE ||
           bdb_fail(err, BDB_USAGE, "%s", problem->message);
}

typedef struct {
    bdb_stamper *stamper;
    bdb_buf *out;
} stamping;

static bool append_record(void *user, bdb_record *record, bdb_error *err)
{
    stamping *s = user;

    bdb_stamp(s->stamper, record);
    bdb_record_write(record, s->out);
    return bdb_buf_check(s->out, err);
}

bool bdb_fresh_stamp(bdb_stamper *stamper, bdb_str lines, bdb_buf *out, bdb_error *err)
{
    stamping s = { stamper, out };
    bdb_sink sink = { .record = append_record, .problem = refuse, .user = &s };
    bdb_stream *stream = bdb_stream_of_text("result", lines, err);
    bool ok = stream && bdb_format_v3.read(stream, &sink, err);

    bdb_stream_close(stream);
    return ok;
}

bool bdb_fresh_store(bdb_store *store, bdb_ingest *ingest, bdb_str lines, bdb_error *err)
{
    bdb_sink sink = { .problem = refuse };
    bdb_stream *stream = bdb_stream_of_text("result", lines, err);
    bdb_ingested result;
    bool ok = stream && bdb_store_begin_write(store, err) &&
              bdb_ingest_file(ingest, &bdb_format_v3, stream, true, &sink, &result, err) &&
              bdb_store_commit(store, err);

    bdb_stream_close(stream);
    return ok;
}
