#include "base/file.h"
#include "cli/workspace.h"
#include "context/git.h"
#include "schema/emit.h"
#include "upload/target.h"

#include <sys/stat.h>

/* mk/init.mk names this build's own repository, where it can. */
#define UNKNOWN_ACTION "OWNER/benchdb@main"
#ifndef BDB_ACTION
#define BDB_ACTION UNKNOWN_ACTION
#endif

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define SAMPLE_RUN "benchdb run cpustream --quick --output \"$BENCHDB_RESULTS/cpustream.json\""

#define EMBED(name, path)                                                                \
    extern const char(name)[];                                                           \
    __asm__(".pushsection .rodata\n.local " #name "\n" #name ":\n.incbin \"" path "\"\n" \
            ".byte 0\n.popsection")

EMBED(bench_template, "templates/bench.yml");
EMBED(comment_template, "templates/bench-comment.yml");
EMBED(single_table, "sql/clickhouse/single.sql");
EMBED(replicated_table, "sql/clickhouse/replicated.sql");

static const char *value_or(const bdb_cli *cli, const char *option, const char *otherwise)
{
    return bdb_cli_flag(cli, option) ? bdb_cli_value(cli, option) : otherwise;
}

static const char *fill_in(const char *text, const bdb_facts *blanks, bdb_arena *arena)
{
    bdb_buf out = { 0 };

    while (*text) {
        const bdb_fact *blank = blanks->items;

        while (blank < blanks->items + blanks->count && !bdb_starts_with(text, blank->key))
            blank++;
        if (blank < blanks->items + blanks->count) {
            bdb_buf_puts(&out, blank->value);
            text += strlen(blank->key);
        } else {
            bdb_buf_char(&out, *text++);
        }
    }
    return bdb_arena_take(arena, &out);
}

static bool add_shards(bdb_cli *cli, bdb_facts *blanks, bdb_error *err)
{
    bdb_strings shards = bdb_cli_list(cli, "shards");
    bdb_arena *arena = &cli->arena;
    bdb_strings quoted = { 0 };

    if (!shards.count)
        bdb_strings_add(&shards, arena, "all");
    /* The gate's --expect-shards would take that name for how many there are. */
    if (shards.count == 1 && !shards.items[0][strspn(shards.items[0], "0123456789")])
        return bdb_fail(err, BDB_USAGE, "--shards: expected names, such as 1,2,3, and not a count");
    for (size_t i = 0; i < shards.count; i++) {
        if (shards.items[i][strspn(shards.items[i], NAME_CHARACTERS)])
            return bdb_fail(err, BDB_USAGE, "--shards: '%s' may hold only letters, digits and -_.",
                            shards.items[i]);
        bdb_strings_add(&quoted, arena, bdb_json_quote(shards.items[i], arena));
    }
    bdb_facts_add(blanks, arena, "__SHARD_LIST__", bdb_strings_join(&quoted, ", ", arena));
    bdb_facts_add(blanks, arena, "__SHARDS__",
                  bdb_json_quote(bdb_strings_join(&shards, ",", arena), arena));
    return true;
}

/* A JSON string is a YAML string too. */
static bool choose_blanks(bdb_cli *cli, const char *branch, bdb_facts *blanks, bdb_error *err)
{
    const char *action = value_or(cli, "action", BDB_ACTION);
    const char *data = value_or(cli, "data-branch", "benchdb-data");
    bdb_arena *arena = &cli->arena;
    const char *history = bdb_arena_printf(arena, "git:%s", data);
    bdb_destination checked;

    if (action[strspn(action, NAME_CHARACTERS "/@")] ||
        (!bdb_starts_with(action, "./") && !(strchr(action, '/') && strchr(action, '@'))))
        return bdb_fail(err, BDB_USAGE, "--action: expected OWNER/NAME@REF or ./FOLDER");
    if (!bdb_destination_parse(history, false, true, arena, &checked, err))
        return bdb_wrap(err, "--data-branch");
    bdb_facts_add(blanks, arena, "__ACTION__", action);
    bdb_facts_add(blanks, arena, "__BRANCH__", bdb_json_quote(branch, arena));
    bdb_facts_add(blanks, arena, "__HISTORY__", bdb_json_quote(history, arena));
    bdb_facts_add(blanks, arena, "__RUN__",
                  bdb_json_quote(value_or(cli, "run", SAMPLE_RUN), arena));
    /* An action in this repository has to be checked out; on workflow_run that is the default
     * branch. */
    bdb_facts_add(blanks, arena, "      # __CHECKOUT__\n",
                  *action == '.' ? "      - uses: actions/checkout@v7\n"
                                   "        with: {persist-credentials: false}\n"
                                 : "");
    bdb_facts_add(blanks, arena, "  # __CONTENTS__\n", *action == '.' ? "  contents: read\n" : "");
    return add_shards(cli, blanks, err) && bdb_arena_check(arena, err);
}

static bool write_new(bdb_cli *cli, const char *name, const char *text, bdb_error *err)
{
    const char *path = bdb_cli_in_checkout(cli, name);
    struct stat info;
    bool exists = lstat(path, &info) == 0;

    if (!bdb_arena_check(&cli->arena, err) ||
        (!exists && !bdb_file_write(path, bdb_str_of(text), err)))
        return false;
    if (cli->page.style == BDB_JSON)
        bdb_emit_string(&cli->page.out, name, exists ? "kept" : "written");
    else
        bdb_page_field(
            &cli->page, exists ? "kept" : "wrote",
            bdb_arena_printf(&cli->arena, "%s%s", path, exists ? ", which exists already" : ""));
    return true;
}

static void say_next_steps(bdb_cli *cli, const char *branch, bool wrote_report_mode)
{
    bdb_page *page = &cli->page;

    bdb_page_gap(page);
    bdb_page_field(page, "history",
                   bdb_arena_printf(&cli->arena,
                                    "will live on the branch %s, made by the first push to %s",
                                    value_or(cli, "data-branch", "benchdb-data"), branch));
    if (wrote_report_mode)
        bdb_page_field(
            page, "gate",
            "only reports for now; after about 20 pushes, run 'benchdb pull' and 'benchdb "
            "calibrate', then set \"gate\": \"enforce\" in benchdb.json");
    if (!bdb_cli_flag(cli, "run"))
        bdb_page_field(page, "next", "put your own benchmarks' command after 'run:' in bench.yml");
}

static bool init_github(bdb_cli *cli, bdb_error *err)
{
    bdb_arena *arena = &cli->arena;
    bool only_reports = true;
    const char *branch =
        value_or(cli, "branch", bdb_git_root(arena) ? bdb_git_default_branch(arena) : "");
    bool had_config = bdb_path_exists(bdb_cli_in_checkout(cli, "benchdb.json"));
    bdb_facts blanks = { 0 };

    branch = *branch ? branch : "main";
    if (!bdb_cli_gate(cli, &only_reports, err) || !choose_blanks(cli, branch, &blanks, err))
        return false;
    if (cli->page.style == BDB_JSON)
        bdb_emit_open(&cli->page.out, NULL, '{');
    if (!write_new(cli, ".github/workflows/bench.yml", fill_in(bench_template, &blanks, arena),
                   err) ||
        !write_new(cli, ".github/workflows/bench-comment.yml",
                   fill_in(comment_template, &blanks, arena), err) ||
        !write_new(cli, "benchdb.json",
                   bdb_arena_printf(
                       arena, "{\n  \"baseline\": %s,\n  \"gate\": \"%s\",\n  \"rules\": []\n}\n",
                       bdb_json_quote(branch, arena), only_reports ? "report" : "enforce"),
                   err))
        return false;
    if (cli->page.style == BDB_JSON)
        bdb_emit_close(&cli->page.out, '}');
    else if (!bdb_cli_flag(cli, "quiet"))
        say_next_steps(cli, branch, !had_config && only_reports);
    if (bdb_same(value_or(cli, "action", BDB_ACTION), UNKNOWN_ACTION))
        bdb_cli_warn(
            "warning: this build does not know where benchdb is on GitHub. In both "
            "workflows, replace OWNER in 'uses: %s' with the user or organisation that has "
            "benchdb's repository, or your fork of it",
            UNKNOWN_ACTION);
    return true;
}

static bool init_clickhouse(bdb_cli *cli, bdb_error *err)
{
    const char *sql = bdb_cli_flag(cli, "replicated") ? replicated_table : single_table;
    bdb_buf *out = &cli->page.out;

    if (cli->page.style == BDB_JSON) {
        bdb_emit_open(out, NULL, '{');
        bdb_emit_string(out, "sql", sql);
        bdb_emit_close(out, '}');
    } else {
        bdb_buf_puts(out, sql);
    }
    return bdb_buf_check(out, err);
}

static const bdb_subcommand subcommands[] = {
    { "github", "[OPTION...]", "run shards branch data-branch gate action", 0, 0, init_github },
    { "clickhouse", "[--replicated]", "replicated", 0, 0, init_clickhouse },
    { 0 },
};

static const bdb_option options[] = {
    { "run", "CMD", "runs the benchmarks, and leaves results in $BENCHDB_RESULTS", 0 },
    { "shards", "LIST", "a job for each of a,b,c, which gets it as $BENCHDB_SHARD", 0 },
    { "branch", "NAME", "whose pushes make the history (default: the repository's default)", 0 },
    { "data-branch", "NAME", "where history lives (default: benchdb-data)", 0 },
    { "gate", "MODE", "report (the default), or enforce", 0 },
    { "action", "REF", "benchdb's action, as OWNER/NAME@REF", 0 },
    { "replicated", NULL, "for clickhouse: the table for a cluster", 0 },
    { 0 },
};

const bdb_command bdb_command_init = {
    .name = "init",
    .operands = "github | clickhouse",
    .summary = "write workflows for a pull-request gate, or print ClickHouse's table",
    .details =
        "'init github' writes two workflows and benchdb.json, and leaves alone any that exists.\n"
        "'init clickhouse' prints the statements that create the table.",
    .example = "benchdb init github --run './bench.sh \"$BENCHDB_RESULTS\"'",
    .options = options,
    .subcommands = subcommands,
};
