/* A user's program on benchdb/axes.h, in the locale of its environment. */
#include <benchdb/axes.h>

#include <locale.h>

static void nothing(benchdb_cuda_stream stream, void *user)
{
    (void)stream, (void)user;
}

static void measure(benchdb_state *state)
{
    if (benchdb_state_float(state, "share") != 0.5)
        benchdb_state_fail(state, "the share was misread");
    benchdb_state_measure(state, nothing, NULL, (unsigned)benchdb_state_int(state, "flags"));
}

int main(int argc, char **argv)
{
    static const benchdb_benchmark benchmark = {
        "own",
        measure,
        { { "share", BENCHDB_AXIS_FLOAT64, "0.5" }, { "flags", BENCHDB_AXIS_INT64, "[1,2]" } },
    };

    return setlocale(LC_ALL, "") ? benchdb_axes_main(&benchmark, 1, argc, argv) : 9;
}
