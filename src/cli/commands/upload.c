#include "base/file.h"
#include "cli/storing.h"
#include "cli/workspace.h"
#include "report/report.h"
#include "upload/pack.h"

typedef struct {
    bdb_cli *cli;
    bdb_destination to;
    bdb_deliveries deliveries;
    size_t records[BDB_DELIVERY_KINDS];
    bool has_records;
} uploading;

static bool pack_files(uploading *u, bool dry_run, bdb_error *err)
{
    bdb_cli *cli = u->cli;
    bdb_reading reading = { .cli = cli, .strict = bdb_cli_flag(cli, "strict") };
    bdb_context context;
    bdb_stored stored;

    if (!bdb_reading_find(&reading, cli->operands.items, cli->operands.count, err) ||
        !bdb_cli_context(cli, &context, err) || !bdb_cli_open_store(cli, !dry_run, err) ||
        !bdb_store_files(&reading, &context, &stored, err))
        return false;
    for (size_t i = 0; i < stored.count; i++) {
        const char *path = stored.files[i].path;
        const char *name = bdb_same(path, "-") ? "stdin.json" : bdb_path_name(path);

        /* The object is gzipped lines whatever the file was, and says so in its headers. */
        name = bdb_arena_copy(
            &cli->arena, (bdb_str){ name, strlen(name) - (bdb_ends_with(name, ".gz") ? 3 : 0) });
        if (!bdb_arena_check(&cli->arena, err) ||
            !bdb_pack(cli->store, &u->to, stored.files[i].number, name, err))
            return false;
    }
    if (!dry_run && !bdb_store_commit(cli->store, err))
        return false;
    u->has_records = reading.records > 0;
    bdb_reading_conclude(&reading, "nothing was stored or sent");
    if (!dry_run)
        bdb_stored_describe(&reading, &context, &stored);
    if (stored.filled.commit && context.mode == BDB_MODE_CI && !context.job.job_id)
        bdb_cli_warn("warning: the job id is 0; set BENCHDB_JOB_ID to ${{ job.check_run_id }}, or "
                     "pass --job-id");
    return true;
}

static bool pack_pending(uploading *u, bool dry_run, bdb_error *err)
{
    bdb_cli *cli = u->cli;
    size_t count;
    bdb_run *runs;

    if (!bdb_cli_open_store(cli, false, err) || !bdb_store_begin_write(cli->store, err) ||
        !bdb_store_runs(cli->store, &cli->arena, &runs, &count, err))
        return false;
    if (!count)
        return bdb_fail(err, BDB_NO_EVIDENCE,
                        "no results are stored, so nothing was sent; name files to upload, or "
                        "ingest some first");
    return bdb_pack(cli->store, &u->to, 0, "", err) &&
           (dry_run || bdb_store_commit(cli->store, err));
}

static void note_delivery(void *user, const bdb_delivery *delivery)
{
    uploading *u = user;
    bdb_arena *arena = &u->cli->arena;
    bdb_delivery *kept = BDB_PUSH(arena, u->deliveries.items, u->deliveries.count);

    u->records[delivery->kind] += delivery->records;
    if (kept)
        *kept = (bdb_delivery){ delivery->kind, bdb_arena_dup(arena, delivery->key),
                                delivery->records, bdb_arena_dup(arena, delivery->error) };
    if (delivery->error)
        bdb_cli_warn("%s%s: %s", u->to.shown, delivery->key, delivery->error);
}

static void sum_up(const uploading *u, bool dry_run)
{
    bdb_cli *cli = u->cli;
    size_t pending = u->records[BDB_DELIVERY_PENDING];

    if (dry_run)
        bdb_cli_say(cli, "dry run: nothing was stored or sent");
    else if (!u->deliveries.count)
        bdb_cli_say(cli, "nothing to send: it is all already there");
    else
        bdb_cli_say(cli, "sent %s, already there %s, pending %s",
                    bdb_show_count(&cli->arena, u->records[BDB_DELIVERY_SENT], "record"),
                    bdb_show_count(&cli->arena, u->records[BDB_DELIVERY_THERE], ""),
                    bdb_show_count(&cli->arena, pending, ""));
    if (pending) {
        bdb_cli_warn("%s safe in the database, and the next upload to this address will send what "
                     "is pending",
                     pending == 1 ? "the record is" : "the records are");
        cli->status = BDB_EXIT_TROUBLE;
    }
}

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_http_options network = { .stall_limit = 60,
                                 .allow_plain = bdb_cli_flag(cli, "allow-http"),
                                 .notes = &cli->notes };
    bool dry_run = bdb_cli_flag(cli, "dry-run");
    uploading u = { .cli = cli };
    bdb_http *http = NULL;
    size_t retries = 4;

    if (!bdb_cli_flag(cli, "to"))
        return bdb_fail(err, BDB_USAGE, "upload needs --to ADDRESS; there is no default");
    if (!bdb_cli_count(cli, "retries", &retries, err) ||
        !bdb_cli_seconds(cli, "timeout", &network.stall_limit, err) ||
        !bdb_destination_parse(bdb_cli_value(cli, "to"), network.allow_plain, &cli->arena, &u.to,
                               err) ||
        !(cli->operands.count ? pack_files(&u, dry_run, err) : pack_pending(&u, dry_run, err)))
        return false;
    if (cli->status != BDB_EXIT_OK && !u.has_records)
        return true;
    network.retries = retries < 100 ? (unsigned)retries : 100;

    bool ok = (dry_run || (http = bdb_http_open(&network, err))) &&
              bdb_send(cli->store, &u.to, http, note_delivery, &u, err);
    bdb_http_close(http);
    if (ok) {
        bdb_report_deliveries(&cli->page, &u.deliveries, u.to.shown);
        sum_up(&u, dry_run);
    }
    return ok;
}

static const bdb_option options[] = {
    { "to", "ADDRESS", "where to send them", 0 },
    { "dry-run", NULL, "show the keys; store and send nothing", 0 },
    { "strict", NULL, "store and send nothing if any record is bad", 0 },
    { "retries", "N", "how often to try each object again (default: 4)", 0 },
    { "timeout", "SECONDS", "give up an attempt that stalls this long (default: 60)", 0 },
    { "allow-http", NULL, "allow plain http beyond this machine", 0 },
    { 0 },
};

const bdb_command bdb_command_upload = {
    .name = "upload",
    .operands = "[PATH...] --to ADDRESS",
    .summary = "send results to S3 or to PyTorch's uploader API",
    .details =
        "Stamps, stores and sends the files under their own names. Without paths, sends what that\n"
        "address has not had yet. What fails stays pending, and nothing is ever overwritten.\n\n"
        "addresses:\n"
        "  s3://BUCKET[/PREFIX]  with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; also reads\n"
        "                        AWS_SESSION_TOKEN, AWS_REGION, AWS_ENDPOINT_URL and "
        "AWS_CA_BUNDLE\n"
        "  uploader+https://...  with UPLOADER_USERNAME and UPLOADER_PASSWORD",
    .example = "benchdb upload results/ --to s3://my-benchmarks --dry-run",
    .most_operands = SIZE_MAX,
    .options = options,
    .shared_options = bdb_context_options,
    .styles = BDB_TABLE_STYLES,
    .run = run,
};
