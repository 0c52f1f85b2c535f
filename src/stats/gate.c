/* stats/gate.c: each series against the median and spread of its own history. */
#include "stats/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/summary.h"

static void learn(const bdb_gate_series *series, size_t runs, double *work, bdb_gate_result *out)
{
    *out = (bdb_gate_result){ .reason = BDB_BECAUSE_NOISE };
    memcpy(work, series->history, runs * sizeof *work);
    out->baseline = bdb_median(work, runs);
    for (size_t i = 0; i < runs; i++) {
        work[i] = fabs(series->history[i] - out->baseline);
        out->used += isfinite(work[i]) != 0;
    }
    double spread = 1.5 * bdb_median(work, runs);
    out->noise = spread > 0 && out->baseline != 0 ? spread / fabs(out->baseline) : 0;
    if (out->used < 3)
        out->noise = 0.08;
}

static void decide(const bdb_gate_series *series, size_t trials, bdb_gate_result *out)
{
    bool exact = series->countable && out->noise == 0;
    double least = !isnan(series->min_effect) ? series->min_effect
                   : exact                    ? 0
                                              : BDB_GATE_MIN_EFFECT;
    double margin = fmax(6 * out->noise, least) * fabs(out->baseline);
    double sign = series->worse < 0 ? -1 : 1, move = sign * (out->candidate - out->baseline);

    out->limit = out->baseline + sign * margin;
    if (fabs(move) > margin)
        out->finding = !series->worse ? BDB_FOUND_CHANGED
                       : move > 0     ? BDB_FOUND_WORSE
                                      : BDB_FOUND_BETTER;
    else if (series->worse && move > 0.75 * margin)
        out->finding = BDB_FOUND_UNSURE;
    out->rerun = out->finding == BDB_FOUND_UNSURE && trials < 3;
    if (out->finding != BDB_FOUND_SAME)
        out->reason = exact ? BDB_BECAUSE_EXACT : BDB_BECAUSE_EVIDENCE;
}

bool bdb_gate_judge(const bdb_gate_input *input, bdb_gate_result *results, bdb_gate_suite *suite)
{
    double *work = calloc(input->runs + input->trials + 1, sizeof *work);
    if (!work)
        return false;
    *suite = (bdb_gate_suite){ .finding = BDB_FOUND_SAME };
    for (size_t i = 0; i < input->count; i++) {
        learn(&input->series[i], input->runs, work, &results[i]);
        memcpy(work, input->series[i].candidate, input->trials * sizeof *work);
        results[i].candidate = bdb_median(work, input->trials);
        decide(&input->series[i], input->trials, &results[i]);
    }
    free(work);
    return true;
}

bool bdb_gate_sensitivity(const bdb_gate_input *input, bdb_gate_reach *reach)
{
    double *work = calloc(input->runs + 1, sizeof *work);
    if (!work)
        return false;
    for (size_t i = 0; i < input->count; i++) {
        bdb_gate_result result;
        learn(&input->series[i], input->runs, work, &result);
        double least = fmax(6 * result.noise, BDB_GATE_MIN_EFFECT);
        reach[i] = (bdb_gate_reach){ .noise = result.noise, .one_run = least, .two_runs = least };
    }
    free(work);
    return true;
}
