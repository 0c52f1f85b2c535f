/* What nccl is, and its settings. */
#include "runners/nccl/collective.h"
#include "runners/suite.h"

static const bdb_setting settings[] = {
    { "collectives", "to run (default: all)", .choices = BDB_COLLECTIVE_NAMES, .several = true },
    { "algorithms", "for all_reduce (default: all; quick or on one GPU: auto)",
      .choices = "auto Tree Ring NVLS NVLSTree", .several = true },
    { "ranks", "GPUs to use, from the first (default: all)", .least = 1, .most = 1024 },
    { "start", "bytes in the smallest message (default: 8)", .least = 4, .most = 1ULL << 40 },
    { "end", "bytes in the largest (default: 8G; quick: 128M)", .least = 4, .most = 1ULL << 40 },
    { "factor", "from one size to the next (default: 2; quick: 256)", .least = 2, .most = 1 << 20 },
    { "calls", "in each sample (default: 40)", .least = 1, .most = 10000 },
    { "samples", "to take (default: 1)", .least = 1, .most = 1000 },
    BDB_DEVICES_SETTING,
    { 0 },
};

const bdb_suite bdb_suite_nccl = {
    .name = "nccl",
    .summary = "collectives among the GPUs, at each message size",
    .settings = settings,
    .time_limit = 86400,
};
