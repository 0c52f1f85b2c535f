/* stats/noise.h: how surprising is an error, given the errors made before?
 *
 * A `bdb_noise` describes one row of errors. A `bdb_tails` gathers the large errors of many rows,
 * since no single history is long enough to show what happens once in ten thousand values. */
#ifndef BDB_STATS_NOISE_H
#define BDB_STATS_NOISE_H
#include <stdbool.h>
#include <stddef.h>

#define BDB_TAIL_BINS 80

typedef struct {
    const double *errors; /* one a run, oldest first; NaN where there is none */
    size_t settled;       /* runs that describe the noise: all but a fresh step at the end */
    size_t used;          /* errors among those */
    double scale;         /* the usual deviation */
    double freedom;       /* degrees of freedom of `scale` */
    double largest[2];    /* the largest settled error down [0] and up [1], as a distance */
    double lately;        /* where the last runs stand together, if that is off the level; or 0 */
    size_t streak;        /* how many runs stand there */
} bdb_noise;

typedef struct {
    /* By side, and by whether the rest of the row had a spike on that side. */
    struct bdb_tail {
        double total, bins[BDB_TAIL_BINS];
    } of[2][2];
    double spikes[2], largest[2]; /* by side; the largest error of any row, as a distance */
} bdb_tails;

/* The deviation of the finite errors, with spikes cut down to size and old runs counting less. */
double bdb_noise_scale(const double *errors, size_t runs);

/* Borrows `errors`. The scale will be at least `floor`, which is above zero. */
bdb_noise bdb_noise_learn(const double *errors, size_t runs, double floor);

/* Draws the rows' scales together, as far as they differ by chance alone, and fills `tails`. */
void bdb_noise_pool(bdb_noise *const *rows, size_t count, bdb_tails *tails);

/* The share of all errors that were spikes, up (`side` +1) or down (-1). */
double bdb_tails_spike_rate(const bdb_tails *tails, int side);

/* The chance of an error over `size` deviations, up (`side` +1) or down (-1). It never grows with
 * `size`, and is above zero. */
double bdb_noise_chance(const bdb_noise *noise, const bdb_tails *tails, double size, int side);

#endif
