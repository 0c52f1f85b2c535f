#include "cli/workspace.h"
#include "schema/emit.h"

static bool run(bdb_cli *cli, bdb_error *err)
{
    bdb_arena *arena = &cli->arena;
    bdb_buf *out = &cli->page.out;
    bdb_health health;

    if (!bdb_same(cli->operands.items[0], "check"))
        return bdb_fail(err, BDB_USAGE, "unknown action '%s'; expected 'db check'",
                        cli->operands.items[0]);
    if (!bdb_cli_open_store(cli, false, err))
        return false;

    const char *path = bdb_store_path(cli->store);
    if (!path)
        return bdb_fail(err, BDB_NO_EVIDENCE, "there is no database to check");
    if (!bdb_store_begin_read(cli->store, err) ||
        !bdb_store_check(cli->store, &cli->notes, &health, err))
        return false;
    cli->status = health.faults ? BDB_EXIT_TROUBLE : BDB_EXIT_OK;
    if (cli->page.style == BDB_JSON) {
        bdb_emit_open(out, NULL, '{');
        bdb_emit_bool(out, "ok", !health.faults);
        bdb_emit_string(out, "path", path);
        bdb_emit_count(out, "version", (uint64_t)health.version);
        bdb_emit_count(out, "runs", health.runs);
        bdb_emit_count(out, "records", health.records);
        bdb_emit_count(out, "pending_uploads", health.waiting_uploads);
        bdb_emit_count(out, "faults", health.faults);
        bdb_emit_close(out, '}');
    } else {
        bdb_page_line(
            &cli->page, health.faults ? BDB_RED : BDB_PLAIN,
            bdb_arena_printf(arena, "%s: %s; format version %d, %s, %s, %s", path,
                             health.faults ? "damaged" : "ok", health.version,
                             bdb_show_count(arena, health.runs, "run"),
                             bdb_show_count(arena, health.records, "record"),
                             bdb_show_count(arena, health.waiting_uploads, "pending upload")));
    }
    return true;
}

const bdb_command bdb_command_db = {
    .name = "db",
    .operands = "check",
    .summary = "check the database for damage",
    .details =
        "Reads the whole file: SQLite's own structures, the links between tables, and the hash of\n"
        "each record's text. Exits 2 if it is damaged.",
    .example = "benchdb db check",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
