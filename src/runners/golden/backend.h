/* runners/golden/backend.h: a kind of device that can multiply two small matrices.
 *
 * A backend is called in a process of its own, which may be killed at any moment; so it notes each
 * stage in the job before it enters it. */
#ifndef BDB_RUNNERS_GOLDEN_BACKEND_H
#define BDB_RUNNERS_GOLDEN_BACKEND_H
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BDB_GOLDEN_M = 256, BDB_GOLDEN_K = 32, BDB_GOLDEN_N = 128, BDB_GOLDEN_PRODUCTS = 2 };

typedef enum {
    BDB_STAGE_LOAD,
    BDB_STAGE_INIT,
    BDB_STAGE_ALLOCATE,
    BDB_STAGE_COPY,
    BDB_STAGE_LAUNCH,
    BDB_STAGE_SYNC,
    BDB_STAGE_COMPARE,
} bdb_stage;

/* C = A B, row-major. A and B are fp16. C arrives poisoned, and goes to the device too. */
typedef struct {
    uint16_t a[BDB_GOLDEN_M * BDB_GOLDEN_K], b[BDB_GOLDEN_K * BDB_GOLDEN_N];
    float c[BDB_GOLDEN_M * BDB_GOLDEN_N];
} bdb_golden_product;

typedef struct {
    int device;
    char soc[64]; /* that the device must be, or "" */

    int devices;
    char name[256];
    bool absent;    /* there is no such device or driver, which is no error */
    bool copy_only; /* the device cannot multiply, so A and B were sent and fetched back */
    int done;       /* products */
    bdb_stage stage;
    int code;          /* the vendor's */
    char problem[512]; /* "" if there is none */

    bdb_golden_product products[BDB_GOLDEN_PRODUCTS];
} bdb_golden_job;

typedef struct {
    void (*count)(bdb_golden_job *job);
    void (*multiply)(bdb_golden_job *job);
} bdb_golden_backend;

extern const bdb_golden_backend bdb_golden_cpu, bdb_golden_ascend;

/* What benchdb-golden-cuda.so and benchdb-golden-hip.so give. */
extern const bdb_golden_backend bdb_golden_module;

/* Keeps the first problem, and gives false. */
static inline bool bdb_golden_fail(bdb_golden_job *job, int code, const char *call, const char *why)
{
    if (!*job->problem) {
        job->code = code;
        snprintf(job->problem, sizeof job->problem, "%.100s: %.400s", call, why);
    }
    return false;
}

/* Gives whether all is well so far. */
static inline bool bdb_golden_enter(bdb_golden_job *job, bdb_stage stage)
{
    if (!*job->problem)
        job->stage = stage;
    return !*job->problem;
}

#ifdef __cplusplus
}
#endif
#endif
