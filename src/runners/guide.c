#include "runners/guide.h"

#include "schema/json.h"

typedef struct {
    const char *key, *suite, *setting;
    bool takes_time;
} mapping;

static const mapping mappings[] = {
    { "GEMMCublasLt.inputs.m", "gemm", "m", true },
    { "GEMMCublasLt.inputs.n", "gemm", "n", true },
    { "GEMMCublasLt.inputs.k", "gemm", "k", true },
    { "GEMMCublasLt.inputs.duration", "gemm", "duration", true },
    { "GEMMCublasLt.inputs.datatype", "gemm", "dtype", false },
    { "GEMMCublasLt.datatype", "gemm", "dtype", false },
    { "NCCLBandwidth.inputs.start", "nccl", "start", true },
    { "NCCLBandwidth.inputs.end", "nccl", "end", true },
    { "NCCLBandwidth.inputs.num_gpus", "nccl", "ranks", false },
    { "HBMBandwidth.inputs.num_runs", "hbm", "runs", true },
    { "HBMBandwidth.inputs.interval", "hbm", "interval", true },
    { "NVBandwidth.inputs.num_runs", "nv", "runs", true },
    { "NVBandwidth.inputs.interval", "nv", "interval", true },
};

static const char *part_of_range(const cJSON *range, const char *key, const char *otherwise,
                                 bdb_arena *arena)
{
    return bdb_json_get(range, key) ? bdb_json_text(bdb_json_get(range, key), arena) : otherwise;
}

static const char *as_text(const cJSON *value, bdb_arena *arena)
{
    if (cJSON_IsObject(value))
        return bdb_arena_printf(arena, "%s:%s:%s", part_of_range(value, "start", "16", arena),
                                part_of_range(value, "end", "4096", arena),
                                part_of_range(value, "interval", "16", arena));
    return cJSON_IsArray(value) ? bdb_json_kind(value) : bdb_json_text(value, arena);
}

static bool add_assignment(const bdb_suite *suite, const mapping *row, const cJSON *value,
                           bdb_arena *arena, bdb_strings *assignments, bdb_error *err)
{
    const char *assignment =
        bdb_arena_printf(arena, "%s.%s=%s", row->suite, row->setting, as_text(value, arena));
    const char *own = bdb_suite_assignment(suite, assignment);
    bdb_strings items;

    bdb_strings_add(assignments, arena, assignment);
    return bdb_arena_check(arena, err) &&
           bdb_setting_parse(bdb_setting_find(suite->settings, own), own, arena, &items, err);
}

bool bdb_guide_read(const char *path, const bdb_suites *suites, bool quick, bdb_arena *arena,
                    bdb_strings *assignments, bdb_error *err)
{
    cJSON *root = bdb_json_parse_file(path, err);
    bool ok = root &&
              (cJSON_IsObject(root) || bdb_fail(err, BDB_INPUT, "%s: expected an object, found %s",
                                                path, bdb_json_kind(root)));

    for (const mapping *row = mappings; ok && row < mappings + BDB_COUNT(mappings); row++) {
        const bdb_suite *suite = bdb_suite_find(suites, row->suite);
        const cJSON *value = bdb_json_get(root, row->key);

        if (suite && value && !(quick && row->takes_time))
            ok = add_assignment(suite, row, value, arena, assignments, err) ||
                 bdb_wrap(err, "%s: %s", path, row->key);
    }
    cJSON_Delete(root);
    return ok;
}
