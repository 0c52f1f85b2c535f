#include "runners/nv/transfer.h"

#include "context/numa.h"
#include "runners/nv/kernels.h"
#include "runners/random.h"

#define WARM_UP_COPIES 4
#define PART ((size_t)8 << 20) /* bytes that are checked at a time */

typedef struct {
    const bdb_transfer *transfer;
    bdb_gpu issuer, far; /* `far` holds the buffer on another GPU, if there is one */
    char *from, *to;
    uint64_t seed;
} lane;

static bdb_gpu *holder(lane *l, const bdb_cuda_device *where)
{
    return !where || where == l->transfer->issuer ? &l->issuer : &l->far;
}

static char *allocate(lane *l, const bdb_cuda_device *where)
{
    bdb_gpu *gpu = holder(l, where);

    if (gpu == &l->far) {
        /* Without peer access the copy would pass through the host, and say nothing. */
        bdb_gpu_open(gpu, where, l->issuer.trial);
        bdb_gpu_reach(&l->issuer, where);
        bdb_gpu_reach(gpu, l->transfer->issuer);
    }
    return where ? bdb_gpu_alloc(gpu, l->transfer->bytes)
                 : bdb_gpu_alloc_pinned(gpu, l->transfer->bytes);
}

static void queue_copies(lane *l, size_t copies)
{
    for (size_t i = 0; i < copies; i++)
        (l->transfer->by_kernel ? bdb_sm_copy : bdb_gpu_copy)(&l->issuer, l->to, l->from,
                                                              l->transfer->bytes);
}

static void clear_destination(lane *l)
{
    bdb_gpu *gpu = holder(l, l->transfer->to);

    if (l->transfer->to)
        bdb_gpu_set(gpu, l->to, 0, l->transfer->bytes);
    else if (bdb_trial_ok(gpu->trial))
        memset(l->to, 0, l->transfer->bytes);
    bdb_gpu_wait(gpu);
}

static void open_lane(lane *l, const bdb_transfer *transfer, uint64_t seed, bdb_trial *trial)
{
    *l = (lane){ .transfer = transfer, .seed = seed, .far.trial = trial };
    bdb_gpu_open(&l->issuer, transfer->issuer, trial);
    l->from = allocate(l, transfer->from);
    l->to = allocate(l, transfer->to);
    bdb_gpu_fill(holder(l, transfer->from), l->from, transfer->bytes / 8, BDB_FP64, BDB_FILL_BITS,
                 seed);
    bdb_gpu_wait(holder(l, transfer->from));
    queue_copies(l, 1); /* loads the code */
    bdb_gpu_wait(&l->issuer);
    clear_destination(l);
}

static void check(lane *l)
{
    bdb_gpu *gpu = holder(l, l->transfer->to);
    uint64_t *words = bdb_gpu_alloc_pinned(gpu, PART);

    for (size_t at = 0; at < l->transfer->bytes && bdb_trial_ok(gpu->trial); at += PART) {
        size_t bytes = l->transfer->bytes - at < PART ? l->transfer->bytes - at : PART, i = 0;

        if (!bdb_gpu_read(gpu, words, l->to + at, bytes))
            return;
        while (i < bytes / 8 && words[i] == bdb_random_bits(l->seed, at / 8 + i))
            i++;
        if (i < bytes / 8)
            bdb_trial_end(gpu->trial, BDB_CASE_FAILED,
                          "wrong result: the copy differs from its source at byte %zu", at + 8 * i);
    }
}

/* All is queued before any lane starts, and each goes on copying after its stopwatch has stopped,
 * so that the slower of two is not left with the link to itself. */
static void take_sample(lane *lanes, size_t count, size_t copies, size_t sample)
{
    for (lane *l = lanes; l < lanes + count; l++)
        bdb_gpu_hold(&l->issuer);
    for (lane *l = lanes; l < lanes + count; l++) {
        queue_copies(l, WARM_UP_COPIES);
        bdb_gpu_mark(&l->issuer, BDB_START);
        queue_copies(l, copies);
        bdb_gpu_mark(&l->issuer, BDB_STOP);
        queue_copies(l, count > 1 ? copies / 2 : 0);
    }
    for (lane *l = lanes; l < lanes + count; l++)
        bdb_gpu_release(&l->issuer);
    for (lane *l = lanes; l < lanes + count; l++) {
        double seconds = bdb_gpu_elapsed(&l->issuer) / (double)copies;

        if (l->transfer->seconds)
            l->transfer->seconds[sample] = seconds;
    }
}

void bdb_transfers_measure(const bdb_transfer *transfers, size_t count, size_t copies,
                           size_t samples, bdb_trial *trial)
{
    /* Pinned pages come from the memory node of the thread that asks for them. */
    bdb_affinity before = bdb_move_near_device("", transfers->issuer->pci);
    lane lanes[2];

    for (size_t i = 0; i < count; i++)
        open_lane(&lanes[i], &transfers[i], BDB_DEFAULT_SEED + i, trial);
    for (size_t sample = 0; sample < samples; sample++)
        take_sample(lanes, count, copies, sample);
    for (size_t i = 0; i < count; i++)
        check(&lanes[i]);
    for (size_t i = 0; i < count; i++) {
        bdb_gpu_close(&lanes[i].issuer);
        bdb_gpu_close(&lanes[i].far);
    }
    bdb_affinity_restore(&before);
}
