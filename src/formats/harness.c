#include "formats/harness.h"

#include "base/file.h"
#include "schema/measure.h"

#define CARGO_HASH 16

const char *bdb_line_at(bdb_harvest *h, const bdb_log *log, size_t index)
{
    if (index >= log->count || h->failure.code)
        return NULL;
    h->line = log->lines[index].number;
    return log->lines[index].text;
}

bool bdb_is_time_unit(const char *unit)
{
    bdb_unit parsed;

    return bdb_unit_parse(unit, &parsed) && bdb_same(parsed.base, "s");
}

const char *bdb_direction_of(bdb_harvest *h, const char *name, const char *unit)
{
    bdb_measure measure = bdb_measure_infer(name, unit, &h->arena);

    if (measure.better != BDB_BETTER_UNKNOWN)
        return bdb_better_name(measure.better);
    /* The name is that of what ran, so "free_list" or "alloc" casts no doubt on a time or a rate.
     */
    return bdb_better_name(bdb_measure_infer("value", unit, &h->arena).better);
}

static bdb_str last_part(const char *path)
{
    const char *name = bdb_path_name(path), *backslash = strrchr(name, '\\');

    return bdb_str_of(backslash ? backslash + 1 : name);
}

const char *bdb_program_name(bdb_harvest *h, bdb_reader_input *in, const char *path,
                             const char *otherwise)
{
    bdb_str name = last_part(path ? path : "");

    in->names_program = true;
    name.len -= bdb_ends_with(name.ptr, ".exe") ? strlen(".exe") : 0;
    return name.len ? bdb_keep(h, name) : otherwise;
}

const char *bdb_file_stem(bdb_harvest *h, const bdb_reader_input *in)
{
    bdb_str name = bdb_path_unzipped(last_part(in->path).ptr);
    const char *dot = memrchr(name.ptr, '.', name.len);

    return bdb_keep(h, (bdb_str){ name.ptr, dot ? (size_t)(dot - name.ptr) : name.len });
}

const char *bdb_cargo_target(bdb_harvest *h, const char *line)
{
    if (!bdb_match(line, "Running %sdeps%s", NULL))
        return NULL;

    bdb_str name = last_part(line);
    const char *dash = memrchr(name.ptr, '-', name.len);
    if (!dash || strspn(dash + 1, "0123456789abcdef") != CARGO_HASH)
        return NULL;
    return bdb_keep(h, (bdb_str){ name.ptr, (size_t)(dash - name.ptr) });
}

bool bdb_amount_read(const char *text, char point, double *value, const char **unit)
{
    size_t length = bdb_number_span(text);

    *unit = text + length;
    while (**unit == ' ' || bdb_starts_with(*unit, "\xC2\xA0"))
        *unit += **unit == ' ' ? 1 : 2;
    return length && bdb_number_parse_grouped((bdb_str){ text, length }, point, value);
}
