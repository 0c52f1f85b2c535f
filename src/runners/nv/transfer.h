/* runners/nv/transfer.h: one checked, timed transfer, or two that go opposite ways at once. */
#ifndef BDB_RUNNERS_NV_TRANSFER_H
#define BDB_RUNNERS_NV_TRANSFER_H
#include "runners/gpu/gpu.h"

/* A NULL device is the host. */
typedef struct {
    const bdb_cuda_device *issuer, *from, *to;
    bool by_kernel;
    size_t bytes;
    double *seconds; /* gets each sample's time for one copy; NULL if it only interferes */
} bdb_transfer;

void bdb_transfers_measure(const bdb_transfer *transfers, size_t count, size_t copies,
                           size_t samples, bdb_trial *trial);

#endif
