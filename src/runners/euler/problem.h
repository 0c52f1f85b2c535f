/* runners/euler/problem.h: the flows that can be solved, and what is measured of a grid. */
#ifndef BDB_RUNNERS_EULER_PROBLEM_H
#define BDB_RUNNERS_EULER_PROBLEM_H
#include "runners/euler/scheme.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double density, u, v, pressure;
} bdb_flow;

/* A side of length 0 has square cells, however many. */
typedef struct {
    const char *name;
    double width, height, end_time;
    bdb_boundary boundary;
    bdb_flow (*start)(double x, double y);
} bdb_flow_problem;

#define BDB_FLOW_PROBLEMS "kelvin-helmholtz sod-x sod-y wave"
const bdb_flow_problem *bdb_flow_problem_named(const char *name);

/* Rows [first, first + count) of a grid, as [row][field][column]. */
typedef struct {
    float *cells;
    int columns, first, count;
    double dx, dy;
} bdb_rows_of_gas;

void bdb_flow_start(const bdb_flow_problem *problem, const bdb_rows_of_gas *rows);

enum { BDB_SUM_DENSITY_SQUARED = BDB_FIELDS, BDB_SUM_Y_ENERGY, BDB_SUM_BROKEN, BDB_SUMS };

typedef struct {
    double sums[BDB_SUMS]; /* the fields; the square of the density; the kinetic energy along y; and
                              the cells whose density or pressure is not finite and positive */
    double crossing;       /* the least time in which a signal crosses a cell */
    uint64_t checksum;     /* of the bits and their places; those of strips add up to the grid's */
} bdb_flow_survey;

bdb_flow_survey bdb_flow_survey_of(const bdb_rows_of_gas *rows);

#endif
