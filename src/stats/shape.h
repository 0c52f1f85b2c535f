/* stats/shape.h: the steps and drifts of one noisy sequence. */
#ifndef BDB_STATS_SHAPE_H
#define BDB_STATS_SHAPE_H
#include "stats/levels.h"

typedef struct {
    size_t from, to;      /* a step: the values on its two sides; a drift: its first and last */
    double before, after; /* levels */
    bool drift;
} bdb_bend;

typedef struct {
    bdb_levels levels; /* the stretches between steps, with each drift as a staircase */
    bdb_bend *changes; /* in order */
    size_t count;

    const double *values;
    size_t length;
    double noise, price, evidence;
    double *tamed; /* the values with their spikes cut */
} bdb_shape;

/* For sequences of up to `capacity` values, and `searched` values in all of them together: the more
 * there are, the more evidence a change needs. Release it even after a failure. */
bool bdb_shape_init(bdb_shape *shape, size_t capacity, size_t searched);
void bdb_shape_release(bdb_shape *shape);

/* Fills `levels`. There is at least one value, and all are finite; they are borrowed. */
void bdb_shape_find_levels(bdb_shape *shape, const double *values, size_t length);

/* Fills `changes` from those levels. */
void bdb_shape_find_changes(bdb_shape *shape);

#endif
