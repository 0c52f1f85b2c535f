/* api/fields.h: setting a struct's members by name. The library takes options as text so that it
 * can gain more without a change to its binary interface. */
#ifndef BDB_API_FIELDS_H
#define BDB_API_FIELDS_H
#include "base/arena.h"

typedef struct {
    const char *name; /* NULL ends a table */
    size_t offset;
    bool is_switch; /* a bool; otherwise a string */
} bdb_api_field;

/* `kind` is "option" or "field". NULL on failure, with a message that lists the names. */
const bdb_api_field *bdb_api_field_find(const bdb_api_field *table, const char *kind,
                                        const char *name, bdb_error *err);

/* Copies `value` into the arena. NULL clears the member. */
bool bdb_api_field_set(const bdb_api_field *field, void *object, const char *value,
                       bdb_arena *arena, bdb_error *err);

#endif
