/* compare/calibrate.h: what the gate would have said on a branch's past, and what it can see. */
#ifndef BDB_COMPARE_CALIBRATE_H
#define BDB_COMPARE_CALIBRATE_H
#include "compare/evidence.h"

#define BDB_YARDSTICK 0.1 /* a slowdown that most teams would want to hear of */

typedef struct {
    size_t at;    /* the column of a commit that would have failed */
    size_t count; /* series that regressed */
    const bdb_line *worst;
    double change; /* of that series */
    bool lasted;   /* the commits after it stayed there: a real step, not a false alarm */
} bdb_alarm;

typedef struct {
    const bdb_line *line;
    bdb_gate_reach reach;
    size_t alarms;
} bdb_reach;

typedef struct {
    const bdb_evidence *evidence;
    size_t replayed, reruns;
    bdb_alarm *alarms;
    size_t alarm_count, lasted;
    bdb_reach *series; /* those that can gate, bluntest first */
    size_t count;
    size_t sharp_in_one, sharp_in_two; /* how many of them would show BDB_YARDSTICK */
} bdb_calibration;

/* Judges each of the last `commits` columns against those before it, as if it were a pull request.
 * The evidence has one column for each commit. */
bool bdb_calibrate(const bdb_evidence *evidence, const bdb_config *config, size_t commits,
                   bdb_arena *arena, bdb_calibration *calibration, bdb_error *err);

#endif
