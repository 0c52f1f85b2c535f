/* runners/gpu/peak.h: the most that a GPU can do, from what it says of itself. NaN if not known. */
#ifndef BDB_RUNNERS_GPU_PEAK_H
#define BDB_RUNNERS_GPU_PEAK_H
#include "context/cuda.h"
#include "context/nvml.h"
#include "runners/dtype.h"

/* Dense matrix products, in TFLOP/s. */
double bdb_peak_arithmetic(const bdb_cuda_device *device, bdb_dtype dtype);

/* These are in GB/s; those of links, one way. */
double bdb_peak_memory(const bdb_cuda_device *device);
double bdb_peak_host_link(const bdb_board *board);
double bdb_peak_peer_link(const bdb_cuda_device *device, const bdb_board *board);

#endif
