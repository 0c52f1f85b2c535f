/* stats/peers.c: the common move of a group, and ridge regression of each series on its neighbours.
 *
 * One inverse of the rows' cross products gives every regression at once, and each run's error as
 * if that run had been left out. */
#include "stats/peers.h"

#include <math.h>

#include "stats/summary.h"

static const double DISSENT = 0.35;    /* the share of series that need not join a shared move */
static const double LOADING_PRIOR = 2; /* runs' worth of belief that a series follows it fully */
static const double RIDGE = 1;         /* runs' worth of belief that they share nothing else */
static const double LEAST_RIDGE = 0.3; /* on top of that, so that copies of a series are solvable */
static const double WILDEST = 20;      /* deviations; no value weighs more in a regression */
static const double STEADY_PEERS = 15; /* imagined peers with a usual run, which damp `stretch` */

typedef double matrix[BDB_MOST_PEERS][BDB_MOST_PEERS];

bdb_common_move bdb_peers_common_move(double *column, size_t count)
{
    count = bdb_finite_first(column, count);
    if (count < 2)
        return (bdb_common_move){ NAN, NAN };

    double median = bdb_median(column, count);
    size_t dissent = (size_t)(DISSENT * (double)(count - 1));
    if (median > 0)
        return (bdb_common_move){ median, fmax(bdb_select(column, count, dissent), 0) };
    return (bdb_common_move){ median, fmin(bdb_select(column, count, count - 1 - dissent), 0) };
}

double bdb_peers_loading(const double *row, const double *shared, size_t runs, double scale)
{
    double along = LOADING_PRIOR * scale * scale, power = along;
    for (size_t i = 0; i < runs; i++) {
        double alone = (row[i] - shared[i]) / scale;
        if (isnan(alone))
            continue;
        double weight = 1 / (1 + alone * alone / 9); /* the series' own spikes count little */
        along += weight * shared[i] * row[i];
        power += weight * shared[i] * shared[i];
    }
    return along / power;
}

/* One run of all the rows, in deviations. */
static void read_run(const bdb_peer *peers, size_t count, size_t run, const double *shared,
                     double *sizes)
{
    double fallback = isnan(shared[run]) ? 0 : shared[run];
    for (size_t j = 0; j < count; j++) {
        double value = isnan(peers[j].row[run]) ? fallback : peers[j].row[run];
        sizes[j] = bdb_clamp(value / peers[j].scale, -WILDEST, WILDEST);
    }
}

/* The length is fixed, and even, so that the compiler uses vector instructions. */
static void add_multiple(double *restrict to, const double *restrict from, double factor)
{
    for (size_t j = 0; j < BDB_MOST_PEERS; j++)
        to[j] += factor * from[j];
}

/* As if from a few more runs, in which the rows had only the shared move in common. */
static void add_prior(matrix products, const bdb_peer *peers, size_t count)
{
    double common[BDB_MOST_PEERS] = { 0 };

    for (size_t j = 0; j < count; j++) {
        double own = fmin(peers[j].own_scale / peers[j].scale, 1);
        common[j] = sqrt(1 - own * own);
        products[j][j] += RIDGE * own * own + LEAST_RIDGE;
    }
    for (size_t j = 0; j < count; j++)
        add_multiple(products[j], common, RIDGE * common[j]);
}

/* Gauss-Jordan in place. The ridge keeps every pivot well above zero. */
static void invert(matrix m, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double pivot = m[i][i];
        m[i][i] = 1;
        for (size_t j = 0; j < count; j++)
            m[i][j] /= pivot;
        for (size_t j = 0; j < count; j++) {
            if (j == i)
                continue;
            double factor = m[j][i];
            m[j][i] = 0;
            add_multiple(m[j], m[i], -factor);
        }
    }
}

/* Leaves each row's leverage, which is how unusual the other rows are, in its `stretch`. */
static void predict_run(const bdb_peer *peers, size_t count, matrix inverse, const double *sizes,
                        size_t run, bool fitted)
{
    double pull[BDB_MOST_PEERS] = { 0 }, total = 0;

    for (size_t j = 0; j < count; j++)
        add_multiple(pull, inverse[j], sizes[j]);
    for (size_t j = 0; j < count; j++)
        total += pull[j] * sizes[j];
    for (size_t j = 0; j < count; j++) {
        double error = pull[j] / inverse[j][j], leverage = bdb_larger(total - error * pull[j], 0);
        double left_out = fitted ? 1 / (1 - leverage) : 1;
        peers[j].errors[run] = peers[j].row[run] + (error * left_out - sizes[j]) * peers[j].scale;
        peers[j].stretch[run] = isnan(peers[j].row[run]) ? NAN : leverage * left_out;
    }
}

static void stretch_unusual_runs(const bdb_peer *peer, size_t count, size_t runs, size_t trials,
                                 double *work)
{
    double usual = bdb_larger(bdb_median_of(peer->stretch, runs, work), 0.1 / (double)runs);
    double share = (double)count / ((double)count + STEADY_PEERS);

    for (size_t i = 0; i < runs + trials; i++) {
        peer->stretch[i] = sqrt(1 - share + share * peer->stretch[i] / usual);
        peer->errors[i] /= peer->stretch[i];
    }
}

void bdb_peers_predict(const bdb_peer *peers, size_t count, size_t runs, size_t trials,
                       const double *shared, double *work)
{
    matrix products = { { 0 } };
    double sizes[BDB_MOST_PEERS] = { 0 };

    for (size_t run = 0; run < runs; run++) {
        read_run(peers, count, run, shared, sizes);
        for (size_t j = 0; j < count; j++)
            add_multiple(products[j], sizes, sizes[j]);
    }
    add_prior(products, peers, count);
    invert(products, count);

    for (size_t run = 0; run < runs + trials; run++) {
        read_run(peers, count, run, shared, sizes);
        predict_run(peers, count, products, sizes, run, run < runs);
    }
    for (size_t j = 0; j < count; j++)
        stretch_unusual_runs(&peers[j], count, runs, trials, work);
}
