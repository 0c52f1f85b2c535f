#include "stats/paired.h"

#include "stats/evalue.h"
#include "stats/summary.h"

#include <math.h>

#define FALSE_ALARMS 0.008 /* for all series together */
#define MISSES 0.025       /* for each series; also each tail of its interval */
#define SOUGHT_BEYOND 0.03 /* the minimum effect */
#define LEAST_SOUGHT 0.005
#define FEWEST_PAIRS 6 /* that usually settle a clear case */
#define EXACT_PAIRS 3
#define EXACT_PAIRS_IF_MOVED 5 /* a count that flickers may keep still for three */
#define PATIENCE 3             /* rounds, for a series that is seldom on both sides */
#define INNER_DEVIATION 0.6616 /* of the four fifths of a normal that are nearest its mean */

typedef struct {
    double values[BDB_MOST_ROUNDS], work[BDB_MOST_ROUNDS];
    bdb_differences sample;
    double centre;
    bool is_constant, is_positive;
} pairs;

/* Swapping the two changes its sign and nothing else, which is all that the evidence relies on. */
static double difference(double before, double after)
{
    if (before > 0 && after > 0)
        return log(after) - log(before);
    return before == after ? 0 : (after / 2 - before / 2) / (fabs(after) / 4 + fabs(before) / 4);
}

/* The mean, less a fifth at each end. */
static double centre_of(pairs *p)
{
    size_t count = p->sample.count, cut = (count + 2) / 5;
    double sum = 0;

    if (!count)
        return NAN;
    for (size_t i = 0; i < count; i++)
        p->work[i] = p->values[i];
    bdb_select(p->work, count, cut);
    bdb_select(p->work + cut, count - cut, count - 2 * cut - 1);
    for (size_t i = cut; i < count - cut; i++)
        sum += p->work[i];
    return sum / (double)(count - 2 * cut);
}

static void pair_up(const bdb_paired_series *series, size_t rounds, pairs *p)
{
    size_t count = 0, last = 0;

    p->is_constant = p->is_positive = true;
    for (size_t i = 0; i < rounds && i < BDB_MOST_ROUNDS && !series->is_left_out; i++) {
        double before = series->baseline[i], after = series->candidate[i];

        if (!isfinite(before) || !isfinite(after))
            continue;
        p->is_positive &= before > 0 && after > 0;
        p->is_constant &=
            !count || (before == series->baseline[last] && after == series->candidate[last]);
        p->values[count++] = difference(before, after);
        last = i;
    }
    p->sample = (bdb_differences){ p->values, count };
    p->centre = centre_of(p);
}

/* A change of that fraction, up or down, as a difference. */
static double edge_of(double fraction, int way)
{
    return way > 0 ? log1p(fraction) : fraction < 1 ? log1p(-fraction) : -INFINITY;
}

static bdb_finding finding_for(const bdb_paired_series *series, int way)
{
    return !series->worse         ? BDB_FOUND_CHANGED
           : way == series->worse ? BDB_FOUND_WORSE
                                  : BDB_FOUND_BETTER;
}

static void judge_exact(const bdb_paired_series *series, bdb_paired_result *result)
{
    double margin = isnan(series->min_effect) ? 0 : series->min_effect * fabs(result->baseline);
    double moved = result->candidate - result->baseline;

    result->is_small = moved != 0 && fabs(moved) < margin;
    result->finding =
        moved == 0 || result->is_small ? BDB_FOUND_SAME : finding_for(series, moved > 0 ? 1 : -1);
}

static bool rules_out(const pairs *p, double fraction, int way)
{
    return bdb_evalue(p->sample, edge_of(fraction, way), -way) * MISSES >= 1;
}

/* Around the minimum effect lies a zone where either answer will do, so that an answer comes. By
 * default it reaches from no change to 5 %. */
static void judge_noisy(const bdb_paired_series *series, const pairs *p, double chance,
                        bdb_paired_result *result)
{
    double least = isnan(series->min_effect) ? BDB_GATE_MIN_EFFECT : series->min_effect;
    double harmless = fmax(0, least - BDB_GATE_MIN_EFFECT);
    int way = p->centre > 0 ? 1 : -1, feared = series->worse ? series->worse : way;
    bool is_large = p->centre != 0 && way * p->centre >= way * edge_of(least, way);

    result->sought = fmax(LEAST_SOUGHT, least + fmin(SOUGHT_BEYOND, 1.5 * least));
    result->is_bounded = result->is_bounded || rules_out(p, result->sought, feared);
    result->is_small = !is_large && bdb_evalue(p->sample, 0, way) * chance >= 1;
    if (is_large && bdb_evalue(p->sample, edge_of(harmless, way), way) * chance >= 1)
        result->finding = finding_for(series, way);
    else if (result->is_bounded && (!is_large || result->finding == BDB_FOUND_SAME))
        result->finding = BDB_FOUND_SAME;
    else
        result->finding = BDB_FOUND_UNSURE;
}

static void judge(const bdb_paired_series *series, size_t rounds, double chance,
                  bdb_paired_result *result)
{
    pairs p;

    pair_up(series, rounds, &p);
    if (!result->pairs)
        result->finding = BDB_FOUND_UNSURE;
    result->pairs = p.sample.count;
    result->is_exact = series->countable && p.is_constant &&
                       result->pairs >= (p.centre == 0 ? EXACT_PAIRS : EXACT_PAIRS_IF_MOVED);
    result->baseline = bdb_median_of(series->baseline, rounds, p.work);
    result->candidate = result->pairs && p.is_positive && !p.is_constant
                            ? result->baseline * exp(p.centre)
                            : bdb_median_of(series->candidate, rounds, p.work);
    result->noise = result->low = result->high = NAN;
    if (result->is_exact)
        judge_exact(series, result);
    else if (series->countable && p.is_constant)
        result->finding = BDB_FOUND_UNSURE;
    else if (result->pairs)
        judge_noisy(series, &p, chance, result);
}

static bool can_pair(const bdb_paired_series *series, size_t rounds)
{
    for (size_t i = 0; i < rounds && !series->is_left_out; i++)
        if (isfinite(series->baseline[i]) && isfinite(series->candidate[i]))
            return true;
    return false;
}

void bdb_paired_look(const bdb_paired_series *series, size_t count, size_t rounds,
                     bdb_paired_result *results, bdb_paired_progress *progress)
{
    size_t directed = 0, worse = 0;

    for (size_t i = 0; i < count; i++)
        directed += series[i].worse && can_pair(&series[i], rounds);
    progress->open = 0;
    for (size_t i = 0; i < count; i++) {
        /* What cannot gate takes nothing from the budget, and holds nothing up. */
        bool matters = series[i].worse || !directed;
        size_t sharers = series[i].worse ? directed : 2 * (count - directed);

        judge(&series[i], rounds, FALSE_ALARMS / (double)(sharers ? sharers : 1), &results[i]);
        worse += results[i].finding == BDB_FOUND_WORSE;
        progress->open += matters && results[i].pairs && results[i].finding == BDB_FOUND_UNSURE &&
                          rounds < PATIENCE * (results[i].pairs + 1);
    }
    progress->worse_at = !worse ? 0 : progress->worse_at ? progress->worse_at : rounds;
    /* One regression settles the verdict. The other series get some time to show theirs. */
    progress->is_clear = (!progress->open && rounds >= EXACT_PAIRS) ||
                         (worse && rounds >= PATIENCE * progress->worse_at);
}

/* From the nearest four fifths: a median of so few would often be far too small. */
static double deviation_of(pairs *p)
{
    size_t count = p->sample.count, kept = count - count / 5;
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        p->work[i] = pow(p->values[i] - p->centre, 2);
    bdb_select(p->work, count, kept - 1);
    for (size_t i = 0; i < kept; i++)
        sum += p->work[i];
    return sqrt(sum / (double)kept) / (kept < count ? INNER_DEVIATION : 1);
}

void bdb_paired_describe(const bdb_paired_series *series, size_t rounds, bdb_paired_result *result)
{
    pairs p;

    pair_up(series, rounds, &p);
    result->wanted = result->pairs < FEWEST_PAIRS ? FEWEST_PAIRS - result->pairs : result->pairs;
    if (!p.is_positive || p.sample.count < 2)
        return;
    result->noise = p.is_constant ? 0 : deviation_of(&p) / sqrt(2);

    double low = bdb_evalue_bound(p.sample, p.centre, -1, MISSES);
    double high = bdb_evalue_bound(p.sample, p.centre, 1, MISSES);
    if (result->is_exact || (p.is_constant && isfinite(low))) {
        result->low = result->high = (result->candidate - result->baseline) / result->baseline;
    } else if (isfinite(low) && isfinite(high)) {
        result->low = expm1(low);
        result->high = expm1(high);

        /* The interval narrows as the root of the pairs, until it clears one end of the zone. */
        double room = fmax(fabs(p.centre), log1p(result->sought) - fabs(p.centre));
        double times = bdb_clamp(pow((high - low) / 2 / room, 2), 1.5, 1e4);
        result->wanted = (size_t)ceil((times - 1) * (double)result->pairs);
    }
}

double bdb_paired_shift(const bdb_paired_series *series, size_t rounds)
{
    pairs p;

    pair_up(series, rounds, &p);
    return p.centre;
}

bdb_finding bdb_paired_choose(const bdb_paired_series *series, size_t rounds, double step,
                              double risk)
{
    int way = step > 0 ? 1 : -1;
    pairs p;

    pair_up(series, rounds, &p);

    bool has_moved = way * p.centre >= way * step / 2;
    if ((series->countable && p.is_constant && p.sample.count >= EXACT_PAIRS) ||
        bdb_evalue(p.sample, has_moved ? 0 : step, has_moved ? way : -way) * risk >= 1)
        return has_moved ? BDB_FOUND_CHANGED : BDB_FOUND_SAME;
    return BDB_FOUND_UNSURE;
}
