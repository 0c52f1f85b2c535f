/* stats/peers.h: what the other series of a run say about the machine that it ran on.
 *
 * A row holds one series' distances from its level: `runs` of history, then the trials, with NaN
 * where it was not measured. */
#ifndef BDB_STATS_PEERS_H
#define BDB_STATS_PEERS_H
#include <stdbool.h>
#include <stddef.h>

#define BDB_LEAST_PEERS 3 /* of two series, neither can vouch for the machine */
#define BDB_MOST_PEERS 24 /* series that predict each other; the cost grows with the square */

typedef struct {
    double median;
    double shared; /* the move that about two thirds of the series make, or more; else zero */
} bdb_common_move;

/* Both are NaN unless two values are finite. Reorders `column`, which holds one run. */
bdb_common_move bdb_peers_common_move(double *column, size_t count);

/* How strongly a row follows the shared move: near 1 unless its history shows otherwise. */
double bdb_peers_loading(const double *row, const double *shared, size_t runs, double scale);

typedef struct {
    const double *row;
    double scale;     /* of the row's history; above zero */
    double own_scale; /* the same, less the shared move */
    double *errors;   /* out: what the other rows do not predict, divided by `stretch` */
    double *stretch;  /* out: above 1 in runs that the other rows show to be unusual */
} bdb_peer;

/* Predicts each of up to BDB_MOST_PEERS rows from the others. No run of the history takes part in
 * its own prediction. `shared` stands in for missing values; `work` has room for `runs`. */
void bdb_peers_predict(const bdb_peer *peers, size_t count, size_t runs, size_t trials,
                       const double *shared, double *work);

#endif
