/* Completion for fish. */
#include "cli/manual/manual.h"

static const char functions[] =
    "function __benchdb_is -a name\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$name\"; and not contains -- -- $words\n"
    "end\n\n"
    "function __benchdb_runs -a name\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$name\"; and contains -- -- $words\n"
    "end\n\n"
    "function __benchdb_program\n"
    "    set -l words (commandline -opc)\n"
    "    set -e words[1..(contains -i -- -- $words)]\n"
    "    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct) | string "
    "collect -a)\n"
    "end\n\n"
    "function __benchdb_refs\n"
    "    " BDB_LIST_REFS "\n"
    "end\n\n"
    "complete -c benchdb -f\n"
    "complete -c benchdb -n '__benchdb_is \"\"' -l help -d 'list the commands'\n"
    "complete -c benchdb -n '__benchdb_is \"\"' -l version -d 'print the version'\n";

static const char *quoted(const char *text, bdb_arena *arena)
{
    return bdb_escaped(text, "\\'", "\\", arena);
}

static const char *arguments(bdb_offer offer, bdb_arena *arena)
{
    static const char *const kinds[] = {
        [BDB_OFFER_NOTHING] = "-f",
        [BDB_OFFER_FILES] = "-F",
        [BDB_OFFER_FOLDERS] = "-f -a '(__fish_complete_directories)'",
        [BDB_OFFER_REFS] = "-f -a '(__benchdb_refs)'",
        [BDB_OFFER_PROGRAMS] = "-f -a '(__fish_complete_command)'",
    };

    return offer.kind == BDB_OFFER_WORDS ? bdb_arena_printf(arena, "-f -a '%s'", offer.words)
                                         : kinds[offer.kind];
}

static void write_command(const bdb_grammar *grammar, bdb_arena *arena, bdb_buf *out)
{
    const char *name = grammar->command->name, *actions = grammar->actions;
    const char *when = bdb_arena_printf(arena, "complete -c benchdb -n '__benchdb_is %s", name);

    bdb_buf_printf(
        out, "\ncomplete -c benchdb -n '__benchdb_is \"\"; or __benchdb_is help' -a %s -d '%s'\n",
        name, quoted(grammar->command->summary, arena));
    if (*actions)
        bdb_buf_printf(out, "%s; and not __fish_seen_subcommand_from %s' -a '%s'\n", when, actions,
                       actions);
    if (grammar->operands.kind != BDB_OFFER_NOTHING)
        bdb_buf_printf(out, "%s%s%s' %s\n", when,
                       *actions ? "; and __fish_seen_subcommand_from " : "", actions,
                       arguments(grammar->operands, arena));
    if (grammar->runs_program)
        bdb_buf_printf(out, "complete -c benchdb -n '__benchdb_runs %s' -a '(__benchdb_program)'\n",
                       name);
    for (size_t i = 0; i < grammar->option_count; i++) {
        const bdb_offered_option *offered = &grammar->options[i];

        bdb_buf_printf(out, "%s' -l %s", when, offered->option->name);
        if (offered->option->letter)
            bdb_buf_printf(out, " -s %c", offered->option->letter);
        if (offered->option->value)
            bdb_buf_printf(out, " -r %s", arguments(offered->value, arena));
        bdb_buf_printf(out, " -d '%s'\n", quoted(offered->help, arena));
    }
}

void bdb_write_fish(bdb_arena *arena, bdb_buf *out)
{
    bdb_buf_printf(out, "# Completion of benchdb for fish, generated from its option tables.\n\n%s",
                   functions);
    for (const bdb_command *const *command = bdb_commands; *command; command++) {
        bdb_grammar grammar = bdb_grammar_of(*command, arena);

        write_command(&grammar, arena, out);
    }
}
