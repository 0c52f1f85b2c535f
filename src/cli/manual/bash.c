/* Completion for bash. It needs no bash-completion, but uses that for the command after `--`. */
#include "cli/manual/manual.h"

static const char offer[] =
    "_benchdb_offer() {\n"
    "    local word\n"
    "    case $1 in\n"
    "    files | folders)\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t COMPREPLY < <(compgen \"-$([[ $1 == files ]] && echo f || echo d)\" -- "
    "\"$cur\") ;;\n"
    "    programs) mapfile -t COMPREPLY < <(compgen -c -- \"$cur\") ;;\n"
    "    words) mapfile -t COMPREPLY < <(compgen -W \"$2\" -- \"$cur\") ;;\n"
    "    refs) # not by compgen -W, which would run what a branch's name holds\n"
    "        while IFS= read -r word; do\n"
    "            [[ $word == \"$cur\"* ]] && printf -v word %q \"$word\" && "
    "COMPREPLY+=(\"$word\")\n"
    "        done < <(" BDB_LIST_REFS ") ;;\n"
    "    esac\n"
    "    return 0\n"
    "}\n\n";

/* Bash makes three words of --name=value. */
static const char complete[] = "    local i taken=0 option=''\n"
                               "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
                               "        if [[ ${COMP_WORDS[i]} == = ]]; then\n"
                               "            option=${COMP_WORDS[i - 1]}\n"
                               "        elif [[ -n $option ]]; then\n"
                               "            option=''\n"
                               "        elif [[ ${COMP_WORDS[i]} == -- ]]; then\n"
                               "            if [[ -z $program ]]; then\n"
                               "                _benchdb_offer files\n"
                               "            elif declare -F _command_offset >/dev/null; then\n"
                               "                _command_offset $((i + 1))\n"
                               "            elif ((i + 1 == COMP_CWORD)); then\n"
                               "                _benchdb_offer programs\n"
                               "            else\n"
                               "                _benchdb_offer files\n"
                               "            fi\n"
                               "            return 0\n"
                               "        elif [[ ${COMP_WORDS[i]} != -* ]]; then\n"
                               "            taken=1\n"
                               "        elif [[ -n ${values[${COMP_WORDS[i]}]-} ]]; then\n"
                               "            option=${COMP_WORDS[i]}\n"
                               "        fi\n"
                               "    done\n"
                               "    if [[ -n $option ]]; then\n"
                               "        [[ $cur == = ]] && cur=''\n"
                               "        operands=${values[$option]-nothing}\n"
                               "    elif [[ $cur == -* ]]; then\n"
                               "        operands=\"words $options\"\n"
                               "    elif [[ -n $actions ]] && ((!taken)); then\n"
                               "        operands=\"words $actions\"\n"
                               "    elif [[ $operands == nothing && -z $cur ]]; then\n"
                               "        operands=\"words $options\"\n"
                               "    fi\n"
                               "    _benchdb_offer \"${operands%% *}\" \"${operands#* }\"\n"
                               "}\n\n"
                               "complete -F _benchdb benchdb\n";

static const char *quoted(bdb_offer what, bdb_arena *arena)
{
    static const char *const kinds[] = {
        [BDB_OFFER_NOTHING] = "nothing",   [BDB_OFFER_FILES] = "files",
        [BDB_OFFER_FOLDERS] = "folders",   [BDB_OFFER_REFS] = "refs",
        [BDB_OFFER_PROGRAMS] = "programs",
    };

    return what.kind == BDB_OFFER_WORDS ? bdb_arena_printf(arena, "'words %s'", what.words)
                                        : kinds[what.kind];
}

static void write_case(const bdb_grammar *grammar, bdb_arena *arena, bdb_buf *out)
{
    const bdb_offered_option *end = grammar->options + grammar->option_count;

    bdb_buf_printf(out, "    %s)\n        actions='%s' operands=%s program='%s'\n        options='",
                   grammar->command->name, grammar->actions, quoted(grammar->operands, arena),
                   grammar->runs_program ? "yes" : "");
    for (const bdb_offered_option *o = grammar->options; o < end; o++)
        bdb_buf_printf(out, "%s--%s", o == grammar->options ? "" : " ", o->option->name);
    bdb_buf_puts(out, "'\n        values=(");
    for (const bdb_offered_option *o = grammar->options; o < end; o++) {
        if (o->option->value)
            bdb_buf_printf(out, " [--%s]=%s", o->option->name, quoted(o->value, arena));
        if (o->option->value && o->option->letter)
            bdb_buf_printf(out, " [-%c]=%s", o->option->letter, quoted(o->value, arena));
    }
    bdb_buf_puts(out, " ) ;;\n");
}

void bdb_write_bash(bdb_arena *arena, bdb_buf *out)
{
    bdb_buf_printf(out,
                   "# Completion of benchdb for bash, generated from its option tables.\n\n%s"
                   "_benchdb() {\n"
                   "    local cur=${COMP_WORDS[COMP_CWORD]} actions operands program options\n"
                   "    local commands='%s'\n"
                   "    local -A values\n"
                   "    COMPREPLY=()\n"
                   "    if ((COMP_CWORD == 1)); then\n"
                   "        [[ $cur == -* ]] && commands='--help --version'\n"
                   "        _benchdb_offer words \"$commands help\"\n"
                   "        return\n"
                   "    fi\n"
                   "    case ${COMP_WORDS[1]} in\n"
                   "    help) actions=$commands operands=nothing program='' options='' ;;\n",
                   offer, bdb_command_names(arena));
    for (const bdb_command *const *command = bdb_commands; *command; command++) {
        bdb_grammar grammar = bdb_grammar_of(*command, arena);

        write_case(&grammar, arena, out);
    }
    bdb_buf_printf(out, "    *) return 0 ;;\n    esac\n%s", complete);
}
