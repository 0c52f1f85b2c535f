/* The sweeps on the processor. Both directions are the same three loops along a row, which the
 * compiler vectorises: faces, fluxes, and the update. */
#include "runners/euler/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARGIN 16 /* floats before a field's row: its halo, and a cache line's alignment */
#define SCRATCH_ROWS 5

#if defined __x86_64__ && !defined __clang__
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

typedef struct {
    ptrdiff_t pitch;
    float *memory, *old, *fresh, *scratch;
} grid;

typedef struct {
    float *field[BDB_FIELDS];
} line;

static line line_at(const grid *g, float *rows, int row, bool along_y, int column)
{
    float *start = rows + (ptrdiff_t)row * BDB_FIELDS * g->pitch + column;

    return (line){ { start, start + (along_y ? 2 : 1) * g->pitch,
                     start + (along_y ? 1 : 2) * g->pitch, start + 3 * g->pitch } };
}

BDB_SCHEME bdb_gas load(line from, int i)
{
    return (bdb_gas){ { from.field[0][i], from.field[1][i], from.field[2][i], from.field[3][i] } };
}

BDB_SCHEME void store(line to, int i, bdb_gas gas)
{
    for (int k = 0; k < BDB_FIELDS; k++)
        to.field[k][i] = gas.at[k];
}

FOR_EACH_PROCESSOR static void find_faces(line before, line own, line after, line low, line high,
                                          int count, float theta, float ratio)
{
    INDEPENDENT
    for (int i = 0; i < count; i++) {
        bdb_faces faces = bdb_faces_of(load(before, i), load(own, i), load(after, i), theta, ratio);

        store(low, i, faces.low);
        store(high, i, faces.high);
    }
}

FOR_EACH_PROCESSOR static void find_fluxes(line left, line right, line fluxes, int count)
{
    INDEPENDENT
    for (int i = 0; i < count; i++)
        store(fluxes, i, bdb_flux_between(load(left, i), load(right, i)));
}

FOR_EACH_PROCESSOR static void advance(line old, line in, line out, line fresh, int count,
                                       float ratio)
{
    for (int k = 0; k < BDB_FIELDS; k++) {
        INDEPENDENT
        for (int i = 0; i < count; i++)
            fresh.field[k][i] =
                bdb_advance(old.field[k][i], in.field[k][i], out.field[k][i], ratio);
    }
}

static void fill_ends(const bdb_strip *strip, line row)
{
    const int outside[] = { -2, -1, strip->columns, strip->columns + 1 };

    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        bdb_gas gas = load(row, bdb_cell_for(strip->boundary, outside[i], strip->columns));

        gas.at[BDB_ALONG] *= strip->boundary == BDB_WALL ? -1.0F : 1.0F;
        store(row, outside[i], gas);
    }
}

/* Element 0 of the faces is the cell before the first, and of the fluxes the first cell's low face.
 */
static void sweep_x(bdb_strip *strip, float ratio)
{
    const grid *g = strip->own;
    line low = line_at(g, g->scratch, 0, false, 0), high = line_at(g, g->scratch, 1, false, 0),
         fluxes = line_at(g, g->scratch, 2, false, 0);

    for (int row = 0; row < strip->rows; row++) {
        line own = line_at(g, g->old, row, false, 0);

        fill_ends(strip, own);
        find_faces(line_at(g, g->old, row, false, -2), line_at(g, g->old, row, false, -1), own, low,
                   high, strip->columns + 2, strip->theta, ratio);
        find_fluxes(high, line_at(g, g->scratch, 0, false, 1), fluxes, strip->columns + 1);
        advance(own, fluxes, line_at(g, g->scratch, 2, false, 1),
                line_at(g, g->fresh, row, false, 0), strip->columns, ratio);
    }
}

/* Each row's faces give the flux below it, and that completes the row before. */
static void sweep_y(bdb_strip *strip, float ratio, int first, int end)
{
    const grid *g = strip->own;
    line low = line_at(g, g->scratch, 4, false, 0);

    for (int row = first - 1, turn = 0; first < end && row <= end; row++, turn ^= 1) {
        line fluxes = line_at(g, g->scratch, 2 + turn, false, 0),
             before = line_at(g, g->old, row - 1, true, 0);

        find_faces(before, line_at(g, g->old, row, true, 0), line_at(g, g->old, row + 1, true, 0),
                   low, line_at(g, g->scratch, turn, false, 0), strip->columns, strip->theta,
                   ratio);
        if (row >= first)
            find_fluxes(line_at(g, g->scratch, !turn, false, 0), low, fluxes, strip->columns);
        if (row > first)
            advance(before, line_at(g, g->scratch, 2 + !turn, false, 0), fluxes,
                    line_at(g, g->fresh, row - 1, true, 0), strip->columns, ratio);
    }
}

static void open_strip(bdb_strip *strip)
{
    /* An odd number of cache lines, so that the rows of a loop do not crowd into one set. */
    size_t pitch = MARGIN * (((size_t)strip->columns / MARGIN + 3) | 1), row = BDB_FIELDS * pitch;
    size_t copy = row * (size_t)(strip->rows + 2 * BDB_HALO),
           bytes = (2 * copy + SCRATCH_ROWS * row) * sizeof(float);
    float *memory = aligned_alloc(MARGIN * sizeof(float), bytes);
    grid *g = malloc(sizeof *g);

    strip->own = g;
    strip->staging = calloc(bdb_strip_floats(strip, 4 * BDB_HALO), sizeof(float));
    if (g)
        *g = (grid){ .pitch = (ptrdiff_t)pitch, .memory = memory };
    if (!g || !memory || !strip->staging) {
        snprintf(strip->problem, sizeof strip->problem, "cannot get %zu MiB of memory",
                 bytes >> 20);
        strip->lacks = true;
        free(g ? NULL : memory);
        return;
    }
    memset(memory, 0, bytes);
    g->old = memory + BDB_HALO * row + MARGIN;
    g->fresh = g->old + copy;
    g->scratch = memory + 2 * copy;
}

static void close_strip(bdb_strip *strip)
{
    grid *g = strip->own;

    free(g ? g->memory : NULL);
    free(g);
    free(strip->staging);
}

static float *field_row(const bdb_strip *strip, int first, int index)
{
    const grid *g = strip->own;

    return g->old + ((ptrdiff_t)first * BDB_FIELDS + index) * g->pitch;
}

static void put(bdb_strip *strip, int first, int count, const float *rows)
{
    for (int i = 0; i < count * BDB_FIELDS; i++, rows += strip->columns)
        memcpy(field_row(strip, first, i), rows, (size_t)strip->columns * sizeof *rows);
}

static void get(bdb_strip *strip, int first, int count, float *rows)
{
    for (int i = 0; i < count * BDB_FIELDS; i++, rows += strip->columns)
        memcpy(rows, field_row(strip, first, i), (size_t)strip->columns * sizeof *rows);
}

static void turn(bdb_strip *strip)
{
    grid *g = strip->own;
    float *written = g->fresh;

    g->fresh = g->old;
    g->old = written;
}

static void wait_for_nothing(bdb_strip *strip)
{
    (void)strip;
}

const bdb_euler_backend bdb_euler_cpu = { open_strip, close_strip, put,  get,
                                          sweep_x,    sweep_y,     turn, wait_for_nothing };
