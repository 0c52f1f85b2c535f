/* stats/grade.c: budgets and margins. docs/method.md says how they were chosen. */
#include "stats/grade.h"

#include <math.h>

#include "stats/summary.h"

/* What a clean run may do, as the expected number of series that reach each grade. The tails are
 * cautious, so real rates are several times lower. */
static const double SUSPECT_BUDGET = 0.68;
static const double FAIL_BUDGET = 0.29;   /* from one trial */
static const double REPEAT_BUDGET = 0.18; /* from more */
static const double SPARE_SERIES = 2;     /* so that a lone series does not get it all */

/* Beyond a small suite the tails are measured, not assumed, and would spend the whole budget. So
 * the budgets shrink in step with the suite, down to a third, except for obvious moves. */
static const double SMALL_SUITE = 24;
static const double MOST_THRIFT = 3;

/* A failure this much rarer than it needs to be is beyond what a second trial would overturn, and
 * so is an obvious move of this many deviations. */
static const double CERTAIN = 0.001;
static const double CERTAIN_SIZE = 30;

/* The same budgets for groups. */
static const double GROUP_SUSPECT_BUDGET = 0.15;
static const double GROUP_FAIL_BUDGET = 0.015;
static const double GROUP_REPEAT_BUDGET = 0.05;
static const double SLOW_MACHINE = 0.25; /* one trial cannot tell a smaller move from a bad host */

/* One trial of a series much noisier than QUIET_NOISE shows little but spikes, so the budget for
 * failing at once goes to the quiet series. The others fail after a second trial, or at once if
 * they about double and go FAR_BEYOND times as far as any earlier error. */
static const double QUIET_NOISE = 0.025;
static const double LEAST_QUIET = 0.01;
static const double FAR_BEYOND = 9;
static const double FAR_PER_RUN = 0.6; /* short histories ask less, to meet the rule for one run */
static const double MOST_FORFEITED = 20; /* shares of noisy series that no other series gets */
static const double RERUN_NOISE = 0.1;   /* a series this noisy gets half a share of the reruns */

/* Where this share of all errors are spikes, the budget for failing at once is halved. That
 * for reruns falls more slowly. */
static const double COMMON_SPIKES = 0.025;

/* Beside the peer view, the plain view is there for obvious moves: on the axis, in deviations, and
 * against the largest earlier error. For other moves it has a small share of the budget. */
static const double OBVIOUS_MOVE = 0.13;
static const double OBVIOUS_SIZE = 5;
static const double OBVIOUS_BEYOND = 1.7;
static const double UNHEARD_OF = 1.3;    /* times the largest earlier error of any series */
static const double FAR_UNHEARD_OF = 3;  /* likewise; with the next, it needs no budget */
static const double BEYOND_SPIKES = 1.1; /* three times as slow */
static const double FALLBACK_SHARE = 0.2;

/* Two single runs on a shared machine rarely differ by more than the first of these, on a
 * logarithmic axis, and often by the second. */
static const double BEYOND_MACHINES = 0.56; /* 1.75 times */
static const double WORTH_A_LOOK = 0.06;
static const double TRUST_GROWTH = 1.25; /* the first margin shrinks with this power of the runs */
static const double CLEAR_SIZE = 4;      /* deviations, however poorly they are known */
enum { LEAST_HISTORY = 5 };

typedef struct {
    double suspect, fail, fail_if_far, repeat; /* the largest chance under noise for each grade */
    double least_at_once;                      /* the smallest move that may fail from one trial */
    size_t used;                               /* runs of history */
    double if_obvious, otherwise; /* the share of those chances that a move is allowed */
} standard;

static double square(double x)
{
    return x * x;
}

static double best_scale(const bdb_series_model *series)
{
    const bdb_view *peers = &series->views[BDB_VIEW_PEERS];
    double scale = series->views[BDB_VIEW_PLAIN].noise.scale;
    return peers->tails ? fmin(scale, peers->noise.scale) : scale;
}

static double quietness(double scale)
{
    return fmax(1 / (1 + square(square(scale / QUIET_NOISE))), LEAST_QUIET);
}

void bdb_budget_add(bdb_budget *budget, const bdb_series_model *series)
{
    budget->series++;
    budget->quiet += quietness(best_scale(series));
}

bool bdb_history_is_short(size_t used)
{
    return used < LEAST_HISTORY;
}

/* A few runs that agree may have been lucky, so a move must also beat a margin that starts at the
 * noise of a shared machine and fades as history grows. */
static double assumed_margin(size_t used, size_t trials)
{
    return BEYOND_MACHINES * pow((double)used, -TRUST_GROWTH) * sqrt((1 + 1 / (double)trials) / 2);
}

static bdb_grade grade_by_assumption(bdb_weight seen, size_t used)
{
    if (seen.move < WORTH_A_LOOK || (used > 1 && seen.size < CLEAR_SIZE))
        return BDB_GRADE_NONE;
    return seen.move >= BEYOND_MACHINES ? BDB_GRADE_CERTAIN : BDB_GRADE_SUSPECT;
}

static bool is_obvious(bdb_weight seen, double largest)
{
    return seen.move >= OBVIOUS_MOVE && seen.size >= OBVIOUS_SIZE &&
           seen.move >= OBVIOUS_BEYOND * largest;
}

/* `largest` is the largest earlier error on the same side. */
static bdb_grade grade_by_chance(bdb_weight seen, double largest, const standard *bar)
{
    double share = is_obvious(seen, largest) ? bar->if_obvious : bar->otherwise;
    double chance = exp(-seen.surprise) / share;
    bool trusted = seen.move >= assumed_margin(bar->used, seen.trials);

    if (seen.trials > 1) {
        if (trusted && chance <= bar->repeat)
            return BDB_GRADE_CERTAIN;
        return chance <= fmax(bar->suspect, bar->repeat) ? BDB_GRADE_SUSPECT : BDB_GRADE_NONE;
    }
    bool far = seen.move >= BEYOND_MACHINES &&
               seen.move >= fmin(FAR_BEYOND, FAR_PER_RUN * (double)bar->used) * largest;
    double fail = far ? fmax(bar->fail, bar->fail_if_far) : bar->fail;
    bool certain =
        chance <= fail * CERTAIN || (is_obvious(seen, largest) && seen.size >= CERTAIN_SIZE);
    if (trusted && seen.move >= bar->least_at_once && chance <= fail)
        return certain ? BDB_GRADE_CERTAIN : BDB_GRADE_MARGINAL;
    return chance <= bar->suspect ? BDB_GRADE_SUSPECT : BDB_GRADE_NONE;
}

static bdb_grade higher(bdb_grade a, bdb_grade b)
{
    return a > b ? a : b;
}

/* Where other series spike, chance explains almost anything. A large move that this series has
 * never made is still no reason to say "same". */
static bdb_grade grade_beside_spikes(bdb_weight seen, const bdb_view *view, int side)
{
    double widest = view->tails->largest[side > 0];

    if (!is_obvious(seen, view->noise.largest[side > 0]))
        return BDB_GRADE_NONE;
    if (seen.move >= BEYOND_SPIKES && seen.move >= FAR_UNHEARD_OF * widest)
        return BDB_GRADE_CERTAIN;
    if (seen.size < CERTAIN_SIZE / 2)
        return BDB_GRADE_NONE;
    if (seen.trials > 1)
        return seen.size >= CERTAIN_SIZE ? BDB_GRADE_CERTAIN : BDB_GRADE_DOUBTFUL;
    return seen.move >= UNHEARD_OF * widest ? BDB_GRADE_SUSPECT : BDB_GRADE_DOUBTFUL;
}

static bdb_grade grade_move(const bdb_view *view, const bdb_question *question, const standard *bar)
{
    bdb_weight seen = bdb_trials_weigh(view, question);
    if (seen.move <= 0 || seen.move < question->least)
        return BDB_GRADE_NONE;
    bdb_grade grade = grade_by_chance(seen, view->noise.largest[question->side > 0], bar);
    if (bdb_history_is_short(bar->used))
        return higher(grade, grade_by_assumption(seen, bar->used));
    return higher(grade, grade_beside_spikes(seen, view, question->side));
}

/* If the baseline's last runs went the same way, only the move beyond them counts. `lately`
 * is how far they went, on the axis. */
static bdb_grade grade_view(const bdb_view *view, double lately, const bdb_question *question,
                            const standard *bar)
{
    bdb_grade grade = grade_move(view, question, bar);
    if (grade == BDB_GRADE_NONE || question->side * lately <= 0)
        return grade;

    bdb_question further = *question;
    further.offset -= lately;
    if (further.level_runs > view->noise.streak)
        further.level_runs = view->noise.streak;
    bool lone = view->noise.streak == 1 && grade > BDB_GRADE_SUSPECT;
    return higher(grade_move(view, &further, bar),
                  lone ? BDB_GRADE_AMBIGUOUS : BDB_GRADE_INHERITED);
}

/* A run that its peers show to be unusual makes even a quiet series noisy. */
static double first_stretch(const bdb_view *view, size_t trials)
{
    for (size_t i = 0; view->stretch && i < trials; i++)
        if (!isnan(view->stretch[i]))
            return view->stretch[i];
    return 1;
}

static standard series_standard(const bdb_series_model *series, const bdb_budget *budget, int side,
                                double stretch)
{
    double spikes = bdb_tails_spike_rate(series->views[BDB_VIEW_PLAIN].tails, side);
    double scale = best_scale(series), calm = 1 / (1 + square(spikes / COMMON_SPIKES));
    double shares = budget->series + SPARE_SERIES;
    double quiet_shares = fmin(budget->series, budget->quiet + MOST_FORFEITED) + SPARE_SERIES;
    double thrift = 1 / bdb_clamp(budget->series / SMALL_SUITE, 1, MOST_THRIFT);

    return (standard){
        .suspect = SUSPECT_BUDGET * sqrt(calm) / (1 + square(scale / RERUN_NOISE)) / shares,
        .fail = FAIL_BUDGET * calm * fmin(quietness(scale * stretch) / quiet_shares, 1 / shares),
        .fail_if_far = FAIL_BUDGET * calm / shares,
        .repeat = REPEAT_BUDGET / shares,
        .if_obvious = thrift,
        .otherwise = thrift,
        .used = series->baseline.used,
    };
}

/* The peer view shrinks the errors of unusual runs, which understates a step that they took. */
static double peers_lately(const bdb_series_model *series)
{
    double own = series->views[BDB_VIEW_PEERS].noise.lately;
    double plain = series->views[BDB_VIEW_PLAIN].noise.lately;
    return own * plain > 0 && fabs(plain) > fabs(own) ? plain : own;
}

bdb_grade bdb_grade_series(const bdb_series_model *series, const bdb_budget *budget,
                           const bdb_question *question)
{
    const bdb_view *peers = &series->views[BDB_VIEW_PEERS], *alone = &series->views[BDB_VIEW_PLAIN];
    standard plain = series_standard(series, budget, question->side, 1);
    bdb_grade grade = BDB_GRADE_NONE;

    plain.if_obvious = 1;
    if (peers->tails) {
        standard bar =
            series_standard(series, budget, question->side, first_stretch(peers, question->trials));
        grade = grade_view(peers, peers_lately(series), question, &bar);
        plain.otherwise = FALLBACK_SHARE;
    }
    grade = higher(grade, grade_view(alone, alone->noise.lately, question, &plain));
    return grade == BDB_GRADE_AMBIGUOUS && alone->noise.streak > 1 ? BDB_GRADE_INHERITED : grade;
}

bdb_grade bdb_grade_group(const bdb_group_model *group, size_t groups, const bdb_question *question)
{
    double share = 1 / (double)groups;
    standard bar = {
        .suspect = GROUP_SUSPECT_BUDGET * share,
        .fail = GROUP_FAIL_BUDGET * share,
        .repeat = GROUP_REPEAT_BUDGET * share,
        .if_obvious = 1,
        .otherwise = 1,
        .least_at_once = SLOW_MACHINE,
        .used = group->used,
    };
    return grade_view(&group->view, group->view.noise.lately, question, &bar);
}
