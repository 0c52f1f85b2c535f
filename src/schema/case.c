/* Reading a case. Its benchmark, inputs, metric and model are each parsed once for each text. */
#include "schema/identity.h"
#include "schema/scan.h"
#include "schema/words.h"

#include <math.h>
#include <stdio.h>

/* In the order of their keys, so that their sorted facts only need joining. */
enum { BENCHMARK, INPUTS, METRIC, MODEL, PARTS };
static const char *const part_keys[PARTS] = { "benchmark", "inputs", "metric", "model" };

typedef struct {
    bdb_facts facts;
    const char *written, *name; /* before and after renames */

    /* Of a metric. */
    const char *text, *failure;
    const bdb_measure *measure;
    bool states_better;
    bdb_better better;
    double target;
} part;

/* A key of metric.extra_info, or else of `metric` itself. */
static const cJSON *metric_field(const cJSON *metric, const char *key)
{
    const cJSON *inner = bdb_json_get(bdb_json_get(metric, "extra_info"), key);

    return inner ? inner : bdb_json_get(metric, key);
}

static const char *metric_text(const cJSON *metric, const char *key, bdb_arena *arena)
{
    const char *text = bdb_json_text(metric_field(metric, key), arena);

    return *text ? text : NULL;
}

static bool read_better(const cJSON *metric, bdb_better *better)
{
    const cJSON *lower = metric_field(metric, "lower_is_better");
    const cJSON *flag = lower ? lower : metric_field(metric, "higher_is_better");
    const char *text = cJSON_GetStringValue(flag);
    bool yes = cJSON_IsTrue(flag) || bdb_json_double(flag) == 1 ||
               (text && bdb_is_one_of(text, "true True yes"));

    *better = yes == (flag == lower) ? BDB_BETTER_LOWER : BDB_BETTER_HIGHER;
    return bdb_better_parse(cJSON_GetStringValue(metric_field(metric, "better")), better) || flag;
}

static bool tells_of_failure(const char *text)
{
    bdb_words words;

    bdb_words_split(text ? text : "", &words);
    return bdb_words_have(&words, "fail failed failure error crash crashed timeout oom");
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

static void read_metric(bdb_identifier *identifier, const cJSON *metric, part *out)
{
    bdb_arena *arena = identifier->arena;
    const cJSON *text = bdb_json_get(metric, "extra_info.benchmark_values");
    const char *status = metric_text(metric, "status", arena),
               *error = metric_text(metric, "error", arena);
    const char *unit = metric_text(metric, metric_field(metric, "unit") ? "unit" : "units", arena);

    out->measure = measure_of(identifier, out->written, unit);
    out->states_better = read_better(metric, &out->better);
    out->target = bdb_json_double(bdb_json_get(metric, "target_value"));
    out->target = isfinite(out->target) ? out->target : 0;
    if (text)
        out->text = bdb_fact_value(cJSON_GetArraySize(text) == 1 ? text->child : text, arena);
    if (tells_of_failure(status))
        out->failure = error ? error : status;
    else if (tells_of_failure(out->text))
        out->failure = out->text;
}

static void read_part(bdb_identifier *identifier, size_t kind, cJSON *json, part *out)
{
    bdb_arena *arena = identifier->arena;
    const char *name_key = bdb_arena_printf(arena, "%s.name", part_keys[kind]);

    /* A name is always plain text, even "false" or "[1]". An input may be called "name". */
    out->written = kind == INPUTS ? "" : bdb_json_text(bdb_json_get(json, "name"), arena);
    out->name = bdb_renamed(identifier->rules, name_key, out->written);
    while (*out->written && cJSON_GetObjectItemCaseSensitive(json, "name"))
        cJSON_DeleteItemFromObjectCaseSensitive(json, "name");
    if (*out->written)
        bdb_facts_add(&out->facts, arena, name_key, out->written);
    bdb_facts_flatten(&out->facts, arena, part_keys[kind], json);
    if (kind == METRIC)
        read_metric(identifier, json, out);
    bdb_keep_lasting(identifier->rules, &out->facts);
}

static const part *find_part(bdb_identifier *identifier, size_t kind, bdb_str text, bdb_error *err)
{
    bdb_arena *arena = identifier->arena;
    bdb_entry *entry = bdb_map_put(&identifier->parts[kind], arena, text);

    if (entry && entry->pointer)
        return entry->pointer;

    part *found = BDB_NEW(arena, part, 1);
    cJSON *json = bdb_json_parse_again(text.len ? text : BDB_STR("null"), err);
    if (found && json)
        read_part(identifier, kind, json, found);
    cJSON_Delete(json);
    return json && bdb_arena_check(arena, err) && entry ? entry->pointer = found : NULL;
}

static bool read_shapes(bdb_str text, bdb_arena *arena, bdb_strings *shapes, bdb_error *err)
{
    if (!text.len || *text.ptr != '[')
        return true;

    cJSON *list = bdb_json_parse_again(text, err);
    const cJSON *shape;
    cJSON_ArrayForEach(shape, list)
        bdb_strings_add(shapes, arena, bdb_fact_value(shape, arena));
    cJSON_Delete(list);
    return list != NULL;
}

/* The metric's name counts without its unit, and the unit without its scale. */
static void join_facts(const part *const *parts, const char *stem, const char *base, bdb_case *out)
{
    bdb_facts *facts = &out->facts;

    for (size_t kind = 0; kind < PARTS; kind++) {
        const bdb_facts *own = &parts[kind]->facts;
        size_t start = facts->count;

        for (size_t i = 0; i < own->count; i++) {
            bdb_fact fact = own->items[i];

            fact.value = kind == METRIC && bdb_same(fact.key, "metric.name") ? stem : fact.value;
            facts->items[facts->count++] = fact;
        }
        if (kind == METRIC && *base) {
            facts->items[facts->count++] = (bdb_fact){ "metric.unit", base };
            bdb_facts_sort(&(bdb_facts){ facts->items + start, facts->count - start });
        }
    }
    out->hash = bdb_facts_hash(facts);
}

/* Where a record says that neither way is better, its zero is no failure either. */
static const bdb_measure *without_direction(bdb_identifier *identifier, const bdb_measure *measure)
{
    bdb_entry *entry = bdb_map_put(&identifier->undirected, identifier->arena, BDB_KEY(measure));
    bdb_measure *copy =
        entry && !entry->pointer ? BDB_NEW(identifier->arena, bdb_measure, 1) : NULL;

    if (copy) {
        *copy = *measure;
        copy->better = BDB_BETTER_UNKNOWN;
        entry->pointer = copy;
    }
    return entry && entry->pointer ? entry->pointer : measure;
}

static bool join_parts(bdb_identifier *identifier, const part *const *parts, bdb_case *out)
{
    const bdb_patterns *units = &identifier->rules->units;
    const part *metric = parts[METRIC];
    const bdb_measure *measure = metric->measure;
    size_t facts = 1;

    out->benchmark = parts[BENCHMARK]->name;
    out->model = parts[MODEL]->name;
    out->metric = metric->name;
    out->name = bdb_arena_printf(identifier->arena, "%s%s%s%s%s", out->benchmark,
                                 *out->benchmark ? "/" : "", out->model, *out->model ? "/" : "",
                                 out->metric);
    for (size_t i = units->count; measure && !measure->unit.name[0] && i--;)
        if (bdb_case_matches(out, units->items[i].pattern))
            measure = measure_of(identifier, metric->written, units->items[i].unit);
    for (size_t kind = 0; kind < PARTS; kind++)
        facts += parts[kind]->facts.count;
    out->facts.items = BDB_NEW(identifier->arena, bdb_fact, facts);

    /* A renamed metric keeps the unit that it was written in, under the new name's stem. */
    const bdb_measure *named = !measure || metric->name == metric->written
                                   ? measure
                                   : measure_of(identifier, metric->name, measure->unit.name);
    if (!named || !out->facts.items)
        return false;
    out->measure = metric->states_better && metric->better == BDB_BETTER_UNKNOWN
                       ? without_direction(identifier, measure)
                       : measure;
    out->better = metric->states_better ? metric->better : measure->better;
    out->states_better = metric->states_better;
    out->is_timed = bdb_same(bdb_facts_get(&parts[MODEL]->facts, "model.type"), BDB_TIMED_TYPE);
    out->target = metric->target;
    out->text = metric->text;
    out->failure = metric->failure;
    join_facts(parts, named->stem,
               bdb_key_matches(&identifier->rules->ignore, "metric.unit") ? "" : measure->unit.base,
               out);
    return !identifier->arena->failed;
}

bool bdb_case_read(bdb_identifier *identifier, bdb_str text, bdb_case *out, bdb_error *err)
{
    bdb_str texts[PARTS] = { 0 }, shapes = { 0 }, key, value;
    bdb_scan scan = bdb_scan_of(text);
    const part *parts[PARTS];

    *out = (bdb_case){ 0 };
    for (bool first = true;
         bdb_scan_member(&scan, &first, &key) && bdb_scan_value(&scan, 1, &value);) {
        for (size_t kind = 0; kind < PARTS; kind++)
            texts[kind] = bdb_str_equal(key, bdb_str_of(part_keys[kind])) ? value : texts[kind];
        shapes = bdb_str_equal(key, BDB_STR("shape")) ? value : shapes;
    }
    if (scan.problem)
        return bdb_fail(err, BDB_STORAGE, "a stored record is damaged; run 'benchdb db check'");
    for (size_t kind = 0; kind < PARTS; kind++)
        if (!(parts[kind] = find_part(identifier, kind, texts[kind], err)))
            return false;
    return read_shapes(shapes, identifier->arena, &out->shapes, err) &&
           (join_parts(identifier, parts, out) || bdb_no_memory(err));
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
