/* stats/reason.h: why a series that earned no grade is the same as before. */
#ifndef BDB_STATS_REASON_H
#define BDB_STATS_REASON_H
#include "stats/trials.h"

/* `move` is the candidate's distance from the level, towards the side that `question` asks about.
 */
bdb_reason bdb_reason_for_same(const bdb_series_model *series, const bdb_question *question,
                               double move);

#endif
