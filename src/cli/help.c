/* Help, generated from the tables of commands and options. */
#include "cli/help.h"

#define OPTION_WIDTH 24

const char *const bdb_exit_meanings[] = {
    [BDB_EXIT_OK] = "done; for a gate, something was compared and nothing failed",
    [BDB_EXIT_FAILED] = "a regression, a broken limit or a wrong result",
    [BDB_EXIT_TROUBLE] = "benchdb could not do its job: usage, bad input, storage, network",
    [BDB_EXIT_NO_EVIDENCE] =
        "evidence is missing: no results, no baseline, a benchmark absent or failed",
};

void bdb_help_overview(bdb_buf *out)
{
    bdb_buf_puts(out, "benchdb: a benchmark results database and CI gate\n\n"
                      "usage: benchdb COMMAND [OPTION...]\n\n");
    for (const bdb_command *const *command = bdb_commands; *command; command++)
        bdb_buf_printf(out, "  %-13s %s\n", (*command)->name, (*command)->summary);
    bdb_buf_puts(out,
                 "\n'benchdb COMMAND --help' says more; 'benchdb --version' prints the version.\n\n"
                 "exit status:\n");
    for (size_t i = 0; i < BDB_COUNT(bdb_exit_meanings); i++)
        bdb_buf_printf(out, "  %zu  %s\n", i, bdb_exit_meanings[i]);
    bdb_buf_puts(out, "\nexample:\n"
                      "  benchdb ingest results/ && benchdb compare --baseline main\n");
}

void bdb_help_synopsis(const bdb_command *command, bdb_buf *out)
{
    const char *operands = command->operands, *dashes = strstr(operands, "-- ");
    size_t before = dashes ? (size_t)(dashes - operands) : strlen(operands);

    before -= dashes && before && dashes[-1] == '[';
    bdb_buf_add(out, operands, before);
    bdb_buf_printf(out, "%s[OPTION...]%s%s", before && !dashes ? " " : "", dashes ? " " : "",
                   operands + before);
}

void bdb_help_option(const bdb_command *command, const bdb_option *option, bdb_buf *out)
{
    const char *comma = "";

    bdb_buf_puts(out, option->help);
    for (bdb_style style = 0; bdb_same(option->name, "format") && style < BDB_STYLES; style++) {
        if (bdb_command_styles(command) & BDB_STYLE(style)) {
            bdb_buf_printf(out, "%s %s", comma, bdb_style_names[style]);
            comma = ",";
        }
    }
}

static void list_options(const bdb_command *command, const char *title, const bdb_option *options,
                         bdb_buf *out)
{
    if (options)
        bdb_buf_printf(out, "\n%s:\n", title);
    for (const bdb_option *option = options; option && option->name; option++) {
        size_t start = out->len;

        if (!option->help)
            continue;
        bdb_buf_puts(out, "  ");
        if (option->letter)
            bdb_buf_printf(out, "-%c, ", option->letter);
        bdb_buf_printf(out, "--%s %s", option->name, option->value ? option->value : "");
        if (out->len - start >= OPTION_WIDTH) {
            bdb_buf_char(out, '\n');
            start = out->len;
        }
        bdb_buf_repeat(out, ' ', OPTION_WIDTH - (out->len - start));
        bdb_help_option(command, option, out);
        bdb_buf_char(out, '\n');
    }
}

void bdb_help_command(const bdb_command *command, bdb_buf *out)
{
    bdb_buf_printf(out, "usage: benchdb %s ", command->name);
    bdb_help_synopsis(command, out);
    bdb_buf_printf(out, "\n\n%s\n", command->details);
    list_options(command, "options", command->options, out);
    list_options(command,
                 command->shared_options == bdb_context_options
                     ? "context, in place of what CI, git and the clock say"
                     : "selection",
                 command->shared_options, out);
    list_options(command, "common options", bdb_common_options, out);
    bdb_buf_printf(out, "\nexample:\n  %s\n", command->example);
}
