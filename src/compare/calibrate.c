#include "compare/calibrate.h"

#include "stats/summary.h"

#include <math.h>

#define LOOK_AHEAD 5 /* commits that show whether a step lasted */

static size_t window_start(size_t end)
{
    return end > BDB_GATE_HISTORY ? end - BDB_GATE_HISTORY : 0;
}

static bool has_lasted(const bdb_evidence *evidence, const bdb_line *line, size_t at,
                       const bdb_gate_result *found)
{
    double later[LOOK_AHEAD];
    size_t count = 0;

    for (size_t i = at + 1; i < evidence->width && count < LOOK_AHEAD; i++)
        if (!isnan(line->history.values[i]))
            later[count++] = line->history.values[i];
    return (bdb_median(later, count) - found->baseline) / (found->candidate - found->baseline) >
           0.5;
}

static bool replay(const bdb_rule *rules, size_t at, size_t *alarms, bdb_arena *scratch,
                   bdb_calibration *calibration, bdb_alarm *alarm)
{
    const bdb_evidence *evidence = calibration->evidence;
    bdb_gate_result *results = BDB_NEW(scratch, bdb_gate_result, evidence->count);
    bdb_gate_suite suite = { 0 };
    bdb_gate_view view;

    if (!results ||
        !bdb_gate_view_of(evidence, rules, BDB_TAKE_REPLAY, window_start(at), at, scratch, &view) ||
        (view.input.count && !bdb_gate_judge(&view.input, results, &suite)))
        return false;

    bool rerun = suite.rerun;
    for (size_t i = 0; i < view.input.count; i++) {
        const bdb_line *line = &evidence->lines[view.line_of[i]];
        double change = bdb_change(results[i].baseline, results[i].candidate);

        rerun |= results[i].rerun;
        if (results[i].finding != BDB_FOUND_WORSE)
            continue;
        alarms[view.line_of[i]]++;
        alarm->lasted |= has_lasted(evidence, line, at, &results[i]);
        if (alarm->count++ == 0 || fabs(change) > fabs(alarm->change)) {
            alarm->worst = line;
            alarm->change = change;
        }
    }
    calibration->replayed += view.input.count > 0;
    calibration->reruns += rerun && !alarm->count;
    return true;
}

static int bluntest_first(const void *a, const void *b)
{
    const bdb_reach *left = a, *right = b;
    int order = BDB_ORDER(right->reach.one_run, left->reach.one_run);

    return order ? order : BDB_ORDER(left->line, right->line);
}

static bool measure_reach(const bdb_rule *rules, const size_t *alarms, bdb_arena *arena,
                          bdb_calibration *calibration)
{
    const bdb_evidence *evidence = calibration->evidence;
    bdb_gate_reach *reach = BDB_NEW(arena, bdb_gate_reach, evidence->count);
    bdb_gate_view view;

    calibration->series = BDB_NEW(arena, bdb_reach, evidence->count);
    if (!reach || !calibration->series ||
        !bdb_gate_view_of(evidence, rules, BDB_TAKE_HISTORY, window_start(evidence->width),
                          evidence->width, arena, &view) ||
        (view.input.count && !bdb_gate_sensitivity(&view.input, reach)))
        return false;
    for (size_t i = 0; i < view.input.count; i++)
        if (view.input.series[i].worse)
            calibration->series[calibration->count++] =
                (bdb_reach){ &evidence->lines[view.line_of[i]], reach[i], alarms[view.line_of[i]] };
    for (size_t i = 0; i < calibration->count; i++) {
        calibration->sharp_in_one += calibration->series[i].reach.one_run <= BDB_YARDSTICK;
        calibration->sharp_in_two += calibration->series[i].reach.two_runs <= BDB_YARDSTICK;
    }
    bdb_sort(calibration->series, calibration->count, sizeof(bdb_reach), bluntest_first);
    return true;
}

bool bdb_calibrate(const bdb_evidence *evidence, const bdb_config *config, size_t commits,
                   bdb_arena *arena, bdb_calibration *calibration, bdb_error *err)
{
    const bdb_rule *rules = bdb_rules_of(evidence, config, arena);
    size_t *alarms = BDB_NEW(arena, size_t, evidence->count);
    bool ok = rules && alarms;

    *calibration = (bdb_calibration){ .evidence = evidence };
    for (size_t at = evidence->width > commits ? evidence->width - commits : 1;
         ok && at < evidence->width; at++) {
        bdb_alarm alarm = { .at = at }, *kept;
        bdb_arena scratch = { 0 };

        ok = replay(rules, at, alarms, &scratch, calibration, &alarm);
        bdb_arena_release(&scratch);
        if (alarm.count && (kept = BDB_PUSH(arena, calibration->alarms, calibration->alarm_count)))
            *kept = alarm;
        calibration->lasted += alarm.lasted;
    }
    return (ok && measure_reach(rules, alarms, arena, calibration) && !arena->failed) ||
           bdb_no_memory(err);
}
