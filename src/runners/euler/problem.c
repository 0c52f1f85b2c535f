#include "runners/euler/problem.h"

#include "base/error.h"
#include "base/str.h"

static bdb_flow kelvin_helmholtz(double x, double y)
{
    bool inside = y > 0.25 && y < 0.75;

    return (bdb_flow){ inside ? 1 : 2, inside ? 0.5 : -0.5, 0.01 * sin(2 * M_PI * x), 2.5 };
}

static bdb_flow sod_along_x(double x, double y)
{
    (void)y;
    return x < 0.5 ? (bdb_flow){ 1, 0, 0, 1 } : (bdb_flow){ 0.125, 0, 0, 0.1 };
}

static bdb_flow sod_along_y(double x, double y)
{
    return sod_along_x(y, x);
}

static bdb_flow wave(double x, double y)
{
    (void)y;
    return (bdb_flow){ 1 + 0.2 * sin(2 * M_PI * x), 1, 0, 1 };
}

static const bdb_flow_problem problems[] = {
    { "kelvin-helmholtz", 2, 1, 5, BDB_PERIODIC, kelvin_helmholtz },
    { "sod-x", 1, 0, 0.2, BDB_OUTFLOW, sod_along_x },
    { "sod-y", 0, 1, 0.2, BDB_OUTFLOW, sod_along_y },
    { "wave", 1, 0, 1, BDB_PERIODIC, wave },
};

const bdb_flow_problem *bdb_flow_problem_named(const char *name)
{
    for (size_t i = 0; i < BDB_COUNT(problems); i++)
        if (bdb_same(problems[i].name, name))
            return &problems[i];
    return NULL;
}

static float *cell(const bdb_rows_of_gas *rows, int row, int field, int column)
{
    return rows->cells + ((ptrdiff_t)row * BDB_FIELDS + field) * rows->columns + column;
}

void bdb_flow_start(const bdb_flow_problem *problem, const bdb_rows_of_gas *rows)
{
    for (int row = 0; row < rows->count; row++) {
        for (int column = 0; column < rows->columns; column++) {
            bdb_flow f =
                problem->start((column + 0.5) * rows->dx, (rows->first + row + 0.5) * rows->dy);
            double values[] = { f.density, f.density * f.u, f.density * f.v,
                                f.pressure / 0.4 + f.density * (f.u * f.u + f.v * f.v) / 2 };

            for (int k = 0; k < BDB_FIELDS; k++)
                *cell(rows, row, k, column) = (float)values[k];
        }
    }
}

bdb_flow_survey bdb_flow_survey_of(const bdb_rows_of_gas *rows)
{
    bdb_flow_survey survey = { 0 };
    double fastest = 0; /* in cells a second */

    for (int row = 0; row < rows->count; row++) {
        for (int column = 0; column < rows->columns; column++) {
            uint64_t place =
                ((uint64_t)(rows->first + row) * (uint64_t)rows->columns + (uint64_t)column) *
                BDB_FIELDS;
            bdb_gas q;

            for (int k = 0; k < BDB_FIELDS; k++) {
                uint32_t bits;

                q.at[k] = *cell(rows, row, k, column);
                memcpy(&bits, &q.at[k], sizeof bits);
                survey.sums[k] += q.at[k];
                survey.checksum += bdb_random_bits(bits, place++);
            }

            bdb_motion motion = bdb_motion_of(q);
            double density = q.at[BDB_DENSITY], v = q.at[BDB_ACROSS] * motion.volume;
            double sound = sqrtf(BDB_GAMMA * motion.pressure * motion.volume);
            double across = (fabsf(motion.speed) + sound) / rows->dx,
                   up = (fabs(v) + sound) / rows->dy;

            survey.sums[BDB_SUM_DENSITY_SQUARED] += density * density;
            survey.sums[BDB_SUM_Y_ENERGY] += density * v * v / 2;
            survey.sums[BDB_SUM_BROKEN] +=
                density > 0 && motion.pressure > 0 && isfinite(density + across + up) ? 0 : 1;
            fastest = BDB_MAX(fastest, BDB_MAX(across, up));
        }
    }
    survey.crossing = 1 / fastest;
    return survey;
}
