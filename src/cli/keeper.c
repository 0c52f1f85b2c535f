#include "cli/keeper.h"

#include "base/file.h"
#include "cli/workspace.h"
#include "context/machine.h"

bool bdb_keeper_open(bdb_keeper *keeper, bdb_cli *cli, bdb_error *err)
{
    return bdb_keeper_open_with(keeper, cli, &(bdb_facts){ 0 }, err);
}

bool bdb_keeper_open_with(bdb_keeper *keeper, bdb_cli *cli, const bdb_facts *inventory,
                          bdb_error *err)
{
    const char *output = bdb_cli_value(cli, "output");

    /* TorchAO's writer replaces the extension, since PyTorch's upload step takes only *.json. */
    if (output && !bdb_same(output, "-") && !bdb_starts_with(output, "/dev/") &&
        !bdb_ends_with(output, ".jsonl") && !bdb_ends_with(output, ".ndjson"))
        output = bdb_path_as_json(&cli->arena, output);
    *keeper = (bdb_keeper){ .cli = cli, .output = output };
    if (!bdb_cli_context(cli, &keeper->context, err))
        return false;
    keeper->context.job.runners =
        bdb_runners_with(keeper->context.job.runners, inventory, &cli->arena);
    if (output)
        return (keeper->stamper = bdb_stamper_new(&keeper->context, err)) &&
               bdb_stamper_next_file(keeper->stamper, err);
    return bdb_cli_open_store(cli, true, err) && bdb_cli_begin_write(cli, &keeper->context, err) &&
           (keeper->ingest = bdb_ingest_new(cli->store, &keeper->context, err)) &&
           bdb_store_commit(cli->store, err);
}

void bdb_keeper_close(bdb_keeper *keeper)
{
    bdb_ingest_free(keeper->ingest);
    bdb_stamper_free(keeper->stamper);
}

static bool append_record(void *user, bdb_record *record, bdb_error *err)
{
    bdb_keeper *keeper = user;
    bdb_buf line = { 0 };

    bdb_stamp(keeper->stamper, record);
    bdb_record_write(record, &line);

    bool ok = bdb_buf_check(&line, err);
    if (ok && bdb_same(keeper->output, "-")) {
        fputs(bdb_buf_text(&line), stdout);
        fflush(stdout);
    } else if (ok) {
        ok = bdb_file_append_lines(keeper->output, bdb_buf_view(&line), err);
    }
    bdb_buf_release(&line);
    return ok;
}

static bool refuse(void *user, const bdb_problem *problem, bdb_error *err)
{
    (void)user;
    return problem->kind == BDB_PROBLEM_DROPPED_VALUE ||
           bdb_fail(err, BDB_USAGE, "%s", problem->message);
}

bool bdb_keeper_keep(bdb_keeper *keeper, bdb_str line, bdb_error *err)
{
    bdb_sink sink = { .record = keeper->output ? append_record : NULL,
                      .problem = refuse,
                      .user = keeper };
    bdb_stream *stream = bdb_stream_of_text("result", line, err);
    bdb_ingested result;
    bool ok = stream != NULL;

    if (ok && keeper->output)
        ok = bdb_format_v3.read(stream, &sink, err);
    else if (ok)
        ok = bdb_store_begin_write(keeper->cli->store, err) &&
             bdb_ingest_file(keeper->ingest, &bdb_format_v3, stream, true, &sink, &result, err) &&
             bdb_store_commit(keeper->cli->store, err);
    keeper->kept += ok;
    bdb_stream_close(stream);
    return ok;
}

void bdb_keeper_describe(const bdb_keeper *keeper)
{
    bdb_cli *cli = keeper->cli;
    const char *count = bdb_show_count(&cli->arena, keeper->kept, "result");

    if (!keeper->kept || bdb_same(keeper->output, "-"))
        return;
    if (keeper->output)
        bdb_cli_say(cli, "appended %s to %s", count, keeper->output);
    else if (keeper->context.mode == BDB_MODE_PARTIAL)
        bdb_cli_say(cli, "stored %s with no context", count);
    else
        bdb_cli_say(cli, "stored %s as %s", count,
                    bdb_cli_describe_commit(cli, &keeper->context.job));
}
