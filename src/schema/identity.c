#include "schema/identity.h"

#include "schema/volatile.h"
#include "schema/words.h"

#include <math.h>
#include <stdio.h>

/* Under `metric` or its extra_info, these describe the result, not the case. */
static const char result_keys[] = "unit units better lower_is_better higher_is_better target_value "
                                  "benchmark_values status error observed";

static const char *const hardware_keys[] = {
    "name", "type", "cpu_info", "cpu_count", "gpu_info", "gpu_count",
};

static bool key_matches(bdb_patterns *patterns, const char *key)
{
    const char *dot = patterns->count ? strrchr(key, '.') : NULL;
    bool any = false;

    for (size_t i = 0; i < patterns->count; i++) {
        bdb_pattern *rule = &patterns->items[i];
        size_t length = strlen(rule->pattern);

        if (bdb_glob_match(rule->pattern, key) || (dot && bdb_glob_match(rule->pattern, dot + 1)) ||
            (strncmp(rule->pattern, key, length) == 0 && key[length] == '.'))
            any = rule->used = true;
    }
    return any;
}

static const char *renamed(bdb_identity_rules *rules, const char *key, const char *value)
{
    for (size_t i = 0; i < rules->rename_count; i++) {
        bdb_rename *rule = &rules->renames[i];

        if (bdb_same(rule->from, value) &&
            (rule->key ? bdb_same(rule->key, key)
                       : bdb_is_one_of(key, "benchmark.name model.name metric.name"))) {
            rule->used = true;
            value = rule->to;
        }
    }
    return value;
}

static bool describes_result(const char *key)
{
    char head[32];

    if (!bdb_starts_with(key, "metric."))
        return false;
    key += bdb_starts_with(key, "metric.extra_info.") ? strlen("metric.extra_info.")
                                                      : strlen("metric.");
    size_t length = strcspn(key, ".");
    if (length >= sizeof head)
        return false;
    memcpy(head, key, length);
    head[length] = '\0';
    return bdb_is_one_of(head, result_keys);
}

static void keep_lasting(bdb_identity_rules *rules, bdb_facts *facts)
{
    size_t kept = 0;

    for (size_t i = 0; i < facts->count; i++) {
        bdb_fact fact = facts->items[i];

        if (describes_result(fact.key) || key_matches(&rules->ignore, fact.key) ||
            (rules->any_hardware && bdb_same(fact.key, "benchmark.extra_info.arch")))
            continue;
        fact.value = renamed(rules, fact.key, fact.value);
        if (!key_matches(&rules->keep, fact.key))
            fact.value = bdb_lasting_value(&fact);
        if (fact.value)
            facts->items[kept++] = fact;
    }
    facts->count = kept;
}

static const char *fact_named(const bdb_facts *unsorted, const char *key)
{
    for (size_t i = unsorted->count; i--;)
        if (strcmp(unsorted->items[i].key, key) == 0)
            return unsorted->items[i].value;
    return NULL;
}

/* A key of metric.extra_info, or else of `metric` itself. */
static const char *metric_fact(const bdb_facts *unsorted, const char *leaf)
{
    const char *found = NULL;

    for (size_t i = 0; i < unsorted->count; i++) {
        const char *key = unsorted->items[i].key;

        if (!bdb_starts_with(key, "metric."))
            continue;
        key += strlen("metric.");
        if (bdb_starts_with(key, "extra_info.") && bdb_same(key + strlen("extra_info."), leaf))
            return unsorted->items[i].value;
        found = bdb_same(key, leaf) ? unsorted->items[i].value : found;
    }
    return found;
}

static const bdb_measure *measure_of(bdb_identifier *identifier, const char *name, const char *unit)
{
    bdb_arena *arena = identifier->arena;
    const char *key = unit ? bdb_arena_printf(arena, "%s\x1F%s", name, unit) : name;
    bdb_entry *entry = bdb_map_put(&identifier->measures, arena, bdb_str_of(key));

    if (entry && !entry->pointer && (entry->pointer = BDB_NEW(arena, bdb_measure, 1)))
        *(bdb_measure *)entry->pointer = bdb_measure_infer(name, unit, arena);
    return entry ? entry->pointer : NULL;
}

static bool read_measure(bdb_identifier *identifier, const char *written_name, bdb_case *out)
{
    const char *unit = metric_fact(&out->facts, "unit");
    bdb_patterns *units = &identifier->rules->units;

    unit = unit ? unit : metric_fact(&out->facts, "units");
    out->measure = measure_of(identifier, written_name, unit);
    for (size_t i = units->count; out->measure && !out->measure->unit.name[0] && i--;)
        if (bdb_case_matches(out, units->items[i].pattern))
            out->measure = measure_of(identifier, written_name, units->items[i].unit);
    return out->measure != NULL;
}

static bdb_better read_better(const cJSON *root, const bdb_case *what)
{
    const cJSON *lower = bdb_json_get(root, "metric.extra_info.lower_is_better");
    const cJSON *higher = bdb_json_get(root, "metric.extra_info.higher_is_better");
    const cJSON *flag = lower ? lower : higher;
    bdb_better better = what->measure->better;

    if (bdb_better_parse(metric_fact(&what->facts, "better"), &better) || !flag)
        return better;

    const char *text = cJSON_GetStringValue(flag);
    bool yes = cJSON_IsTrue(flag) || bdb_json_double(flag) == 1 ||
               (text && bdb_is_one_of(text, "true True yes"));
    return yes == (flag == lower) ? BDB_BETTER_LOWER : BDB_BETTER_HIGHER;
}

static bool tells_of_failure(const char *text)
{
    bdb_words words;

    bdb_words_split(text, &words);
    return bdb_words_have(&words, "fail failed failure error crash crashed timeout oom");
}

static void read_outcome(const cJSON *root, bdb_arena *arena, bdb_case *out)
{
    const cJSON *text = bdb_json_get(root, "metric.extra_info.benchmark_values");
    const cJSON *shapes = bdb_json_get(root, "shape"), *shape;
    const char *status = metric_fact(&out->facts, "status");
    const char *error = metric_fact(&out->facts, "error");

    out->target = bdb_json_double(bdb_json_get(root, "metric.target_value"));
    out->target = isfinite(out->target) ? out->target : 0;
    if (text)
        out->text = bdb_fact_value(cJSON_GetArraySize(text) == 1 ? text->child : text, arena);
    if (status && tells_of_failure(status))
        out->failure = error ? error : status;
    else if (out->text && tells_of_failure(out->text))
        out->failure = out->text;
    if (cJSON_IsArray(shapes))
        cJSON_ArrayForEach(shape, shapes)
            bdb_strings_add(&out->shapes, arena, bdb_fact_value(shape, arena));
}

static void read_names(bdb_identifier *identifier, bdb_case *out)
{
    const char **names[] = { &out->benchmark, &out->model, &out->metric };
    static const char *const keys[] = { "benchmark.name", "model.name", "metric.name" };

    for (size_t i = 0; i < BDB_COUNT(keys); i++) {
        const char *name = fact_named(&out->facts, keys[i]);

        *names[i] = renamed(identifier->rules, keys[i], name ? name : "");
    }
    out->name = bdb_arena_printf(identifier->arena, "%s%s%s%s%s", out->benchmark,
                                 *out->benchmark ? "/" : "", out->model, *out->model ? "/" : "",
                                 out->metric);
}

/* Like bdb_facts_flatten, but a name is always plain text, even "false" or "[1]". */
static void flatten_part(bdb_facts *facts, bdb_arena *arena, cJSON *root, const char *part,
                         const char *name_key)
{
    cJSON *item = (cJSON *)bdb_json_get(root, part);
    const char *name = bdb_json_text(bdb_json_get(item, "name"), arena);

    while (cJSON_GetObjectItemCaseSensitive(item, "name"))
        cJSON_DeleteItemFromObjectCaseSensitive(item, "name");
    if (*name)
        bdb_facts_add(facts, arena, name_key, name);
    bdb_facts_flatten(facts, arena, part, item);
}

static bool read_case(bdb_identifier *identifier, cJSON *root, bdb_case *out)
{
    bdb_arena *arena = identifier->arena;

    flatten_part(&out->facts, arena, root, "benchmark", "benchmark.name");
    flatten_part(&out->facts, arena, root, "model", "model.name");
    flatten_part(&out->facts, arena, root, "metric", "metric.name");
    bdb_facts_flatten(&out->facts, arena, "inputs", bdb_json_get(root, "inputs"));
    read_names(identifier, out);

    const char *written = fact_named(&out->facts, "metric.name");
    if (!read_measure(identifier, written ? written : "", out))
        return false;
    out->better = read_better(root, out);
    read_outcome(root, arena, out);
    keep_lasting(identifier->rules, &out->facts);

    /* A renamed metric keeps the unit that it was written in, under the new name's stem. */
    const bdb_measure *named = bdb_same(written, out->metric)
                                   ? out->measure
                                   : measure_of(identifier, out->metric, out->measure->unit.name);
    for (size_t i = 0; named && i < out->facts.count; i++)
        if (bdb_same(out->facts.items[i].key, "metric.name"))
            out->facts.items[i].value = named->stem;
    if (out->measure->unit.base[0] && !key_matches(&identifier->rules->ignore, "metric.unit"))
        bdb_facts_add(&out->facts, arena, "metric.unit", out->measure->unit.base);
    bdb_facts_sort(&out->facts);
    out->hash = bdb_facts_hash(&out->facts);
    return !arena->failed;
}

bool bdb_case_read(bdb_identifier *identifier, bdb_str text, bdb_case *out, bdb_error *err)
{
    cJSON *root = bdb_json_parse_again(text, err);

    *out = (bdb_case){ 0 };

    bool ok = root && (read_case(identifier, root, out) || bdb_no_memory(err));
    cJSON_Delete(root);
    return ok;
}

static const char *hardware_label(const bdb_facts *facts, bdb_arena *arena)
{
    static const char *const details[] = { "runners.type", "runners.gpu_info", "runners.cpu_info" };
    const char *name = bdb_facts_get(facts, "runners.name");

    for (size_t i = 0; i < BDB_COUNT(details); i++) {
        const char *detail = bdb_facts_get(facts, details[i]);

        if (detail)
            return name ? bdb_arena_printf(arena, "%s %s", name, detail) : detail;
    }
    return name ? name : "unnamed hardware";
}

bool bdb_hardware_read(bdb_identifier *identifier, const char *runners, bdb_hardware *out,
                       bdb_error *err)
{
    bdb_arena *arena = identifier->arena;
    bool unnamed = bdb_is_empty(runners) || identifier->rules->any_hardware;
    cJSON *root = bdb_json_parse_again(bdb_str_of(unnamed ? "[]" : runners), err);

    *out = (bdb_hardware){ 0 };
    if (!root)
        return false;

    const cJSON *first = cJSON_IsArray(root) ? root->child : root;
    for (size_t i = 0; i < BDB_COUNT(hardware_keys); i++) {
        const cJSON *item = bdb_json_get(first, hardware_keys[i]);

        if (bdb_json_double(item) != 0) /* tables with defaults write 0 for absent */
            bdb_facts_flatten(&out->facts, arena,
                              bdb_arena_printf(arena, "runners.%s", hardware_keys[i]), item);
    }
    if (cJSON_IsArray(root) && cJSON_GetArraySize(root) > 1)
        bdb_facts_add(&out->facts, arena, "runners.count",
                      bdb_arena_printf(arena, "%d", cJSON_GetArraySize(root)));
    cJSON_Delete(root);
    keep_lasting(identifier->rules, &out->facts);
    bdb_facts_sort(&out->facts);
    out->hash = bdb_facts_hash(&out->facts);
    out->label =
        identifier->rules->any_hardware ? "any hardware" : hardware_label(&out->facts, arena);
    return bdb_arena_check(arena, err);
}

bool bdb_case_matches(const bdb_case *what, const char *pattern)
{
    size_t benchmark = strlen(what->benchmark), metric = strlen(what->metric);
    size_t head = strlen(what->name) > metric ? strlen(what->name) - metric - 1 : 0;
    char first_two[1024];

    if (bdb_glob_match(pattern, what->name) || bdb_glob_match(pattern, what->benchmark) ||
        bdb_glob_match(pattern, what->model) || bdb_glob_match(pattern, what->metric) ||
        (benchmark && head && bdb_glob_match(pattern, what->name + benchmark + 1)))
        return true;
    return head < sizeof first_two &&
           snprintf(first_two, sizeof first_two, "%.*s", (int)head, what->name) > 0 &&
           bdb_glob_match(pattern, first_two);
}
