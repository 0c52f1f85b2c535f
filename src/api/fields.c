#include "api/fields.h"

const bdb_api_field *bdb_api_field_find(const bdb_api_field *table, const char *kind,
                                        const char *name, bdb_error *err)
{
    bdb_buf names = { 0 };

    for (const bdb_api_field *field = table; field->name; field++)
        if (bdb_same(field->name, name))
            return field;
    for (const bdb_api_field *field = table; field->name; field++)
        bdb_buf_printf(&names, "%s%s", field == table ? "" : ", ", field->name);
    bdb_error_set(err, BDB_USAGE, "unknown %s '%.100s'; expected one of %s", kind, name ? name : "",
                  bdb_buf_text(&names));
    bdb_buf_release(&names);
    return NULL;
}

bool bdb_api_field_set(const bdb_api_field *field, void *object, const char *value,
                       bdb_arena *arena, bdb_error *err)
{
    void *member = (char *)object + field->offset;

    if (value && !*value)
        return bdb_fail(err, BDB_USAGE, "%s: the value is empty; pass NULL for the default",
                        field->name);
    if (field->is_switch && value && !bdb_same(value, "true") && !bdb_same(value, "false"))
        return bdb_fail(err, BDB_USAGE, "%s: expected true or false, found '%s'", field->name,
                        value);
    if (field->is_switch)
        *(bool *)member = bdb_same(value, "true");
    else
        *(const char **)member = value ? bdb_arena_dup(arena, value) : NULL;
    return bdb_arena_check(arena, err);
}
