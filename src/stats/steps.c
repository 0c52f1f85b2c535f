/* stats/steps.c: a step is where two adjacent windows of runs lie well apart. */
#include "stats/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/summary.h"

enum { WINDOW = 5 };

static double level(const double *values)
{
    double copy[WINDOW];
    memcpy(copy, values, sizeof copy);
    return bdb_median(copy, WINDOW);
}

bool bdb_steps_find(const bdb_gate_input *input, bdb_step **steps, size_t *count)
{
    *count = 0;
    *steps = calloc(input->count * (input->runs / WINDOW) + 1, sizeof **steps);
    if (!*steps)
        return false;
    for (size_t s = 0; s < input->count; s++) {
        const double *values = input->series[s].history;
        for (size_t at = WINDOW; at + WINDOW <= input->runs; at++) {
            double before = level(values + at - WINDOW), after = level(values + at);
            double gap = fabs(after - before);
            if (gap > 0.1 * fabs(before) && fabs(values[at] - values[at - 1]) > gap / 2) {
                (*steps)[(*count)++] = (bdb_step){ s, at, at - 1, before, after, false };
                at += WINDOW;
            }
        }
    }
    return true;
}
