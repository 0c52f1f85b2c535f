/* Completion for zsh. */
#include "cli/manual/manual.h"

/* For the inside of single quotes. */
static const char *quoted(const char *text, bdb_arena *arena)
{
    return bdb_escaped(bdb_escaped(text, "\\[]:", "\\", arena), "'", "'\\'", arena);
}

static const char *action(bdb_offer offer, bdb_arena *arena)
{
    static const char *const kinds[] = {
        [BDB_OFFER_NOTHING] = " ",           [BDB_OFFER_FILES] = "_files",
        [BDB_OFFER_FOLDERS] = "_files -/",   [BDB_OFFER_REFS] = "_benchdb_refs",
        [BDB_OFFER_PROGRAMS] = "_cmdstring",
    };

    return offer.kind == BDB_OFFER_WORDS ? bdb_arena_printf(arena, "(%s)", offer.words)
                                         : kinds[offer.kind];
}

static void write_option(const bdb_offered_option *offered, bdb_arena *arena, bdb_buf *out)
{
    const bdb_option *option = offered->option;
    const char *rest = bdb_arena_printf(arena, "[%s]", quoted(offered->help, arena));

    if (option->value)
        rest = bdb_arena_printf(arena, "%s:%s:%s", rest, quoted(option->value, arena),
                                action(offered->value, arena));
    bdb_buf_printf(out, " \\\n            '*--%s%s%s'", option->name, option->value ? "=" : "",
                   rest);
    if (option->letter)
        bdb_buf_printf(out, " \\\n            '*-%c%s'", option->letter, rest);
}

static void write_case(const bdb_grammar *grammar, bdb_arena *arena, bdb_buf *out)
{
    bdb_buf_printf(out, "    %s)\n        %s_arguments -S", grammar->command->name,
                   grammar->runs_program ? "_benchdb_program && return\n        " : "");
    for (size_t i = 0; i < grammar->option_count; i++)
        write_option(&grammar->options[i], arena, out);
    if (*grammar->actions)
        bdb_buf_printf(out, " \\\n            '1:action:(%s)'", grammar->actions);
    if (grammar->operands.kind != BDB_OFFER_NOTHING || grammar->command->most_operands ||
        *grammar->actions)
        bdb_buf_printf(out, " \\\n            '*:%s:%s'", quoted(grammar->command->operands, arena),
                       action(grammar->operands, arena));
    bdb_buf_puts(out, " ;;\n");
}

void bdb_write_zsh(bdb_arena *arena, bdb_buf *out)
{
    bdb_buf_puts(out, "#compdef benchdb\n"
                      "# Generated from its option tables.\n\n"
                      "_benchdb_refs() {\n"
                      "    local expl refs=(${(f)\"$(" BDB_LIST_REFS ")\"})\n"
                      "    _wanted refs expl 'branch or tag' compadd -a refs\n"
                      "}\n\n"
                      "# After --, completes a command line of its own.\n"
                      "_benchdb_program() {\n"
                      "    local dashes=${words[(ie)--]}\n"
                      "    (( dashes < CURRENT )) || return 1\n"
                      "    shift $dashes words\n"
                      "    (( CURRENT -= dashes ))\n"
                      "    _normal\n"
                      "    return 0\n"
                      "}\n\n"
                      "_benchdb() {\n"
                      "    local -a subcommands=(\n");
    for (const bdb_command *const *command = bdb_commands; *command; command++)
        bdb_buf_printf(out, "        '%s:%s'\n", (*command)->name,
                       quoted((*command)->summary, arena));
    bdb_buf_puts(out,
                 "    )\n"
                 "    if [[ $CURRENT == 2 && $PREFIX == -* ]]; then\n"
                 "        _arguments '--help[list the commands]' '--version[print the version]'\n"
                 "        return\n"
                 "    elif [[ $CURRENT == 2 || ($CURRENT == 3 && $words[2] == help) ]]; then\n"
                 "        _describe command subcommands\n"
                 "        return\n"
                 "    fi\n"
                 "    shift words\n"
                 "    (( CURRENT-- ))\n"
                 "    case $words[1] in\n");
    for (const bdb_command *const *command = bdb_commands; *command; command++) {
        bdb_grammar grammar = bdb_grammar_of(*command, arena);

        write_case(&grammar, arena, out);
    }
    bdb_buf_puts(out, "    esac\n}\n\n_benchdb \"$@\"\n");
}
