#include "compare/changes.h"

#include "stats/causes.h"

#include <math.h>
#include <stdlib.h>

#define NEAR_ENOUGH 0.25 /* of a step, for a series to be back where it was */

static int by_cause(const bdb_step *left, const bdb_step *right)
{
    int order = BDB_ORDER(left->at, right->at);

    order = order ? order : BDB_ORDER(left->drift, right->drift);
    return order ? order : BDB_ORDER(left->previous, right->previous);
}

static double size_of(const bdb_step *step)
{
    double change = bdb_change(step->before, step->after);

    return isnan(change) ? INFINITY : fabs(change);
}

static int by_cause_and_size(const void *a, const void *b)
{
    const bdb_step *left = a, *right = b;
    int order = by_cause(left, right);

    order = order ? order : BDB_ORDER(size_of(right), size_of(left));
    return order ? order : BDB_ORDER(left->series, right->series);
}

static bdb_shift shift_of(const bdb_step *step, const bdb_line *line)
{
    int worse = bdb_worse_way(line->series) * BDB_ORDER(step->after, step->before);

    return (bdb_shift){
        .line = line,
        .at = step->at,
        .previous = step->previous,
        .before = step->before,
        .after = step->after,
        .change = bdb_change(step->before, step->after),
        .status = worse > 0   ? BDB_REGRESSED
                  : worse < 0 ? BDB_IMPROVED
                              : BDB_CHANGED,
    };
}

static bdb_cause *add_cause(bdb_changes *changes, const bdb_step *step, bdb_arena *arena)
{
    const bdb_column *columns = changes->evidence->columns;
    bdb_cause *cause = BDB_PUSH(arena, changes->causes, changes->count);

    if (cause)
        *cause = (bdb_cause){
            /* A drift's end moves as history grows, so it is named by its start. */
            .id = step->drift ? bdb_arena_printf(arena, "%.7s..", columns[step->previous].sha)
                              : bdb_arena_printf(arena, "%.7s..%.7s", columns[step->previous].sha,
                                                 columns[step->at].sha),
            .drift = step->drift,
            .at = step->at,
            .previous = step->previous,
            .unmeasured = -1,
        };
    return cause;
}

/* Goes through the causes from the newest, keeping each line's next shift. */
static void find_recoveries(bdb_changes *changes, bdb_arena *arena)
{
    const bdb_evidence *evidence = changes->evidence;
    const bdb_shift **next = BDB_NEW(arena, const bdb_shift *, evidence->count);

    for (size_t c = changes->count; next && c--;) {
        bdb_cause *cause = &changes->causes[c];

        for (bdb_shift *shift = cause->shifts; shift != BDB_END(cause->shifts, cause->count);
             shift++) {
            const bdb_shift **later = &next[shift->line - evidence->lines];

            if (*later &&
                ((*later)->after - shift->before) / (shift->after - shift->before) < NEAR_ENOUGH)
                shift->undone_at = (*later)->at;
            *later = shift;
        }
    }
}

bool bdb_changes_find(const bdb_evidence *evidence, const bdb_config *config, bdb_arena *arena,
                      bdb_changes *changes, bdb_error *err)
{
    const bdb_rule *rules = bdb_rules_of(evidence, config, arena);
    const bdb_step *last = NULL;
    bdb_cause *cause = NULL;
    bdb_step *steps = NULL;
    bdb_gate_view view;
    size_t count = 0;

    *changes = (bdb_changes){ .evidence = evidence };
    if (!rules ||
        !bdb_gate_view_of(evidence, rules, BDB_TAKE_HISTORY, 0, evidence->width, arena, &view) ||
        (view.input.count && !bdb_steps_find(&view.input, &steps, &count)))
        return bdb_no_memory(err);
    arena->failed |= !bdb_steps_align(&view.input, steps, count);
    bdb_sort(steps, count, sizeof *steps, by_cause_and_size);
    for (size_t i = 0; i < count; i++) {
        size_t line = view.line_of[steps[i].series];

        if (rules[line].mute == BDB_YES)
            continue;
        if (!last || by_cause(last, &steps[i]) != 0)
            cause = add_cause(changes, &steps[i], arena);
        last = &steps[i];

        bdb_shift *shift = cause ? BDB_PUSH(arena, cause->shifts, cause->count) : NULL;
        if (shift)
            *shift = shift_of(&steps[i], &evidence->lines[line]);
    }
    free(steps);
    find_recoveries(changes, arena);
    return bdb_arena_check(arena, err);
}
