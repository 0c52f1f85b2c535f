/* lab/duel.h: two specimens measured in rounds, each round in a random order, as a table of series
 * that src/stats can judge after every round. */
#ifndef BDB_LAB_DUEL_H
#define BDB_LAB_DUEL_H
#include "compare/evidence.h"
#include "lab/lab.h"

/* Zero it but for the first group. */
typedef struct {
    bdb_lab *lab;
    bdb_specimen *sides[2]; /* the baseline, and the candidate */
    size_t most_rounds;     /* at most BDB_MOST_ROUNDS */
    bdb_strings filters;
    bool may_ignore_filters; /* if they match nothing */
    double min_effect;       /* in place of the general default; 0 to keep that */
    bool spares_counts;      /* from that, so that any change in an exact one is seen */

    size_t rounds, count;
    bdb_line *lines; /* by series index, as are the next two */
    bdb_paired_series *series;
    bdb_paired_result *results;
    bool *is_chosen; /* by the filters */
    bdb_paired_progress progress;

    /* Private. */
    bdb_arena scratch;
} bdb_duel;

void bdb_duel_release(bdb_duel *duel);

/* Runs both sides once, and judges. The round does not count if a side has a fault, or if the lab
 * runs out of time. */
bool bdb_duel_round(bdb_duel *duel, bdb_error *err);

/* Is it stopped by one of those, or by its most rounds? */
bool bdb_duel_is_stuck(const bdb_duel *duel);

/* The chosen series by name, with their intervals. It borrows from the duel. */
bool bdb_duel_evidence(bdb_duel *duel, bdb_evidence *evidence, bdb_error *err);

/* Runs both once, and gives the two values of one series; NaN where there is none. */
bool bdb_lab_pair(bdb_lab *lab, bdb_specimen *const sides[2], const char *series_id,
                  double values[2], bdb_error *err);

#endif
