/* stats/gate.c: from the grades of series and groups to findings, limits and sensitivities. */
#include "stats/gate.h"

#include <math.h>

#include "stats/exact.h"
#include "stats/grade.h"
#include "stats/input.h"
#include "stats/reason.h"
#include "stats/summary.h"

enum { MOST_TRIALS_ASKED = 3 };

/* A series moves with its group if it goes this share of the way; or, however far the group went,
 * this far on the axis, which is 25 %. */
static const double WITH_GROUP = 0.5;
static const double FAR_ENOUGH = 0.223;

/* The search for a limit, on the axis: how far it looks, and how closely. */
static const double FURTHEST = 20;
static const double LIMIT_PRECISION = 1e-9;
static const double REACH_PRECISION = 1e-4;

typedef struct {
    bdb_grade grade;
    int side;
    double move; /* towards `side` */
} group_verdict;

typedef struct {
    const bdb_gate_input *input;
    bdb_model model;
    bdb_budget budgets[2]; /* of the series without and with a direction */
    size_t groups;         /* that have a view */
    bool may_ask;          /* whether the group being judged may ask for another trial */
    group_verdict group;   /* of that group */
} judge;

/* One series, with its trials' central value at `move` from the level. */
typedef struct {
    const bdb_gate_series *in;
    const bdb_series_model *model;
    size_t trials;
    double move;
} subject;

static bool judge_init(judge *j, const bdb_gate_input *input, bool typical)
{
    *j = (judge){ .input = input };
    if (!bdb_model_init(&j->model, input, typical))
        return false;
    for (size_t i = 0; i < input->count; i++)
        if (!j->model.series[i].exact)
            bdb_budget_add(&j->budgets[input->series[i].worse != 0], &j->model.series[i]);
    for (size_t i = 0; i < j->model.group_count; i++)
        j->groups += j->model.groups[i].view.tails != NULL;
    return true;
}

static bdb_question question_about(const judge *j, const subject *s, int side)
{
    const bdb_baseline *baseline = &s->model->baseline;
    double effect = bdb_series_min_effect(s->in);
    return (bdb_question){
        .side = side,
        .trials = s->trials,
        .level_runs = baseline->length,
        .least = bdb_axis_distance(&baseline->axis, baseline->level, effect, side),
        .unseen = s->model->follows_machine ? s->model->group->unseen : NULL,
        .work = j->model.work,
    };
}

typedef struct {
    bdb_grade grade;
    bool with_group;
} series_verdict;

/* Whatever the machine is thought to have done, the measured value itself must have moved. */
static series_verdict verdict_on(const judge *j, const subject *s, const bdb_question *question)
{
    double move = question->side * (s->move + question->offset);
    if (move <= 0 || move < question->least)
        return (series_verdict){ BDB_GRADE_NONE, false };

    bdb_grade own = bdb_grade_series(s->model, &j->budgets[s->in->worse != 0], question);
    if (s->model->follows_machine && j->group.side == question->side && j->group.grade > own &&
        move >= fmin(WITH_GROUP * j->group.move, FAR_ENOUGH))
        return (series_verdict){ j->group.grade, true };
    return (series_verdict){ own, false };
}

static bool fails_at(const judge *j, const subject *s, bdb_question *question, double move)
{
    question->offset = move - s->move;
    return verdict_on(j, s, question).grade >= BDB_GRADE_MARGINAL;
}

/* The distance from the level at which the series starts to fail, or infinity. */
static double failing_move(const judge *j, const subject *s, double precision)
{
    bdb_question question = question_about(j, s, +1);
    double passes = 0, fails = fmax(FURTHEST, s->move);

    if (!fails_at(j, s, &question, fails))
        return INFINITY;
    while (fails - passes > precision * (1 + fails)) {
        double middle = (passes + fails) / 2;
        *(fails_at(j, s, &question, middle) ? &fails : &passes) = middle;
    }
    return fails;
}

static bdb_finding finding_for(bdb_grade grade, int side)
{
    if (grade >= BDB_GRADE_MARGINAL)
        return side > 0 ? BDB_FOUND_WORSE : BDB_FOUND_BETTER;
    bool is_open = grade >= BDB_GRADE_AMBIGUOUS || grade == BDB_GRADE_DOUBTFUL;
    return is_open && side > 0 ? BDB_FOUND_UNSURE : BDB_FOUND_SAME;
}

static bdb_reason reason_for(const subject *s, const bdb_question *question, series_verdict verdict,
                             bdb_finding finding)
{
    if (verdict.grade == BDB_GRADE_INHERITED || verdict.grade == BDB_GRADE_AMBIGUOUS)
        return BDB_BECAUSE_INHERITED;
    if (verdict.grade == BDB_GRADE_DOUBTFUL && !verdict.with_group)
        return BDB_BECAUSE_SPIKES;
    if (finding == BDB_FOUND_SAME)
        return bdb_reason_for_same(s->model, question, fabs(s->move));
    if (verdict.with_group)
        return BDB_BECAUSE_SUITE;
    return bdb_history_is_short(s->model->baseline.used) ? BDB_BECAUSE_SHORT_HISTORY
                                                         : BDB_BECAUSE_EVIDENCE;
}

/* Returns whether the series moved the way that its group did, by its own minimum effect. */
static bool judge_noisy(const judge *j, const bdb_gate_series *in, const bdb_series_model *model,
                        bdb_gate_result *out)
{
    const bdb_baseline *baseline = &model->baseline;
    subject s = { in, model, j->input->trials,
                  bdb_axis_position(&baseline->axis, out->candidate) - baseline->level };
    bdb_question question = question_about(j, &s, s.move < 0 ? -1 : +1);
    series_verdict verdict = verdict_on(j, &s, &question);
    bool gates = in->worse != 0 && question.side > 0;

    out->finding = finding_for(verdict.grade, question.side);
    out->reason = reason_for(&s, &question, verdict, out->finding);
    out->rerun = gates && verdict.grade == BDB_GRADE_SUSPECT && j->may_ask;
    out->marginal = gates && verdict.grade == BDB_GRADE_MARGINAL;
    out->baseline = bdb_axis_value(&baseline->axis, baseline->level);
    out->noise = model->scale;
    out->level_from = baseline->from;
    out->used = baseline->used;
    if (in->want_limit) {
        double move = failing_move(j, &s, LIMIT_PRECISION);
        out->limit = isinf(move) ? NAN : bdb_axis_value(&baseline->axis, baseline->level + move);
    }
    return model->follows_machine && question.side == j->group.side &&
           fabs(s.move) >= question.least;
}

static bool judge_series(const judge *j, size_t index, bdb_gate_result *out)
{
    const bdb_gate_series *in = &j->input->series[index];
    bool moved = false;

    *out = (bdb_gate_result){
        .candidate = bdb_median_of(in->candidate, j->input->trials, j->model.work),
        .limit = NAN,
    };
    if (j->model.series[index].exact)
        bdb_exact_judge(in, j->input->runs, j->input->trials, out);
    else
        moved = judge_noisy(j, in, &j->model.series[index], out);
    if (in->worse == 0 && (out->finding == BDB_FOUND_WORSE || out->finding == BDB_FOUND_BETTER))
        out->finding = BDB_FOUND_CHANGED;
    return moved;
}

/* The trials in which any series of the group was measured. */
static size_t trials_of(const bdb_gate_input *input, const bdb_group_model *group)
{
    size_t trials = 0;
    for (size_t t = 0; t < input->trials; t++) {
        size_t i = 0;
        while (i < group->count && !isfinite(input->series[group->first + i].candidate[t]))
            i++;
        trials += i < group->count;
    }
    return trials;
}

static group_verdict judge_group(const judge *j, const bdb_group_model *group)
{
    const bdb_model *model = &j->model;
    if (!group->view.tails)
        return (group_verdict){ BDB_GRADE_NONE, 0, 0 };

    double median = bdb_median_of(group->medians + model->runs, model->trials, model->work);
    for (size_t t = 0, run = model->runs; t < model->trials; t++, run++)
        model->work[t] = isnan(group->medians[run]) ? NAN : group->shared[run];
    double shared = bdb_median(model->work, model->trials);
    bdb_question question = {
        .side = median < 0 ? -1 : +1,
        .trials = model->trials,
        .level_runs = group->used,
        .least = log1p(BDB_GATE_MIN_EFFECT),
        .work = model->work,
    };
    group_verdict verdict = { BDB_GRADE_NONE, question.side, fabs(median) };
    /* A median between series that moved and series that did not is no move of the group. */
    if (question.side * shared >= WITH_GROUP * verdict.move)
        verdict.grade = bdb_grade_group(group, j->groups, &question);
    return verdict;
}

static int gravity(bdb_finding finding)
{
    static const int order[] = {
        [BDB_FOUND_BETTER] = 1,
        [BDB_FOUND_UNSURE] = 2,
        [BDB_FOUND_WORSE] = 3,
        [BDB_FOUND_CHANGED] = 0,
    };
    return order[finding];
}

/* Keeps the gravest finding, and of those the largest move. */
static void note_group(const judge *j, size_t group, bdb_gate_suite *suite)
{
    bdb_gate_suite found = {
        .finding = finding_for(j->group.grade, j->group.side),
        .group = group,
        .change = expm1(j->group.side * j->group.move),
        .rerun = j->group.side > 0 && j->group.grade == BDB_GRADE_SUSPECT && j->may_ask,
        .marginal = j->group.side > 0 && j->group.grade == BDB_GRADE_MARGINAL,
    };
    int graver = gravity(found.finding) - gravity(suite->finding);
    if (found.finding != BDB_FOUND_SAME &&
        (graver > 0 || (graver == 0 && fabs(found.change) > fabs(suite->change))))
        *suite = found;
}

bool bdb_gate_judge(const bdb_gate_input *input, bdb_gate_result *results, bdb_gate_suite *suite)
{
    judge j;
    bool ok = judge_init(&j, input, false);

    *suite = (bdb_gate_suite){ .finding = BDB_FOUND_SAME };
    for (size_t g = 0; ok && g < j.model.group_count; g++) {
        const bdb_group_model *group = &j.model.groups[g];
        bool matters = false;

        j.may_ask = trials_of(input, group) < MOST_TRIALS_ASKED;
        j.group = judge_group(&j, group);
        for (size_t i = group->first; i < group->first + group->count; i++)
            matters |= judge_series(&j, i, &results[i]);
        if (matters)
            note_group(&j, input->series[group->first].group, suite);
    }
    bdb_model_release(&j.model);
    return ok;
}

static double reach_with(const judge *j, size_t index, size_t trials)
{
    subject s = { &j->input->series[index], &j->model.series[index], trials, 0 };
    const bdb_baseline *baseline = &s.model->baseline;
    double move = failing_move(j, &s, REACH_PRECISION);

    if (isinf(move))
        return INFINITY;
    if (!baseline->axis.logarithmic)
        return baseline->level != 0 ? move / fabs(baseline->level) : INFINITY;
    return fabs(expm1(baseline->axis.sign * move));
}

bool bdb_gate_sensitivity(const bdb_gate_input *input, bdb_gate_reach *reach)
{
    bdb_gate_input twice = *input;
    judge j;

    twice.trials = 2;
    bool ok = judge_init(&j, &twice, true);
    for (size_t i = 0; ok && i < input->count; i++) {
        double least = bdb_exact_min_effect(&input->series[i]);
        if (j.model.series[i].exact)
            reach[i] = (bdb_gate_reach){ 0, least, least };
        else
            reach[i] = (bdb_gate_reach){ j.model.series[i].scale, reach_with(&j, i, 1),
                                         reach_with(&j, i, 2) };
    }
    bdb_model_release(&j.model);
    return ok;
}
