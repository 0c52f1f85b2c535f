/* runners/nccl/group.h: GPUs that work as ranks of one communicator, all driven by this thread. */
#ifndef BDB_RUNNERS_NCCL_GROUP_H
#define BDB_RUNNERS_NCCL_GROUP_H
#include "runners/gpu/gpu.h"
#include "runners/nccl/collective.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    bdb_gpu gpu;
    float *send, *receive;
} bdb_rank;

typedef struct bdb_group bdb_group;

/* It outlives the ranks' handles. NCCL reads NCCL_ALGO once in a process, and a NULL `algorithm`
 * leaves that as it is. NULL unless the trial is OK; no library skips it. */
bdb_group *bdb_group_open(bdb_rank *ranks, size_t count, const char *algorithm);
/* If it is `spoiled`, NCCL could hang, and its communicators are left to the process's end. */
void bdb_group_close(bdb_group *group, bool spoiled); /* accepts NULL */

/* Queues one call on every rank. An algorithm that is not available skips the trial. */
void bdb_group_call(bdb_group *group, bdb_rank *ranks, const bdb_exchange *exchange);

/* Both are queued. The second lowers `*first_wrong`, which is on the device, to the index in `data`
 * of any element that is not the block's. */
void bdb_block_write(bdb_gpu *gpu, float *data, bdb_block block);
void bdb_block_compare(bdb_gpu *gpu, const float *data, bdb_block block,
                       unsigned long long *first_wrong);

#ifdef __cplusplus
}
#endif
#endif
