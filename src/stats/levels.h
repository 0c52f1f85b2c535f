/* stats/levels.h: cut a noisy sequence into stretches of one level each, in linear time.
 *
 * A value counts for the levels near it and for no others, so a spike of any size is one lost vote,
 * and a new level takes about three runs. A sequence that keeps flipping between two levels is one
 * stretch. All values must be finite. */
#ifndef BDB_STATS_LEVELS_H
#define BDB_STATS_LEVELS_H
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t from, to; /* `to` is one past the end */
    double median;
} bdb_stretch;

typedef struct {
    bdb_stretch *stretches; /* the result of the latest split, in order */
    size_t count;
    double *work; /* room for `capacity` values, which callers may use between calls */
    double *score;
    size_t *opened, *best_opened;
} bdb_levels;

/* For sequences of up to `capacity` values. Release it even after a failure. */
bool bdb_levels_init(bdb_levels *levels, size_t capacity);
void bdb_levels_release(bdb_levels *levels);

/* The deviation of the noise, from neighbouring values, so that steps hardly affect it. */
double bdb_levels_noise(bdb_levels *levels, const double *values, size_t count);

/* A new level must gain `price` in log-likelihood. `noise` and `count` are above zero. */
void bdb_levels_split(bdb_levels *levels, const double *values, size_t count, double noise,
                      double price);

/* Joins the stretches that go back and forth between two levels at least `flips` times. */
void bdb_levels_join_flips(bdb_levels *levels, const double *values, size_t flips);

#endif
