/* query/cells.h: a table's measurements before they are laid out. Private to src/query. */
#ifndef BDB_QUERY_CELLS_H
#define BDB_QUERY_CELLS_H
#include "query/table.h"

typedef struct __attribute__((packed, aligned(4))) {
    double value;
    uint32_t pick;
} cell;

typedef struct {
    const bdb_run *run;
    size_t commit; /* counted from the newest */
} loaded_pick;

static inline const loaded_pick *pick_at(const bdb_table *table, size_t index)
{
    return (const loaded_pick *)(const void *)table->picks.data + index;
}

#endif
