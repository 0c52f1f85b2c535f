#include "formats/catch2.h"

#include "base/input_limits.h"

#define MOST_NESTED 64 /* sections */

static const char *attribute(bdb_harvest *h, const char *tag, const char *key)
{
    const char *start = bdb_arena_printf(&h->arena, " %s=\"", key), *at = strstr(tag, start);

    at = at ? at + strlen(start) : "";
    return bdb_without_entities(&h->arena, (bdb_str){ at, strcspn(at, "\"") });
}

/* The reporter writes one tag to a line. */
bool bdb_catch2_read_xml(bdb_harvest *h, bdb_reader_input *in)
{
    const char *line, *program = NULL, *titles[MOST_NESTED] = { "" };
    bool is_ours = false, is_open = false;
    size_t depth = 0;

    for (size_t i = 0; (line = bdb_line_at(h, &in->log, i)); i++) {
        const char *title = titles[depth < MOST_NESTED ? depth : MOST_NESTED - 1];

        line += strspn(line, " ");
        if (bdb_starts_with(line, "<Catch2TestRun ") || bdb_starts_with(line, "<Catch ")) {
            program = bdb_program_name(h, in, attribute(h, line, "name"), "catch2");
            depth = 0;
            bdb_next_run(h);
        } else if (!program) {
            continue;
        } else if (bdb_starts_with(line, "</Catch")) {
            program = bdb_ends_with(line, ">") ? NULL : program;
        } else if (bdb_starts_with(line, "<TestCase ") || bdb_starts_with(line, "<Section ")) {
            if (!bdb_ends_with(line, "/>") && ++depth < MOST_NESTED)
                titles[depth] = bdb_arena_printf(&h->arena, "%.*s%s%s", BDB_MAX_NAME, title,
                                                 depth > 1 ? "/" : "", attribute(h, line, "name"));
        } else if (bdb_starts_with(line, "</TestCase>") || bdb_starts_with(line, "</Section>")) {
            depth -= depth > 0;
        } else if (bdb_starts_with(line, "<BenchmarkResults ")) {
            bdb_catch2_begin(h, program, title, attribute(h, line, "name"));
            is_ours = is_open = true;
        } else if (is_open && bdb_starts_with(line, "<mean ")) {
            bdb_add_printed(h, BDB_LOWER("time", "ns"), bdb_str_of(attribute(h, line, "value")));
            is_open = false;
        } else if (is_open && bdb_starts_with(line, "<failed ")) {
            bdb_case_failed(h, attribute(h, line, "message"));
            is_open = false;
        }
    }
    if (program && is_ours)
        bdb_cut_off(h, "Catch2's XML");
    return is_ours;
}
