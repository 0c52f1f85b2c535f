/* At its power limit a GPU is fastest with the algorithm that spends the least energy, which shows
 * only once the clock has followed it for a while. And the clock dips about once a second, whatever
 * runs. So brief heats weed out the slow ones, and a few finalists then take longer turns, of which
 * the second best counts: the best may be a burst, and the others may have met a dip. */
#include "runners/gpu/tune.h"

#include "runners/gpu/matmul.h"

#include <math.h>

#define HEATS 3
#define HEAT_SHARE 0.002 /* of the time, for each turn */
#define FINALISTS 4
#define CONTENDS 1.06 /* times the best of the heats */
#define FINALS 5
#define FINAL_SHARE 0.1
#define CLEAR_LEAD 1.007 /* that it takes to beat the favourite, so that reruns choose alike */

typedef struct {
    size_t candidate;
    double best, second;
} entrant;

static void take_turns(const bdb_work *work, bdb_contest *contest, entrant *field, size_t count,
                       size_t rounds, size_t calls)
{
    for (entrant *e = field; e < field + count; e++)
        e->best = e->second = INFINITY;
    for (size_t turn = 0; turn < rounds * count; turn++) {
        entrant *e = &field[turn % count];

        contest->candidate = e->candidate;

        double seconds = bdb_time_calls(work, calls, 0);
        e->second = fmin(e->second, fmax(e->best, seconds));
        e->best = fmin(e->best, seconds);
    }
    for (entrant *e = field; e < field + count; e++)
        e->second /= e->candidate ? 1 : CLEAR_LEAD;
}

static int by_second_best(const void *a, const void *b)
{
    return BDB_ORDER(((const entrant *)a)->second, ((const entrant *)b)->second);
}

void bdb_tune(const bdb_work *work, bdb_contest *contest, size_t candidates, double seconds)
{
    entrant field[BDB_MOST_CANDIDATES];
    size_t count = 0, finalists = 1;
    double one_call = INFINITY;

    for (contest->candidate = 0; candidates > 1 && contest->candidate < candidates;
         contest->candidate++) {
        bdb_time_calls(work, 1, 0); /* loads the code */
        if (contest->supported) {
            one_call = fmin(one_call, bdb_time_calls(work, 1, 1));
            field[count++].candidate = contest->candidate;
        }
    }
    contest->candidate = 0;
    if (count < 2)
        return;
    take_turns(work, contest, field, count, HEATS,
               bdb_calls_lasting(HEAT_SHARE * seconds, one_call));

    /* The favourite is always in the final. */
    bdb_sort(field + 1, count - 1, sizeof *field, by_second_best);
    while (finalists < count && finalists < FINALISTS &&
           field[finalists].second < CONTENDS * fmin(field[0].second, field[1].second))
        finalists++;
    if (finalists > 1)
        take_turns(work, contest, field, finalists, FINALS,
                   bdb_calls_lasting(FINAL_SHARE * seconds, one_call));
    bdb_sort(field, finalists, sizeof *field, by_second_best);
    contest->candidate = field->candidate;
}
