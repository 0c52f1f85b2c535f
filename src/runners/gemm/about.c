/* What gemm is, and its settings. */
#include "runners/gemm/shapes.h"
#include "runners/gpu/matmul.h"
#include "runners/gpu/timer.h"

/* Gives how many numbers there are between the separators, or 0 if one is no dimension. */
static size_t read_dimensions(const char *text, const char *separators, size_t numbers[3])
{
    for (size_t count = 0; count < 3; text++) {
        bdb_str digits = { text, strcspn(text, separators) };
        uint64_t value;

        if (!bdb_size_parse(digits, &value) || value == 0 || value > BDB_LARGEST_DIMENSION)
            return 0;
        numbers[count++] = value;
        if (!*(text += digits.len))
            return count;
    }
    return 0;
}

bool bdb_shape_parse(const char *text, size_t shape[3], bdb_error *err)
{
    size_t count = read_dimensions(text, "xX", shape);

    if (count == 1)
        shape[1] = shape[2] = shape[0];
    return count == 1 || count == 3 ||
           bdb_fail(err, BDB_USAGE, "expected N or MxNxK, each from 1 to 16M, found '%s'", text);
}

bool bdb_sweep_parse(const char *text, bdb_sweep *sweep, bdb_error *err)
{
    size_t numbers[3] = { 0 }, count = read_dimensions(text, ":", numbers);

    *sweep = (bdb_sweep){ numbers[0], numbers[1], numbers[2] };
    return (count == 3 && sweep->start <= sweep->end) ||
           bdb_fail(err, BDB_USAGE,
                    "expected START:END:INTERVAL, each from 1 to 16M, with START at most END, "
                    "found '%s'",
                    text);
}

static bool check_shape(const char *text, bdb_error *err)
{
    size_t shape[3];

    return bdb_shape_parse(text, shape, err);
}

static bool check_sweep(const char *text, bdb_error *err)
{
    return bdb_sweep_parse(text, &(bdb_sweep){ 0 }, err);
}

static const bdb_setting settings[] = {
    { "mode", "what to do (default: sizes)", .choices = "sizes sweep soak", .several = true },
    { "dtype", "of the inputs (default: fp8e4m3, or fp16 where there is none)",
      .choices = "fp8e4m3 fp8e5m2 fp16 bf16 tf32 fp32 fp64 int8", .several = true },
    { "sizes", "as N or MxNxK (default: the guide's ten; for soak, 8192)", .several = true,
      .check = check_shape },
    { "batch", "products in each call (default: 1)", .least = 1, .most = 65535 },
    { "m", "for sweep, as START:END:INTERVAL (default: 16:4096:16)", .check = check_sweep },
    { "n", "likewise", .check = check_sweep },
    { "k", "likewise", .check = check_sweep },
    { "duration", "of soak, in seconds (default: 120)", .least = 1, .most = 86400 },
    { "candidates", "of cuBLASLt's algorithms to try (default: 8)", .least = 1,
      .most = BDB_MOST_CANDIDATES },
    BDB_PACE_SETTINGS,
    BDB_DEVICES_SETTING,
    { 0 },
};

const bdb_suite bdb_suite_gemm = {
    .name = "gemm",
    .summary = "sustained matrix products by cuBLASLt",
    .settings = settings,
    .time_limit = 8 * 86400,
};
