/* stats/causes.h: telling one cause from many, in a history's steps. */
#ifndef BDB_STATS_CAUSES_H
#define BDB_STATS_CAUSES_H
#include "stats/steps.h"

/* Noise puts some of the series that stepped together a run early or late. Moves each step to
 * where more others are, if its own values hardly mind. `steps` are as bdb_steps_find gives them.
 * False only when memory runs out. */
bool bdb_steps_align(const bdb_gate_input *input, bdb_step *steps, size_t count);

/* Does the series' recent history keep going back and forth between two distinct levels? */
bool bdb_is_bimodal(const double *values, size_t count, double *low, double *high);

#endif
