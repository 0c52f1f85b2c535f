/* stats/model.h: everything that the gate learns from its input, before it decides anything.
 *
 * Each series is seen in up to two views. The plain view takes away the move that most of its group
 * shares, and is not misled when many series change at once. The peer view takes away all that its
 * neighbours predict, and sees smaller changes. Counts, series with no known direction and series
 * that reach zero are not assumed to follow the machine: they have a plain view, with nothing taken
 * away. Each group's median is one more row, so that a move of the whole group is seen too. */
#ifndef BDB_STATS_MODEL_H
#define BDB_STATS_MODEL_H
#include "stats/baseline.h"
#include "stats/gate.h"
#include "stats/noise.h"

enum { BDB_VIEW_PLAIN, BDB_VIEW_PEERS, BDB_VIEWS };

typedef struct {
    bdb_noise noise;
    const bdb_tails *tails; /* NULL if the series lacks this view */
    const double *errors;   /* one a trial, divided by its stretch; NaN where not measured */
    const double *stretch;  /* one a trial: how much wider than usual its noise is; NULL for 1 */
} bdb_view;

typedef struct {
    size_t first, count; /* its series */
    size_t used;         /* baseline runs that measured it */
    bdb_view view;       /* of its median; lacking if fewer than two series follow the machine */
    double *medians;     /* for each run, then each trial */
    double *shared;      /* likewise; see bdb_common_move */
    double *unseen;      /* for each trial, the part of `shared` beyond all of history */
} bdb_group_model;

typedef struct {
    bool exact; /* if so, only `group` is filled in */
    bool follows_machine;
    const bdb_group_model *group;
    bdb_baseline baseline;
    double scale;      /* of `distances` */
    double *distances; /* from the level: for each run, then each trial */
    bdb_view views[BDB_VIEWS];
} bdb_series_model;

typedef struct {
    size_t runs, trials;
    bdb_series_model *series;
    bdb_group_model *groups;
    size_t group_count;
    double *work; /* room for a value from each series, run or trial */
    double *rows;
    bdb_tails *tails;
} bdb_model;

/* With `typical`, the candidates are not read, and every trial lies on the level. False only when
 * memory runs out. Release the model even then. */
bool bdb_model_init(bdb_model *model, const bdb_gate_input *input, bool typical);
void bdb_model_release(bdb_model *model);

#endif
