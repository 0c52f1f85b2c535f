#include "runners/axes/stopping.h"

#include <math.h>

#define FIRST_NOISE 5
#define LEAST_NOISES 64
#define LOOK_EVERY 16
#define SETTLED 0.05
#define PATIENT_DROPS 3

struct bdb_tally {
    double seconds, count;
};

const bdb_method bdb_default_method = {
    .criterion = BDB_STDREL,
    .min_samples = 10,
    .timeout = 15,
    .min_time = 0.5,
    .max_noise = 0.5,
    .max_angle = 0.048,
    .min_r2 = 0.36,
    .target_samples = 100,
    .throttle_threshold = 75,
    .throttle_delay = 0.05,
    .skip_time = -1,
};

static bool noise_has_settled(const bdb_stopper *s)
{
    size_t count = s->noise_count < BDB_NOISES_KEPT ? s->noise_count : BDB_NOISES_KEPT;
    double mean = 0, squares = 0;

    for (size_t i = 0; i < count; i++)
        mean += s->noises[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(s->noises[i] - mean, 2);
    return sqrt(squares / (double)(count - 1)) < SETTLED * mean;
}

/* The noise is low, or more samples will not lower it. */
static bool stdrel_is_met(bdb_stopper *s)
{
    if (s->count < FIRST_NOISE)
        return false;

    double noise = sqrt(s->squares / (double)(s->count - 1)) / s->mean;
    s->broken_noises = isfinite(noise) ? 0 : s->broken_noises + 1;
    if (!isfinite(noise))
        return s->broken_noises >= LEAST_NOISES;
    s->noises[s->noise_count++ % BDB_NOISES_KEPT] = noise;
    return s->total > s->method->min_time &&
           (100 * noise < s->method->max_noise ||
            (s->noise_count > LEAST_NOISES && s->count % LOOK_EVERY == 0 && noise_has_settled(s)));
}

/* With weight as the sum of c log c over the counts, the entropy is log n - weight / n. */
static double entropy_with(bdb_stopper *s, double seconds)
{
    size_t low = 0;

    for (size_t high = s->tally_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (s->tallies[middle].seconds < seconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < s->tally_count && s->tallies[low].seconds == seconds) {
        double count = s->tallies[low].count++;

        s->tally_weight += (count + 1) * log2(count + 1) - count * log2(count);
    } else if (BDB_PUSH(s->arena, s->tallies, s->tally_count)) {
        memmove(s->tallies + low + 1, s->tallies + low,
                (s->tally_count - 1 - low) * sizeof *s->tallies);
        s->tallies[low] = (struct bdb_tally){ seconds, 1 };
    }
    return s->tally_count > 1 ? log2((double)s->count) - s->tally_weight / (double)s->count : 0;
}

/* New samples have stopped adding information: a line through the latest entropies is flat. */
static bool entropy_is_met(bdb_stopper *s, double seconds)
{
    size_t count = s->count < BDB_ENTROPIES_KEPT ? s->count : BDB_ENTROPIES_KEPT;
    double mean = 0, xx = 0, xy = 0, yy = 0;

    s->entropies[(s->count - 1) % BDB_ENTROPIES_KEPT] = entropy_with(s, seconds);
    if (s->count % 2)
        return false;
    for (size_t i = 0; i < count; i++)
        mean += s->entropies[i] / (double)count;
    for (size_t i = 0; i < count; i++) {
        double x = (double)i - (double)(count - 1) / 2,
               y = s->entropies[(s->count - count + i) % BDB_ENTROPIES_KEPT] - mean;

        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    return atan(xy / xx) * 180 / M_PI <= s->method->max_angle &&
           (yy > 0 ? xy * xy / (xx * yy) : 1) >= s->method->min_r2;
}

bool bdb_stopper_add(bdb_stopper *stopper, double seconds)
{
    const bdb_method *method = stopper->method;
    double step = seconds - stopper->mean;

    stopper->total += seconds;
    stopper->mean += step / (double)++stopper->count;
    stopper->squares += step * (seconds - stopper->mean);

    bool met = method->criterion == BDB_STDREL ? stdrel_is_met(stopper)
               : method->criterion == BDB_ENTROPY
                   ? entropy_is_met(stopper, seconds)
                   : (double)stopper->count >= method->target_samples;
    return met && (double)stopper->count >= method->min_samples;
}

bool bdb_throttle_drops(bdb_throttle *throttle, const bdb_method *method, double share)
{
    if (!(100 * share < method->throttle_threshold)) {
        throttle->in_a_row = 0;
        return false;
    }
    throttle->dropped++;
    throttle->delay = ++throttle->in_a_row <= PATIENT_DROPS
                          ? method->throttle_delay
                          : throttle->delay + fmin(1.5 * throttle->delay, 0.5);
    return true;
}
