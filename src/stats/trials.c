/* stats/trials.c: many trials are judged by how many of them reach how far.
 *
 * A mean would let one spike carry the rest. */
#include "stats/trials.h"

#include <math.h>

#include "stats/summary.h"

/* The share of the noise that trials of one commit have in common, such as the layout of the build
 * or the load of the hour. It caps what more trials can add. */
static const double TRIALS_ALIKE = 0.15;

/* Series follow an unheard-of move of the machine to within this share of it. */
static const double UNSEEN_DOUBT = 0.25;

/* A level that rests on n runs adds this much over n to the variance. Theory says 1, but a
 * young level is also less settled. */
static const double LEVEL_DOUBT = 3;

static double stretch_of(const bdb_view *view, size_t trial)
{
    return view->stretch ? view->stretch[trial] : 1;
}

static double distance_of(const bdb_view *view, const bdb_question *question, size_t trial)
{
    return question->side * (view->errors[trial] * stretch_of(view, trial) + question->offset);
}

static double deviation_of(const bdb_view *view, const bdb_question *question, size_t trial)
{
    double usual = view->noise.scale * stretch_of(view, trial);
    double unseen = question->unseen ? UNSEEN_DOUBT * question->unseen[trial] : 0;
    return sqrt(usual * usual * (1 + LEVEL_DOUBT / (double)question->level_runs) + unseen * unseen);
}

/* Chernoff's exponent, per trial, for `share` of the trials doing what each does by `chance`. */
static double divergence(double share, double chance)
{
    double rest = share < 1 ? (1 - share) * log((1 - share) / (1 - chance)) : 0;
    return share * log(share / chance) + rest;
}

/* Tries every majority of the trials, each at the size that all its members reach. */
static double surprise_of(const bdb_view *view, const bdb_question *question, size_t trials)
{
    double count = (double)trials, best = 0;
    double alike = fmin(TRIALS_ALIKE + 1 / (double)(question->level_runs + 1), 1);

    for (size_t left_out = 0; 2 * left_out < trials; left_out++) {
        double size = bdb_select(question->work, trials, left_out);
        double chance = bdb_noise_chance(&view->noise, view->tails, size, question->side);
        if (chance < 0.5)
            best = fmax(best, divergence(1 - (double)left_out / count, chance));
    }
    return best * count / (1 + (count - 1) * alike);
}

bdb_weight bdb_trials_weigh(const bdb_view *view, const bdb_question *question)
{
    double *work = question->work;
    bdb_weight evidence = { 0 };

    for (size_t i = 0; i < question->trials; i++)
        work[i] = distance_of(view, question, i);
    evidence.trials = bdb_finite_first(work, question->trials);
    if (evidence.trials == 0)
        return evidence;
    size_t middle = (evidence.trials - 1) / 2;
    evidence.move = bdb_select(work, evidence.trials, middle);

    for (size_t i = 0; i < question->trials; i++) {
        work[i] = distance_of(view, question, i) / deviation_of(view, question, i);
        evidence.largest = bdb_larger(work[i], evidence.largest);
    }
    bdb_finite_first(work, question->trials);
    evidence.size = bdb_select(work, evidence.trials, middle);
    if (evidence.move > 0 && evidence.move >= question->least)
        evidence.surprise = surprise_of(view, question, evidence.trials);
    return evidence;
}
