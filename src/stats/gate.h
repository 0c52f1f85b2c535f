/* stats/gate.h: did the candidate move, given what each series has done before?
 *
 * Pure maths on arrays. The same input gives the same output, and scaling a series by a positive
 * constant scales its results and changes no finding. */
#ifndef BDB_STATS_GATE_H
#define BDB_STATS_GATE_H
#include <stdbool.h>
#include <stddef.h>

#define BDB_GATE_HISTORY 100     /* the most baseline runs worth passing in */
#define BDB_GATE_MIN_EFFECT 0.02 /* the default smallest change worth reporting */

/* Values are in the series' own unit. NaN marks a run that did not measure the series. At least
 * one value on each side is finite. Zero and negative values are allowed. */
typedef struct {
    const double *history;   /* `runs` values, oldest first */
    const double *candidate; /* `trials` values, oldest first */
    int worse;               /* +1 if larger is worse, -1 if smaller is, 0 if nobody knows */
    bool countable;          /* a count or a size, which may turn out never to vary */
    double min_effect;       /* as a fraction; NaN for the default, which exact series waive */
    size_t group;            /* series of one group ran on one machine, run by run */
    bool want_limit;         /* fill in the result's `limit`, which costs a search */
} bdb_gate_series;

typedef struct {
    const bdb_gate_series *series; /* ordered by group, then by name */
    size_t count;
    size_t runs;   /* history[i] is the same run for all series of a group */
    size_t trials; /* process runs of the candidate; likewise aligned within a group */
} bdb_gate_input;

typedef enum {
    BDB_FOUND_SAME,
    BDB_FOUND_UNSURE,
    BDB_FOUND_WORSE,
    BDB_FOUND_BETTER,
    BDB_FOUND_CHANGED, /* in place of WORSE and BETTER where `worse` is 0 */
} bdb_finding;

typedef enum {
    BDB_BECAUSE_NOISE,         /* SAME: within the noise that this many series show by chance */
    BDB_BECAUSE_SMALL,         /* SAME: beyond noise, but under the minimum effect */
    BDB_BECAUSE_MACHINE,       /* SAME: the other series show that the machine moved */
    BDB_BECAUSE_INHERITED,     /* SAME: the baseline's last runs had already moved there;
                                * UNSURE if only the last had, which may be a spike */
    BDB_BECAUSE_SEEN_BEFORE,   /* SAME: the series has spiked or flipped to this level before */
    BDB_BECAUSE_NOT_REPEATED,  /* SAME: one trial moved and the others did not */
    BDB_BECAUSE_EVIDENCE,      /* beyond the noise learnt from history, or UNSURE near its edge */
    BDB_BECAUSE_EXACT,         /* a count that does not vary from run to run */
    BDB_BECAUSE_SHORT_HISTORY, /* judged mostly by the noise assumed of a shared machine */
    BDB_BECAUSE_SUITE,         /* it moved with its whole group */
    BDB_BECAUSE_SPIKES, /* far beyond its own past, but other series spike as far too often */
} bdb_reason;

typedef struct {
    bdb_finding finding;
    bdb_reason reason;
    bool rerun;        /* UNSURE, on the worse side, and one more trial could settle it */
    bool marginal;     /* WORSE from a single trial, and narrowly: a second could overturn it */
    double baseline;   /* the level that the candidate was held against */
    double candidate;  /* the trials' central value */
    double noise;      /* usual run-to-run deviation, as a fraction of the baseline */
    double limit;      /* the value at which this series would be WORSE, the others being as they
                        * are (for `worse` 0, CHANGED upwards); NaN if there is none, or
                        * without `want_limit` */
    size_t level_from; /* index in `history` at which the baseline's level starts */
    size_t used;       /* history values that were finite */
} bdb_gate_result;

typedef struct {
    bdb_finding finding; /* the gravest for any group as a whole; SAME if none moved */
    size_t group;
    double change;        /* that group's typical move, as a fraction; positive is worse */
    bool rerun, marginal; /* as for a series */
} bdb_gate_suite;

/* Fills `results[0..count)` and `suite`. False only when memory runs out. */
bool bdb_gate_judge(const bdb_gate_input *input, bdb_gate_result *results, bdb_gate_suite *suite);

/* The smallest slowdown of each series alone, as a fraction of its level, that an otherwise typical
 * run would show as WORSE: from one trial, and from two. Infinity if none would. `candidate` and
 * `trials` are not read. */
typedef struct {
    double noise, one_run, two_runs;
} bdb_gate_reach;
bool bdb_gate_sensitivity(const bdb_gate_input *input, bdb_gate_reach *reach);

#endif
