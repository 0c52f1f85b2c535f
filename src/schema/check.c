#include "schema/check.h"

#include "schema/json.h"

typedef enum { TEXT, LABEL, ID, OBJECT, OBJECTS } shape;

typedef struct {
    const char *path;
    shape shape;
} rule;

static const rule job_rules[] = {
    { "schema_version", LABEL },
    { "name", LABEL },
    { "repo", TEXT },
    { "head_branch", TEXT },
    { "head_sha", TEXT },
    { "workflow_id", ID },
    { "run_attempt", ID },
    { "job_id", ID },
    { "servicelab_experiment_id", ID },
    { "servicelab_trial_id", ID },
    { "runners", OBJECTS },
    { "benchdb", OBJECT },
    { 0 },
};

static const rule case_rules[] = {
    { "benchmark", OBJECT }, { "benchmark.name", LABEL }, { "model", OBJECT },
    { "model.name", LABEL }, { "metric.name", LABEL },    { 0 },
};

static bool fits(const cJSON *item, shape wanted)
{
    const cJSON *element;
    uint64_t ignored;

    switch (wanted) {
    case TEXT:
        return cJSON_IsString(item);
    case LABEL:
        return cJSON_IsString(item) || cJSON_IsNumber(item);
    case ID:
        return bdb_json_u64(item, &ignored) || (cJSON_IsString(item) && !*item->valuestring);
    case OBJECT:
        return cJSON_IsObject(item);
    case OBJECTS:
        break;
    }
    if (!cJSON_IsArray(item))
        return cJSON_IsObject(item); /* a lone one needs no brackets */
    cJSON_ArrayForEach(element, item)
        if (!cJSON_IsObject(element))
            return false;
    return true;
}

static bool check_rules(const cJSON *root, const rule *rules, bdb_error *err)
{
    static const char *const expected[] = {
        [TEXT] = "a string",
        [LABEL] = "a string",
        [ID] = "a whole number of 0 or more",
        [OBJECT] = "an object",
        [OBJECTS] = "an array of objects",
    };

    for (; rules->path; rules++) {
        const cJSON *item = bdb_json_get(root, rules->path);

        if (!item || fits(item, rules->shape))
            continue;
        if (cJSON_IsString(item))
            return bdb_fail(err, BDB_INPUT, "%s: expected %s, found \"%.*s\"", rules->path,
                            expected[rules->shape], bdb_excerpt(bdb_str_of(item->valuestring)),
                            item->valuestring);
        if (cJSON_IsNumber(item))
            return bdb_fail(err, BDB_INPUT, "%s: expected %s, found %g", rules->path,
                            expected[rules->shape], item->valuedouble);
        return bdb_fail(err, BDB_INPUT, "%s: expected %s, found %s", rules->path,
                        expected[rules->shape], bdb_json_kind(item));
    }
    return true;
}

static bool check_metric(const cJSON *root, bool needs_text, bdb_error *err)
{
    if (!bdb_json_string(root, "metric.name") && !cJSON_IsNumber(bdb_json_get(root, "metric.name")))
        return bdb_fail(err, BDB_INPUT, "metric.name: missing; name what was measured");
    if (needs_text && !bdb_json_get(root, "metric.extra_info.benchmark_values") &&
        !bdb_json_get(root, "metric.extra_info.status"))
        return bdb_fail(
            err, BDB_INPUT,
            "metric.benchmark_values: missing; give the results as an array of numbers");
    return true;
}

bool bdb_check_part(bdb_str text, bdb_check_kind kind, bdb_error *err)
{
    cJSON *root = bdb_json_parse_again(text, err);
    bool ok = root && check_rules(root, kind == BDB_CHECK_JOB ? job_rules : case_rules, err) &&
              (kind == BDB_CHECK_JOB || check_metric(root, kind == BDB_CHECK_TEXT_CASE, err));

    cJSON_Delete(root);
    return ok;
}

int bdb_excerpt(bdb_str value)
{
    size_t length = 0;

    while (length < value.len && value.ptr[length] != '\n' && value.ptr[length] != '\r' &&
           (length < 40 || ((unsigned char)value.ptr[length] & 0xC0) == 0x80))
        length++;
    return (int)length;
}
