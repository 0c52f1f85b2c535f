/* query/cells.h: a table's measurements before they are laid out. Private to src/query. */
#ifndef BDB_QUERY_CELLS_H
#define BDB_QUERY_CELLS_H
#include "query/table.h"

typedef struct {
    double value;
    uint32_t pick;
    uint32_t older; /* the series' next cell, counted from 1; 0 at the end */
} cell;

typedef struct {
    const bdb_run *run;
    size_t commit; /* counted from the newest */
} loaded_pick;

static inline cell *cell_at(const bdb_table *table, uint32_t number)
{
    return (cell *)(void *)table->cells.data + number - 1;
}

static inline const loaded_pick *pick_at(const bdb_table *table, size_t index)
{
    return (const loaded_pick *)(const void *)table->picks.data + index;
}

#endif
