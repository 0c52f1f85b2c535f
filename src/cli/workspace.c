#include "cli/workspace.h"

#include "base/file.h"
#include "compare/accept.h"
#include "context/git.h"
#include "schema/number.h"
#include "store/writer.h"

#include <time.h>
#include <unistd.h>

/* Enough to bridge the commits between two measured ones, for a later job with a shallow clone. */
#define ANCESTORS_KEPT 200

/* Relative where it can be, for shorter messages. */
const char *bdb_cli_in_checkout(bdb_cli *cli, const char *name)
{
    const char *root = bdb_git_root(&cli->arena);
    char here[4096] = "";

    if (!root || (getcwd(here, sizeof here) && bdb_same(here, root)))
        return name;
    return bdb_arena_printf(&cli->arena, "%s/%s", root, name);
}

bool bdb_cli_open_store(bdb_cli *cli, bool create, bdb_error *err)
{
    const char *named = bdb_cli_value(cli, "db") ? bdb_cli_value(cli, "db") : bdb_env("BENCHDB_DB");
    const char *path = named ? named : bdb_cli_in_checkout(cli, ".benchdb/results.db");
    bool is_new = create && !bdb_path_exists(path);

    if (!bdb_arena_check(&cli->arena, err) ||
        (is_new && !named &&
         !bdb_file_write(bdb_cli_in_checkout(cli, ".benchdb/.gitignore"), BDB_STR("*\n"), err)) ||
        !(cli->store = bdb_store_open(path, create, err)))
        return false;
    if (is_new)
        bdb_cli_say(cli, "created %s%s", path, named ? "" : " (ignored by git)");
    else if (named && !bdb_store_path(cli->store))
        bdb_cli_say(cli, "there is no database at %s yet", path);
    if (bdb_store_network(cli->store))
        bdb_cli_warn("warning: %s is on a network file system (%s), where faulty locks can damage "
                     "it; write from one machine at a time, or give --db a file on a local disk",
                     path, bdb_store_network(cli->store));
    return true;
}

const char *bdb_cli_config_path(bdb_cli *cli)
{
    const char *named = bdb_cli_value(cli, "config");

    return named ? named : bdb_cli_in_checkout(cli, "benchdb.json");
}

bool bdb_cli_load_config(bdb_cli *cli, bdb_error *err)
{
    const char *path = bdb_cli_config_path(cli);
    bdb_buf text = { 0 };

    if (cli->config)
        return true;
    cli->config = BDB_NEW(&cli->arena, bdb_config, 1);
    if (!cli->config || cli->arena.failed)
        return bdb_no_memory(err);
    if (!bdb_cli_flag(cli, "config") && !bdb_path_exists(path))
        return true;

    bool ok = bdb_file_read(path, &text, err) &&
              bdb_config_parse(bdb_buf_view(&text), path, &cli->arena, cli->config, err);
    bdb_buf_release(&text);
    return ok;
}

const char *bdb_cli_accept_folder(bdb_cli *cli)
{
    const char *config = bdb_cli_config_path(cli);

    return bdb_arena_printf(&cli->arena, "%.*sbenchdb.accept",
                            (int)(bdb_path_name(config) - config), config);
}

bool bdb_cli_open_catalog(bdb_cli *cli, bdb_catalog *catalog, bdb_error *err)
{
    return bdb_cli_load_config(cli, err) &&
           (cli->store ||
            (bdb_cli_open_store(cli, false, err) && bdb_store_begin_read(cli->store, err))) &&
           bdb_catalog_open(catalog, cli->store, cli->config,
                            bdb_store_path(cli->store) ? bdb_cli_value(cli, "repo") : NULL,
                            !bdb_cli_flag(cli, "no-git"), &cli->arena, err);
}

bool bdb_cli_time(const bdb_cli *cli, const char *name, int64_t *when, bdb_error *err)
{
    bdb_str text = bdb_str_of(bdb_cli_value(cli, name));
    const char *last = text.len ? text.ptr + text.len - 1 : "";
    int64_t period = *last == 'h' ? 3600 : *last == 'd' ? 86400 : *last == 'w' ? 7 * 86400 : 0;
    uint64_t count;

    *when = 0;
    if (period && bdb_parse_u64((bdb_str){ text.ptr, text.len - 1 }, &count) && count < INT32_MAX)
        *when = time(NULL) - (int64_t)count * period;
    else if (text.len && !bdb_time_parse(text, when))
        return bdb_fail(err, BDB_USAGE, "--%s: expected 12h, 30d, 8w or a date, found '%s'", name,
                        text.ptr);
    return true;
}

bool bdb_cli_since(const bdb_cli *cli, int64_t *since, bdb_error *err)
{
    return bdb_cli_time(cli, "since", since, err);
}

bool bdb_cli_select(bdb_cli *cli, bdb_catalog *catalog, bdb_picks *picks, bdb_error *err)
{
    bdb_run_filter filter = {
        .branch = bdb_cli_value(cli, "branch"),
        .sha = bdb_cli_value(cli, "sha"),
        .node = bdb_cli_value(cli, "node"),
    };

    if (!bdb_cli_since(cli, &filter.since, err) || !bdb_cli_open_catalog(cli, catalog, err) ||
        !bdb_pick_runs(catalog, &filter, picks, err))
        return false;
    if (!catalog->run_count)
        bdb_cli_say(cli,
                    "no results are stored%s; add some with 'benchdb ingest', 'record' or 'run'",
                    bdb_cli_flag(cli, "repo") ? " for that repository" : "");
    else if (!picks->count)
        bdb_cli_say(cli, "no run matches; the database has the branches %s",
                    bdb_catalog_branches(catalog));
    return true;
}

bdb_overrides bdb_cli_overrides(const bdb_cli *cli)
{
    return (bdb_overrides){
        .mode = bdb_cli_value(cli, "mode"),
        .repo = bdb_cli_value(cli, "repo"),
        .branch = bdb_cli_value(cli, "branch"),
        .sha = bdb_cli_value(cli, "sha"),
        .workflow_id = bdb_cli_value(cli, "workflow-id"),
        .job_id = bdb_cli_value(cli, "job-id"),
        .job_name = bdb_cli_value(cli, "job-name"),
        .shard = bdb_cli_value(cli, "shard"),
        .attempt = bdb_cli_value(cli, "run-attempt"),
        .timestamp = bdb_cli_value(cli, "timestamp"),
        .node = bdb_cli_value(cli, "node"),
        .no_git = bdb_cli_flag(cli, "no-git"),
    };
}

bool bdb_cli_context(bdb_cli *cli, bdb_context *context, bdb_error *err)
{
    bdb_overrides overrides = bdb_cli_overrides(cli);

    return bdb_cli_context_with(cli, &overrides, context, err);
}

bool bdb_cli_context_with(bdb_cli *cli, const bdb_overrides *overrides, bdb_context *context,
                          bdb_error *err)
{
    bdb_strings files = { 0 };
    const char *folder = bdb_cli_accept_folder(cli), *marks = "";

    if (!bdb_context_read(overrides, true, &cli->arena, &cli->notes, context, err) ||
        (context->mode == BDB_MODE_CI && bdb_path_is_folder(folder) &&
         !bdb_folder_list(folder, &cli->arena, &files, err)))
        return false;
    for (size_t i = 0; i < files.count; i++)
        marks = bdb_arena_printf(&cli->arena, "%s%s%s", marks, i ? " " : "",
                                 bdb_acceptance_mark(files.items[i], &cli->arena));
    context->job.accept_files = marks;
    return true;
}

bool bdb_cli_ci_job(bdb_cli *cli, const bdb_job **job, bdb_error *err)
{
    bdb_overrides overrides = bdb_cli_overrides(cli);
    bdb_context *context = BDB_NEW(&cli->arena, bdb_context, 1);

    *job = NULL;
    if (!context)
        return bdb_no_memory(err);
    if (!bdb_context_mode(&overrides, &context->mode, err))
        return false;
    if (context->mode != BDB_MODE_CI)
        return true;
    if (!bdb_context_read(&overrides, false, &cli->arena, &cli->notes, context, err))
        return false;
    *job = context->mode == BDB_MODE_CI ? &context->job : NULL;
    return true;
}

bool bdb_cli_network(bdb_cli *cli, bdb_http_options *options, bdb_error *err)
{
    size_t retries = 4;

    *options = (bdb_http_options){ .stall_limit = 60,
                                   .allow_plain = bdb_cli_flag(cli, "allow-http"),
                                   .notes = &cli->notes };
    if (!bdb_cli_count(cli, "retries", &retries, err))
        return false;
    options->retries = retries < 100 ? (unsigned)retries : 100;
    return bdb_cli_seconds(cli, "timeout", &options->stall_limit, err);
}

bool bdb_cli_begin_write(bdb_cli *cli, const bdb_context *context, bdb_error *err)
{
    const bdb_job *job = &context->job;
    bdb_strings chain = { 0 };

    if (!bdb_is_empty(job->parent))
        chain = bdb_git_chain(&cli->arena, job->sha, ANCESTORS_KEPT);
    return bdb_arena_check(&cli->arena, err) && bdb_store_begin_write(cli->store, err) &&
           bdb_store_add_ancestry(cli->store, chain.items, chain.count, err);
}

const char *bdb_cli_describe_commit(bdb_cli *cli, const bdb_job *job)
{
    if (job->made_up_sha)
        return bdb_arena_printf(&cli->arena, "a local run of %s, with no commit", job->branch);
    return bdb_arena_printf(&cli->arena, "%.7s on %s%s", job->sha, job->branch,
                            job->dirty ? ", with uncommitted changes (kept out of baselines)" : "");
}
