#include "runners/cpustream/measure.h"

#include "base/clock.h"
#include "runners/team.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE_ELEMENTS ((size_t)512) /* slices start on a page, so each page has one owner */
#define HUGE_PAGE ((size_t)2 << 20)

typedef struct {
    _Alignas(128) double start, end, sum; /* each thread's own cache lines */
} lap;

typedef struct {
    const bdb_stream_plan *plan;
    bdb_arrays arrays;
    bool patterned;
    lap *laps;
    double *seconds, dot;
} pass;

static size_t slice_start(const bdb_stream_plan *plan, size_t member)
{
    size_t pages = plan->elements / PAGE_ELEMENTS;

    return member == plan->threads ? plan->elements
                                   : pages * member / plan->threads * PAGE_ELEMENTS;
}

static void tally(pass *p, bdb_kernel kernel, size_t iteration)
{
    double start = INFINITY, end = 0;

    p->dot = 0;
    for (size_t i = 0; i < p->plan->threads; i++) {
        start = fmin(start, p->laps[i].start);
        end = fmax(end, p->laps[i].end);
        p->dot += p->laps[i].sum;
    }
    if (!p->patterned)
        p->seconds[kernel * p->plan->iterations + iteration] = end - start;
}

static void work(bdb_team *team, size_t member, void *user)
{
    pass *p = user;
    size_t from = slice_start(p->plan, member), to = slice_start(p->plan, member + 1);
    bdb_arrays slice = { p->arrays.a + from, p->arrays.b + from, p->arrays.c + from, to - from };
    lap *own = &p->laps[member];

    /* The first write puts each page on the memory node of the thread that will use it. */
    (p->patterned ? bdb_arrays_fill_pattern : bdb_arrays_fill_uniform)(&p->arrays, from, to);
    for (size_t iteration = 0; iteration < (p->patterned ? 1 : p->plan->iterations); iteration++) {
        for (bdb_kernel kernel = 0; kernel < BDB_KERNELS; kernel++) {
            bdb_team_meet(team);
            own->start = bdb_monotonic();
            own->sum = p->plan->kernels.run(kernel, &slice);
            own->end = bdb_monotonic();
            bdb_team_meet(team);
            if (member == 0)
                tally(p, kernel, iteration);
        }
    }
}

static bool run_passes(pass *p, bdb_error *err)
{
    const bdb_stream_plan *plan = p->plan;

    p->patterned = true;
    if (!bdb_team_run(plan->cpus, plan->threads, work, p, err) ||
        !bdb_arrays_check_pattern(&p->arrays, p->dot, err))
        return false;
    p->patterned = false;
    return bdb_team_run(plan->cpus, plan->threads, work, p, err) &&
           bdb_arrays_check_uniform(&p->arrays, plan->iterations, p->dot, err);
}

bdb_stream_outcome bdb_stream_measure(const bdb_stream_plan *plan, double *seconds, bdb_error *err)
{
    size_t stride = (plan->elements * sizeof(double) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    double *memory =
        mmap(NULL, 3 * stride, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pass p = { .plan = plan,
               .seconds = seconds,
               .laps = aligned_alloc(_Alignof(lap), plan->threads * sizeof(lap)) };
    bdb_stream_outcome outcome = BDB_STREAM_NO_MEMORY;

    if (memory == MAP_FAILED || !p.laps) {
        bdb_fail(err, BDB_SYSTEM, "cannot get %zu MiB of memory", 3 * stride >> 20);
    } else {
        size_t step = stride / sizeof(double);

        madvise(memory, 3 * stride, MADV_HUGEPAGE); /* only advice: small pages work too */
        p.arrays = (bdb_arrays){ memory, memory + step, memory + 2 * step, plan->elements };
        outcome = run_passes(&p, err) ? BDB_STREAM_OK : BDB_STREAM_FAILED;
    }
    if (memory != MAP_FAILED)
        munmap(memory, 3 * stride);
    free(p.laps);
    return outcome;
}
