#include "schema/check.h"

#include "base/hash.h"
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

/* Never 0, which is an empty place. */
static uint64_t mark_of(uint64_t hash, bdb_check_kind kind)
{
    return (hash + 2 * (uint64_t)kind) | 1;
}

static bool has_passed(const bdb_checked *checked, uint64_t mark)
{
    const uint64_t *set = checked->sets[(mark >> 32) % BDB_COUNT(checked->sets)];

    return set[0] == mark || set[1] == mark || set[2] == mark || set[3] == mark;
}

static bool pass(bdb_checked *checked, uint64_t mark)
{
    uint64_t *set = checked->sets[(mark >> 32) % BDB_COUNT(checked->sets)];

    memmove(set + 1, set, sizeof *checked->sets - sizeof *set);
    set[0] = mark;
    return true;
}

static bool check_once(bdb_checked *checked, bdb_str text, bdb_check_kind kind, bdb_error *err)
{
    uint64_t mark = mark_of(bdb_hash(text, 0), kind);

    return has_passed(checked, mark) || (bdb_check_part(text, kind, err) && pass(checked, mark));
}

bool bdb_check_job_once(bdb_checked *checked, bdb_str job, bdb_error *err)
{
    return check_once(checked, job, BDB_CHECK_JOB, err);
}

static bool check_joined(bdb_checked *checked, bdb_str head, bdb_str metric, bdb_check_kind kind,
                         bdb_error *err)
{
    bdb_buf text = { 0 };

    bdb_buf_str(&text, head);
    bdb_buf_str(&text, metric);

    bool ok = bdb_buf_check(&text, err) && check_once(checked, bdb_buf_view(&text), kind, err);
    bdb_buf_release(&text);
    return ok;
}

/* A new case is often a known head with a known metric, so each is checked with a blameless other.
 */
bool bdb_check_case_once(bdb_checked *checked, const bdb_record *record, bdb_error *err)
{
    bool has_values = record->values.len && *record->values.ptr != 'n';
    bdb_check_kind kind = has_values ? BDB_CHECK_CASE : BDB_CHECK_TEXT_CASE;
    uint64_t mark = mark_of(record->case_hash, kind);

    return has_passed(checked, mark) ||
           (check_joined(checked, bdb_case_head(record), BDB_STR("\"metric\":{\"name\":1}}"),
                         BDB_CHECK_CASE, err) &&
            check_joined(checked, BDB_STR("{"), bdb_case_metric(record), kind, err) &&
            pass(checked, mark));
}

int bdb_excerpt(bdb_str value)
{
    size_t length = 0;

    while (length < value.len && value.ptr[length] != '\n' && value.ptr[length] != '\r' &&
           (length < 40 || ((unsigned char)value.ptr[length] & 0xC0) == 0x80))
        length++;
    return (int)length;
}
