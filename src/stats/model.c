/* stats/model.c: from values to views, one group at a time. */
#include "stats/model.h"

#include <math.h>
#include <stdlib.h>

#include "stats/exact.h"
#include "stats/input.h"
#include "stats/peers.h"
#include "stats/summary.h"

static const double GROUP_FLOOR = 0.006; /* the least noise to assume of a group's median */

static const double RUNS_PER_PEER = 2; /* more peers than this allows fit the noise */
enum { LEAST_RUNS = 8 }; /* for the peer view; fewer cannot show how series go together */

/* The rows of `runs + trials` values that each series and each group has. */
enum { DISTANCES, PLAIN_ERRORS, PEER_ERRORS, PEER_STRETCH, SERIES_ROWS };
enum { MEDIANS, SHARED, UNSEEN, GROUP_ROWS };

/* Errors are pooled only with their like, so that series that cannot fail a run affect no other. */
enum { POOL_DIRECTED, POOL_UNDIRECTED, POOL_GROUPS, POOLS };

typedef struct {
    bdb_model *model;
    const bdb_gate_input *input;
    bool typical;
    size_t width; /* of a row */
    bdb_baseline_work work;
    bdb_series_model **members; /* the series of the current group that follow the machine */
    size_t member_count;
    bdb_noise **pooled;
} builder;

static double *row_of(const builder *b, const bdb_series_model *series, size_t row)
{
    return series->distances + row * b->width;
}

static bdb_view view_of(const builder *b, const double *errors, double floor, size_t pool)
{
    return (bdb_view){
        .noise = bdb_noise_learn(errors, b->model->runs, floor),
        .tails = &b->model->tails[pool],
        .errors = errors + b->model->runs,
    };
}

static void learn_series(builder *b, size_t index)
{
    const bdb_gate_series *in = &b->input->series[index];
    bdb_series_model *series = &b->model->series[index];
    const bdb_baseline *baseline = &series->baseline;
    size_t runs = b->model->runs, trials = b->model->trials;

    series->exact = bdb_exact_is(in, runs, b->typical ? 0 : trials);
    if (series->exact)
        return;
    series->distances = b->model->rows + index * SERIES_ROWS * b->width;
    series->baseline = bdb_baseline_learn(in, runs, &b->work, series->distances);
    for (size_t i = 0; i < trials && !b->typical; i++)
        series->distances[runs + i] =
            bdb_axis_position(&baseline->axis, in->candidate[i]) - baseline->level;
    series->scale = hypot(bdb_noise_scale(series->distances, runs), baseline->floor);

    series->follows_machine = bdb_follows_machine(in, &baseline->axis);
    if (series->follows_machine)
        b->members[b->member_count++] = series;
    else
        series->views[BDB_VIEW_PLAIN] = view_of(b, series->distances, baseline->floor,
                                                in->worse ? POOL_DIRECTED : POOL_UNDIRECTED);
}

static void learn_common_moves(const builder *b, bdb_group_model *group)
{
    size_t runs = b->model->runs;
    double lowest = 0, highest = 0;

    for (size_t i = 0; i < b->width; i++) {
        for (size_t j = 0; j < b->member_count; j++)
            b->model->work[j] = b->members[j]->distances[i];
        bdb_common_move move = bdb_peers_common_move(b->model->work, b->member_count);
        double shared = isnan(move.shared) ? 0 : move.shared;
        group->medians[i] = move.median;
        group->shared[i] = shared;
        if (i < runs) {
            group->used += isnan(move.median) == 0;
            lowest = fmin(lowest, shared);
            highest = fmax(highest, shared);
        } else if (b->member_count >= BDB_LEAST_PEERS) {
            group->unseen[i - runs] = shared - bdb_clamp(shared, lowest, highest);
        }
    }
    if (group->used > 0)
        group->view = view_of(b, group->medians, GROUP_FLOOR, POOL_GROUPS);
}

/* History cannot say how a series follows a move larger than any in it. Assume that it does so
 * fully, and leave that move to be judged with the group. */
static void shift_by_unseen(const builder *b, bdb_group_model *group, double sign)
{
    size_t runs = b->model->runs;
    for (size_t i = 0; i < b->model->trials; i++) {
        group->shared[runs + i] += sign * group->unseen[i];
        for (size_t j = 0; j < b->member_count; j++)
            b->members[j]->distances[runs + i] += sign * group->unseen[i];
    }
}

static void learn_plain_view(const builder *b, bdb_series_model *series)
{
    const double *shared = series->group->shared;
    double *errors = row_of(b, series, PLAIN_ERRORS), loading = 0;

    if (b->member_count >= BDB_LEAST_PEERS)
        loading = bdb_peers_loading(series->distances, shared, b->model->runs, series->scale);
    for (size_t i = 0; i < b->width; i++)
        errors[i] = series->distances[i] - loading * shared[i];
    series->views[BDB_VIEW_PLAIN] = view_of(b, errors, series->baseline.floor, POOL_DIRECTED);
}

static void learn_block(const builder *b, bdb_series_model *const *block, size_t count)
{
    const bdb_model *model = b->model;
    bdb_peer peers[BDB_MOST_PEERS];

    for (size_t j = 0; j < count; j++)
        peers[j] = (bdb_peer){
            .row = block[j]->distances,
            .own_scale = block[j]->views[BDB_VIEW_PLAIN].noise.scale,
            .scale = block[j]->scale,
            .errors = row_of(b, block[j], PEER_ERRORS),
            .stretch = row_of(b, block[j], PEER_STRETCH),
        };
    bdb_peers_predict(peers, count, model->runs, model->trials, block[0]->group->shared,
                      model->work);
    for (size_t j = 0; j < count; j++) {
        bdb_view *view = &block[j]->views[BDB_VIEW_PEERS];
        *view = view_of(b, peers[j].errors, block[j]->baseline.floor, POOL_DIRECTED);
        view->stretch = b->typical ? NULL : peers[j].stretch + model->runs;
    }
}

/* Series that are neighbours by name tend to share code, so blocks are cut in that order. */
static void learn_peer_views(const builder *b)
{
    size_t count = 0;
    for (size_t j = 0; j < b->member_count; j++) {
        bdb_series_model *series = b->members[j];
        if (series->baseline.used < LEAST_RUNS)
            continue;
        b->members[j] = b->members[count];
        b->members[count++] = series;
    }
    size_t most =
        (size_t)bdb_clamp((double)b->model->runs / RUNS_PER_PEER, LEAST_RUNS, BDB_MOST_PEERS);
    size_t blocks = count < 2 ? 0 : (count + most - 1) / most;
    for (size_t i = 0; i < blocks; i++) {
        size_t from = i * count / blocks, to = (i + 1) * count / blocks;
        learn_block(b, b->members + from, to - from);
    }
}

static void learn_group(builder *b, bdb_group_model *group)
{
    b->member_count = 0;
    for (size_t i = group->first; i < group->first + group->count; i++) {
        b->model->series[i].group = group;
        learn_series(b, i);
    }
    learn_common_moves(b, group);
    shift_by_unseen(b, group, -1);
    for (size_t j = 0; j < b->member_count; j++)
        learn_plain_view(b, b->members[j]);
    learn_peer_views(b);
    shift_by_unseen(b, group, +1);
}

static void fill_pool(const builder *b, bdb_tails *tails)
{
    bdb_model *model = b->model;
    size_t count = 0;

    for (size_t i = 0; i < b->input->count; i++)
        for (size_t v = 0; v < BDB_VIEWS; v++)
            if (model->series[i].views[v].tails == tails)
                b->pooled[count++] = &model->series[i].views[v].noise;
    for (size_t i = 0; i < model->group_count; i++)
        if (model->groups[i].view.tails == tails)
            b->pooled[count++] = &model->groups[i].view.noise;
    bdb_noise_pool(b->pooled, count, tails);
}

static void learn(builder *b)
{
    bdb_model *model = b->model;
    double *rows = model->rows + b->input->count * SERIES_ROWS * b->width;

    for (size_t i = 0, first = 0; i < model->group_count; i++) {
        model->groups[i] = (bdb_group_model){
            .first = first,
            .count = bdb_group_end(b->input, first) - first,
            .medians = rows + MEDIANS * b->width,
            .shared = rows + SHARED * b->width,
            .unseen = rows + UNSEEN * b->width,
        };
        learn_group(b, &model->groups[i]);
        first += model->groups[i].count;
        rows += GROUP_ROWS * b->width;
    }
    for (size_t pool = 0; pool < POOLS; pool++)
        fill_pool(b, &model->tails[pool]);
}

bool bdb_model_init(bdb_model *model, const bdb_gate_input *input, bool typical)
{
    builder b = { model, input, typical, .width = input->runs + input->trials };
    size_t room = input->count + 1;

    *model = (bdb_model){ .runs = input->runs, .trials = input->trials };
    for (size_t first = 0; first < input->count; first = bdb_group_end(input, first))
        model->group_count++;
    model->series = calloc(room, sizeof *model->series);
    model->groups = calloc(model->group_count + 1, sizeof *model->groups);
    model->work = calloc(room + b.width, sizeof *model->work);
    model->rows = calloc(room * SERIES_ROWS + model->group_count * GROUP_ROWS,
                         (b.width + 1) * sizeof *model->rows);
    model->tails = calloc(POOLS, sizeof *model->tails);
    b.members = calloc(room, sizeof *b.members);
    b.pooled = calloc(room * BDB_VIEWS, sizeof *b.pooled);

    bool ok = bdb_baseline_work_init(&b.work, input->runs) && model->series && model->groups &&
              model->work && model->rows && model->tails && b.members && b.pooled;
    if (ok)
        learn(&b);
    bdb_baseline_work_release(&b.work);
    free(b.members);
    free(b.pooled);
    return ok;
}

void bdb_model_release(bdb_model *model)
{
    free(model->series);
    free(model->groups);
    free(model->work);
    free(model->rows);
    free(model->tails);
}
