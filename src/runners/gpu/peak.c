#include "runners/gpu/peak.h"

#include <math.h>

#define NVLINK_GB_S 25 /* one link, one way, up to Hopper */

/* Operations for each multiprocessor and cycle. These give the data sheets' figures for the A100,
 * H100 and H200. */
static const struct {
    int capability;
    double rated_clock; /* of the formats under 32 bits and TF32, if it is below the highest */
    double operations[BDB_DTYPES];
} generations[] = {
    { 80,
      INFINITY,
      { [BDB_FP64] = 128,
        [BDB_FP32] = 128,
        [BDB_TF32] = 1024,
        [BDB_FP16] = 2048,
        [BDB_BF16] = 2048,
        [BDB_INT8] = 4096 } },
    { 90,
      1830e6,
      { [BDB_FP64] = 256,
        [BDB_FP32] = 256,
        [BDB_TF32] = 2048,
        [BDB_FP16] = 4096,
        [BDB_BF16] = 4096,
        [BDB_INT8] = 8192,
        [BDB_FP8E4M3] = 8192,
        [BDB_FP8E5M2] = 8192 } },
};

static double if_known(double value)
{
    return value > 0 ? value : NAN;
}

double bdb_peak_arithmetic(const bdb_cuda_device *device, bdb_dtype dtype)
{
    for (size_t i = 0; i < BDB_COUNT(generations); i++) {
        double clock = dtype == BDB_FP32 || dtype == BDB_FP64
                           ? device->sm_clock
                           : fmin(device->sm_clock, generations[i].rated_clock);

        if (generations[i].capability == device->capability)
            return if_known(generations[i].operations[dtype] * device->multiprocessors * clock /
                            1e12);
    }
    return NAN;
}

double bdb_peak_memory(const bdb_cuda_device *device)
{
    return if_known(bdb_memory_peak(device) / 1e9);
}

/* Of the link that the board should have, so that one that came up narrow shows as a low share. */
double bdb_peak_host_link(const bdb_board *board)
{
    return if_known(board->best_link_width * pow(2, board->best_link_generation - 3));
}

double bdb_peak_peer_link(const bdb_cuda_device *device, const bdb_board *board)
{
    if (board->nvlinks > 0)
        return device->capability <= 90 ? NVLINK_GB_S * board->nvlinks : NAN;
    return bdb_peak_host_link(board);
}
