/* runners/euler/backend.h: one rank's strip of the grid, on the device that sweeps it.
 *
 * It is held twice: a sweep reads one copy and writes the other. On the host, rows are
 * [row][field][column] floats. Rows -2 and -1, and the two after the last, are the halo. */
#ifndef BDB_RUNNERS_EULER_BACKEND_H
#define BDB_RUNNERS_EULER_BACKEND_H
#include "runners/euler/scheme.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int columns, rows;
    bdb_boundary boundary; /* at the ends of a row */
    float theta;
    int local_rank; /* which picks the GPU */

    /* Set by the backend. After a problem it does nothing. */
    char problem[512];
    bool lacks; /* the problem is that there is no device, or no room on it */
    int devices;
    double memory_peak; /* bytes a second; 0 if unknown */
    float *staging;     /* room for four halos, which copies quickly */
    void *own;
} bdb_strip;

static inline size_t bdb_strip_floats(const bdb_strip *strip, int rows)
{
    return (size_t)rows * BDB_FIELDS * (size_t)strip->columns;
}

/* `put` and the sweeps may only queue their work; `get` and `wait` wait for it all. */
typedef struct {
    void (*open)(bdb_strip *strip);
    void (*close)(bdb_strip *strip);
    void (*put)(bdb_strip *strip, int first, int count, const float *rows);
    void (*get)(bdb_strip *strip, int first, int count, float *rows);
    void (*sweep_x)(bdb_strip *strip, float ratio);
    void (*sweep_y)(bdb_strip *strip, float ratio, int first, int end);
    void (*turn)(bdb_strip *strip); /* what was written is read from now on */
    void (*wait)(bdb_strip *strip);
} bdb_euler_backend;

extern const bdb_euler_backend bdb_euler_cpu;

/* What benchdb-euler-cuda.so and benchdb-euler-hip.so give. */
extern const bdb_euler_backend bdb_euler_module;

#ifdef __cplusplus
}
#endif
#endif
