/* stats/trials.h: how strongly the trials of one view speak for a move. */
#ifndef BDB_STATS_TRIALS_H
#define BDB_STATS_TRIALS_H
#include "stats/model.h"

typedef struct {
    int side;             /* +1 asks whether it got worse, -1 whether it got better */
    size_t trials;        /* how many of the view's trials to read */
    size_t level_runs;    /* runs behind the level, whose error all trials have in common */
    double least;         /* a smaller move is not worth weighing */
    double offset;        /* added to every trial, to ask "what if?" */
    const double *unseen; /* the group's, or NULL if nothing was taken away for the machine */
    double *work;         /* room for `trials` values */
} bdb_question;

/* Distances are positive towards the side asked about. */
typedef struct {
    size_t trials;   /* that were measured */
    double move;     /* the distance that most trials reach */
    double size;     /* the same in deviations */
    double largest;  /* the furthest trial, in deviations */
    double surprise; /* minus the logarithm of the chance that noise does as much; never falls
                      * as `offset` grows, and is zero for a move under `least` */
} bdb_weight;

bdb_weight bdb_trials_weigh(const bdb_view *view, const bdb_question *question);

#endif
