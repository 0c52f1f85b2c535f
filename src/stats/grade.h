/* stats/grade.h: the gate's policy, which is how much evidence it takes to suspect and to fail.
 *
 * One call has a budget of false alarms. Its series share that budget, and its groups another. */
#ifndef BDB_STATS_GRADE_H
#define BDB_STATS_GRADE_H
#include "stats/trials.h"

typedef enum {
    BDB_GRADE_NONE,
    BDB_GRADE_DOUBTFUL,  /* obvious by its own past, but other series make such spikes too often */
    BDB_GRADE_INHERITED, /* a move, but the baseline's last runs made it too */
    BDB_GRADE_AMBIGUOUS, /* likewise, but only the very last run, which may have been a spike */
    BDB_GRADE_SUSPECT,
    BDB_GRADE_MARGINAL, /* a move, which a second trial could still overturn */
    BDB_GRADE_CERTAIN,
} bdb_grade;

typedef struct {
    double series;
    double quiet; /* the same series, each counted by how quiet it is */
} bdb_budget;

void bdb_budget_add(bdb_budget *budget, const bdb_series_model *series);

/* Is a history of `used` runs judged mostly by the noise assumed of a shared machine? */
bool bdb_history_is_short(size_t used);

/* Neither grade falls as `question->offset` moves towards the side asked about. */
bdb_grade bdb_grade_series(const bdb_series_model *series, const bdb_budget *budget,
                           const bdb_question *question);
bdb_grade bdb_grade_group(const bdb_group_model *group, size_t groups,
                          const bdb_question *question);

#endif
