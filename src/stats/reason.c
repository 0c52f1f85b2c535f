/* stats/reason.c: the first explanation that fits. It never changes a finding. */
#include "stats/reason.h"

#include <math.h>

#include "stats/grade.h"

static const double NOTICEABLE = 3;   /* deviations; a smaller move needs no explanation */
static const double MUCH_ALIKE = 0.7; /* a move this share of another is much the same */

bdb_reason bdb_reason_for_same(const bdb_series_model *series, const bdb_question *question,
                               double move)
{
    const bdb_view *view = &series->views[BDB_VIEW_PLAIN], *peers = &series->views[BDB_VIEW_PEERS];
    if (peers->tails && peers->noise.scale < view->noise.scale)
        view = peers;

    bdb_question sizes_only = *question;
    sizes_only.least = INFINITY;
    bdb_weight seen = bdb_trials_weigh(view, &sizes_only);
    bool stands_out = seen.size >= NOTICEABLE;

    if (seen.trials > 1 && seen.largest >= NOTICEABLE && seen.size < seen.largest / 2)
        return BDB_BECAUSE_NOT_REPEATED;
    if (move < question->least)
        return stands_out ? BDB_BECAUSE_SMALL : BDB_BECAUSE_NOISE;
    if (series->follows_machine && move >= NOTICEABLE * view->noise.scale && seen.move < move / 2)
        return BDB_BECAUSE_MACHINE;
    if (bdb_history_is_short(series->baseline.used))
        return BDB_BECAUSE_SHORT_HISTORY;
    if (!stands_out)
        return BDB_BECAUSE_NOISE;
    if (question->side * view->noise.lately >= MUCH_ALIKE * seen.move)
        return BDB_BECAUSE_INHERITED;
    if (seen.move < question->least)
        return BDB_BECAUSE_SMALL;
    if (view->noise.largest[question->side > 0] >= MUCH_ALIKE * seen.move)
        return BDB_BECAUSE_SEEN_BEFORE;
    return BDB_BECAUSE_NOISE;
}
