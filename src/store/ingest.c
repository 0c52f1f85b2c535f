#include "store/ingest.h"

#include "store/inputs.h"
#include "store/writer.h"

#include <stdlib.h>

struct bdb_ingest {
    bdb_store *store;
    const bdb_context *context;
    bdb_stamper *stamper;
    bdb_writer *writer;
    bool started;
};

typedef struct {
    bdb_ingest *ingest;
    const bdb_sink *observer;
    bdb_ingested *result;
    bool fresh, by_file; /* by_file: repeats are known by the file, not by their ids */
    bdb_input input;
    bdb_recalled recalled;
} reading;

bdb_ingest *bdb_ingest_new(bdb_store *store, const bdb_context *context, bdb_error *err)
{
    bdb_ingest *ingest = calloc(1, sizeof *ingest);

    if (!ingest) {
        bdb_no_memory(err);
        return NULL;
    }
    *ingest = (bdb_ingest){ .store = store, .context = context };
    if ((ingest->stamper = bdb_stamper_new(context, err)) &&
        (ingest->writer = bdb_writer_new(store, err)))
        return ingest;
    bdb_ingest_free(ingest);
    return NULL;
}

void bdb_ingest_free(bdb_ingest *ingest)
{
    if (!ingest)
        return;
    bdb_stamper_free(ingest->stamper);
    bdb_writer_free(ingest->writer);
    free(ingest);
}

static bool store_record(reading *r, bdb_record *record, bool *added, bdb_error *err)
{
    bdb_filled filled = bdb_stamp(r->ingest->stamper, record), *any = &r->result->filled;
    bdb_add_kind kind = r->fresh ? BDB_ADD_FRESH : filled.time ? BDB_ADD_UNDATED : BDB_ADD_DATED;

    if (!bdb_writer_add(r->ingest->writer, record, kind, added, err))
        return false;
    if (*added) {
        any->batch |= filled.batch;
        any->commit |= filled.commit;
        any->machine |= filled.machine;
    }
    return true;
}

static bool take_record(void *user, bdb_record *record, bdb_error *err)
{
    reading *r = user;
    bool added = false;

    if (r->by_file)
        bdb_input_extend(&r->input, record);
    if ((!r->by_file || r->input.records > r->recalled.records) &&
        !store_record(r, record, &added, err))
        return false;
    r->result->added += added;
    r->result->known += !added;
    return !r->observer->record || r->observer->record(r->observer->user, record, err);
}

static bool take_problem(void *user, const bdb_problem *problem, bdb_error *err)
{
    const bdb_sink *observer = ((const reading *)user)->observer;

    return !observer->problem || observer->problem(observer->user, problem, err);
}

bool bdb_ingest_file(bdb_ingest *ingest, const bdb_format *format, bdb_stream *stream, bool fresh,
                     const bdb_sink *observer, bdb_ingested *result, bdb_error *err)
{
    reading r = {
        .ingest = ingest,
        .observer = observer,
        .result = result,
        .fresh = fresh,
        .by_file = !fresh && ingest->context->made_up_ids,
        .input = bdb_input_of(stream, ingest->context),
    };
    bdb_sink sink = { .record = take_record, .problem = take_problem, .user = &r };

    *result = (bdb_ingested){ 0 };
    /* Fresh results come a line at a time, and are all one run. */
    bool is_next = !fresh || !ingest->started;
    ingest->started = true;
    if ((is_next && !bdb_stamper_next_file(ingest->stamper, err)) ||
        !bdb_writer_begin_file(ingest->writer, &result->file, err))
        return false;
    if ((r.by_file && !bdb_input_recall(ingest->store, &r.input, format, stream, result->file,
                                        &r.recalled, err)) ||
        !format->read(stream, &sink, err)) {
        *result = (bdb_ingested){ 0 };
        if (err->code == BDB_INPUT)
            bdb_writer_drop_file(ingest->writer, err);
        return false;
    }

    bool is_news = result->filled.batch || (r.recalled.records && !r.recalled.untouched);
    return bdb_writer_keep_file(ingest->writer, err) &&
           (!r.by_file || !is_news ||
            bdb_input_remember(ingest->store, &r.input, result->file, err));
}
