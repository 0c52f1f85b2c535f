/* stats/noise.c: robust scales, and tails learnt from past errors. */
#include "stats/noise.h"

#include <math.h>

#include "stats/summary.h"

/* The scale. Sizes are in deviations. */
static const double AGEING = 0.977;           /* a run's weight halves in 30 runs */
static const double SPIKE = 4;                /* a larger error is a spike */
static const double NORMAL_MEAN_SIZE = 0.798; /* the mean distance of a normal value from zero */
static const double LOG_SCALE_VARIANCE = 0.6; /* of a scale with one degree of freedom */
static const double SCALES_DIFFER = 2;        /* variance of log scales, before any is seen */
enum { SCALE_ROUNDS = 6 };

/* The end of the history. */
static const double STREAK_SIZE = 2; /* two runs this far out may be a step */
static const double FRESH_STEP = 3;  /* and so may one run this far out */
enum { LONGEST_STREAK = 4, LEAST_SETTLED = 3 };

/* The tails. */
static const double PRIOR_ERRORS = 400;  /* the assumed tail counts as this many errors */
static const double PRIOR_FREEDOM = 2.5; /* it is Student's, with these degrees of freedom */
static const double OWN_SHARE = 0.6;     /* of a spiky row's tail comes from its own spikes */
static const double SMALLEST_BIN = 0.75; /* smaller errors say nothing about the tail */

/* A first spike in a calm row is the usual false alarm. Little data leaves it to the cautious
 * assumed tail; as data takes over, each one seen counts for up to this many more. */
static const double FIRST_SPIKE_CAUTION = 7;
static const double MUCH_DATA = 14000; /* errors, at which it is half of that */

/* The power that spreads a past error is the logarithm of the errors seen over SHARPEN_FROM. */
static const double LEAST_SHARPNESS = 4;
static const double SHARPEN_FROM = 40;
enum { BINS_PER_DOUBLING = 8 };

static double clipped_mean_size(const double *errors, size_t runs, double most)
{
    double sum = 0, weights = 0, weight = 1;
    for (size_t i = runs; i-- > 0;) {
        if (isnan(errors[i]))
            continue;
        sum += weight * bdb_smaller(fabs(errors[i]), most);
        weights += weight;
        weight *= AGEING;
    }
    return weights > 0 ? sum / weights : 0;
}

double bdb_noise_scale(const double *errors, size_t runs)
{
    double scale = INFINITY;
    for (int round = 0; round < SCALE_ROUNDS; round++) {
        double before = scale;
        scale = clipped_mean_size(errors, runs, SPIKE * scale) / NORMAL_MEAN_SIZE;
        if (scale >= 0.95 * before)
            break;
    }
    return scale;
}

static size_t count_errors(const double *errors, size_t runs)
{
    size_t count = 0;
    for (size_t i = 0; i < runs; i++)
        count += isnan(errors[i]) == 0;
    return count;
}

/* Looks for last runs that stand to one side. Only time will tell whether they are a step, so if
 * they stand far out they are not counted as noise either. */
static void find_streak(bdb_noise *noise, size_t runs)
{
    double streak[LONGEST_STREAK] = { 0 };
    size_t length = 0, from = runs;

    for (size_t i = runs; i-- > 0 && length < LONGEST_STREAK;) {
        double error = noise->errors[i];
        if (isnan(error))
            continue;
        if (fabs(error) < STREAK_SIZE * noise->scale || error * streak[0] < 0 ||
            3 * fabs(error) < fabs(streak[0]))
            break;
        streak[length++] = error;
        from = i;
    }
    if (length == 0)
        return;
    double latest = streak[0], typical = bdb_median(streak, length);
    bool far_out = fabs(typical) > FRESH_STEP * noise->scale;
    if (length > 1 || far_out) {
        noise->streak = length;
        noise->lately = fabs(latest) > fabs(typical) + FRESH_STEP * noise->scale ? latest : typical;
    }
    if (far_out && noise->used >= length + LEAST_SETTLED) {
        noise->settled = from;
        noise->used -= length;
    }
}

static double floored_scale(const bdb_noise *noise, double floor)
{
    double scale = bdb_noise_scale(noise->errors, noise->settled);
    return sqrt(scale * scale + floor * floor);
}

bdb_noise bdb_noise_learn(const double *errors, size_t runs, double floor)
{
    bdb_noise noise = { .errors = errors, .settled = runs, .used = count_errors(errors, runs) };

    noise.scale = floored_scale(&noise, floor);
    find_streak(&noise, runs);
    if (noise.settled < runs)
        noise.scale = floored_scale(&noise, floor);
    noise.freedom = noise.used > 0 ? (double)noise.used - 1 : 0;
    for (size_t i = 0; i < noise.settled; i++) {
        noise.largest[0] = bdb_larger(-errors[i], noise.largest[0]);
        noise.largest[1] = bdb_larger(errors[i], noise.largest[1]);
    }
    return noise;
}

typedef struct {
    double mean, variance; /* of the rows' true log scales */
} scale_prior;

static scale_prior learn_scale_prior(bdb_noise *const *rows, size_t count)
{
    double n = 0, sum = 0, squares = 0, chance = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i]->freedom == 0)
            continue;
        double size = log(rows[i]->scale);
        n++;
        sum += size;
        squares += size * size;
        chance += LOG_SCALE_VARIANCE / rows[i]->freedom;
    }
    if (n < 2)
        return (scale_prior){ .variance = INFINITY };
    return (scale_prior){ sum / n,
                          (fmax(squares - sum * sum / n - chance, 0) + SCALES_DIFFER) / n };
}

/* Returns the share of the new scale that still comes from the row itself. No scale moves by more
 * than chance could have moved it, which protects the odd row in a uniform suite. */
static double shrink_scale(bdb_noise *row, scale_prior prior)
{
    double variance = LOG_SCALE_VARIANCE / row->freedom, most = 2 * sqrt(variance);
    double pull = variance / (variance + prior.variance);
    double wanted = pull * (prior.mean - log(row->scale)), moved = bdb_clamp(wanted, -most, most);

    row->scale *= exp(moved);
    if (moved != wanted)
        return 1;
    row->freedom /= 1 - pull;
    return 1 - pull;
}

static bool is_spike(const bdb_noise *row, double distance)
{
    return distance > SPIKE * row->scale;
}

/* Files each error as it would have looked to the rest of its row: it does not widen its own
 * scale, and a row's only spike counts against the rows that have none yet. */
static void gather(const bdb_noise *row, double own_share, bdb_tails *tails)
{
    size_t spikes[2] = { 0, 0 };
    double used = (double)row->used, influence = own_share / (used - 1);

    for (size_t i = 0; i < row->settled; i++) {
        spikes[0] += is_spike(row, -row->errors[i]);
        spikes[1] += is_spike(row, row->errors[i]);
    }
    for (int up = 0; up < 2; up++) {
        tails->of[up][spikes[up] > 0].total += used;
        tails->spikes[up] += (double)spikes[up];
        tails->largest[up] = bdb_larger(row->largest[up], tails->largest[up]);
    }
    for (size_t i = 0; i < row->settled; i++) {
        double distance = fabs(row->errors[i]), size = distance / row->scale;
        if (!(size > SMALLEST_BIN))
            continue;
        bool up = row->errors[i] > 0, others = spikes[up] > (size_t)is_spike(row, distance);
        double excess = bdb_smaller(size, SPIKE) / NORMAL_MEAN_SIZE - 1;
        size /= bdb_clamp(1 - influence * excess, 0.5, 1);
        double bin = BINS_PER_DOUBLING * log2(size / SMALLEST_BIN);
        tails->of[up][others].bins[(size_t)bdb_smaller(bin, BDB_TAIL_BINS - 1)]++;
    }
}

void bdb_noise_pool(bdb_noise *const *rows, size_t count, bdb_tails *tails)
{
    scale_prior prior = learn_scale_prior(rows, count);

    *tails = (bdb_tails){ 0 };
    for (size_t i = 0; i < count; i++)
        if (rows[i]->freedom > 0)
            gather(rows[i], shrink_scale(rows[i], prior), tails);
}

double bdb_tails_spike_rate(const bdb_tails *tails, int side)
{
    const struct bdb_tail *both = tails->of[side > 0];
    return tails->spikes[side > 0] / fmax(both[0].total + both[1].total, 1);
}

/* Student's upper tail, to within about a fifth. */
static double student_tail(double size, double freedom)
{
    double square = size * size;
    return 0.4 * sqrt(1 / freedom + 1 / (square + 0.64)) *
           exp(-freedom / 2 * log1p(square / freedom));
}

/* A past error speaks for later ones of about its size, by `odds`: the ratio of the past size to
 * the later one, raised to a power. The more errors there are, the less each needs to be spread. */
static double vouches(double odds)
{
    return odds / (1 + odds);
}

static double sharpness(const struct bdb_tail *tail)
{
    return fmax(log((tail->total + 1) / SHARPEN_FROM), LEAST_SHARPNESS);
}

static double pooled_tail(const struct bdb_tail *tail, bool spiky, double size)
{
    const double step = exp2(1.0 / BINS_PER_DOUBLING), power = sharpness(tail);
    double count = PRIOR_ERRORS * student_tail(size, PRIOR_FREEDOM);
    double caution = spiky ? 0 : FIRST_SPIKE_CAUTION * tail->total / (tail->total + MUCH_DATA);
    double past = SMALLEST_BIN * sqrt(step);
    double odds = pow(past / size, power), odds_step = pow(step, power);

    for (size_t bin = 0; bin < BDB_TAIL_BINS; bin++) {
        if (tail->bins[bin] > 0)
            count += tail->bins[bin] * vouches(odds) * (past > SPIKE ? 1 + caution : 1);
        past *= step;
        odds *= odds_step;
    }
    return count / (tail->total + PRIOR_ERRORS);
}

static double own_tail(const bdb_noise *noise, double size, int side, double power)
{
    double count = 0;
    for (size_t i = 0; i < noise->settled; i++)
        if (side * noise->errors[i] > noise->scale)
            count += vouches(pow(fabs(noise->errors[i]) / (size * noise->scale), power));
    return count / (double)noise->used;
}

double bdb_noise_chance(const bdb_noise *noise, const bdb_tails *tails, double size, int side)
{
    if (noise->freedom == 0 || size < SMALLEST_BIN)
        return 0.5;
    bool up = side > 0, spiky = is_spike(noise, noise->largest[up]);
    const struct bdb_tail *tail = &tails->of[up][spiky];
    double chance = pooled_tail(tail, spiky, size);
    if (spiky)
        chance += OWN_SHARE * (own_tail(noise, size, side, sharpness(tail)) - chance);
    /* However tame the past was, the scale is only an estimate. */
    return fmin(fmax(chance, student_tail(size, noise->freedom)), 0.5);
}
