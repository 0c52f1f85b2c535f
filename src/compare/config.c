#include "compare/config.h"

#include "compare/fields.h"

#include <math.h>

static void add_pattern(bdb_patterns *patterns, bdb_arena *arena, const char *text,
                        const char *unit)
{
    bdb_pattern *pattern = BDB_PUSH(arena, patterns->items, patterns->count);

    if (pattern)
        *pattern = (bdb_pattern){ .pattern = text, .unit = unit };
}

static void read_patterns(const bdb_object *top, const char *key, bdb_patterns *patterns)
{
    const cJSON *array = bdb_field_array(top, key), *item;
    bdb_arena *arena = top->file->arena;

    cJSON_ArrayForEach(item, array) {
        if (bdb_is_empty(cJSON_GetStringValue(item)))
            bdb_object_reject(top, key, "an array of keys in quotes");
        add_pattern(patterns, arena, bdb_json_text(item, arena), NULL);
    }
}

static void read_rename(const bdb_object *object, bdb_identity_rules *identity)
{
    bdb_rename *rename = BDB_PUSH(object->file->arena, identity->renames, identity->rename_count);

    if (!rename)
        return;
    rename->key = bdb_field_text(object, "key", false);
    rename->from = bdb_field_text(object, "from", true);
    rename->to = bdb_field_text(object, "to", true);
}

static void read_rule(const bdb_object *object, bdb_config *config)
{
    bdb_arena *arena = object->file->arena;
    bdb_rule *rule = BDB_PUSH(arena, config->rules, config->rule_count);
    const char *better = bdb_field_text(object, "better", false);
    const char *unit = bdb_field_text(object, "unit", false);

    if (!rule)
        return;
    rule->match = bdb_field_text(object, "match", true);
    rule->sets_better = better != NULL;
    if (better && !bdb_better_parse(better, &rule->better))
        bdb_object_reject(object, "better", "\"lower\", \"higher\" or \"none\"");
    rule->min_effect = bdb_field_fraction(object, "min_effect");
    rule->min = bdb_field_amount(object, "min");
    rule->max = bdb_field_amount(object, "max");
    rule->mute = bdb_field_switch(object, "mute");
    rule->use_target = bdb_field_switch(object, "use_target");
    rule->required = bdb_field_switch(object, "required") == BDB_YES;
    if (unit)
        add_pattern(&config->identity.units, arena, rule->match, unit);
}

static void read_config(bdb_fields *file, const cJSON *root, bdb_config *config)
{
    bdb_object top = bdb_object_of(file, root, "", "baseline rules ignore keep renames $schema");
    const cJSON *renames = bdb_field_array(&top, "renames"),
                *rules = bdb_field_array(&top, "rules");
    const cJSON *item;

    config->baseline = bdb_field_text(&top, "baseline", false);
    read_patterns(&top, "ignore", &config->identity.ignore);
    read_patterns(&top, "keep", &config->identity.keep);
    cJSON_ArrayForEach(item, renames) {
        const char *where =
            bdb_arena_printf(file->arena, "renames[%zu]", config->identity.rename_count);
        bdb_object object = bdb_object_of(file, item, where, "from to key note");

        read_rename(&object, &config->identity);
    }
    cJSON_ArrayForEach(item, rules) {
        const char *where = bdb_arena_printf(file->arena, "rules[%zu]", config->rule_count);
        bdb_object object =
            bdb_object_of(file, item, where,
                          "match better unit min_effect min max use_target mute required note");

        read_rule(&object, config);
    }
}

bool bdb_config_parse(bdb_str text, const char *path, bdb_arena *arena, bdb_config *config,
                      bdb_error *err)
{
    bdb_fields file = { .path = path, .text = text, .arena = arena, .err = err };
    cJSON *root = bdb_json_parse(text, path, err);

    *config = (bdb_config){ .path = path };
    if (!root)
        return false;
    read_config(&file, root, config);
    cJSON_Delete(root);
    return bdb_arena_check(arena, err) && !file.failed;
}

bdb_rule bdb_config_rule_for(const bdb_config *config, const bdb_series *series)
{
    bdb_rule all = {
        .better = series->what->better, .min_effect = NAN, .min.value = NAN, .max.value = NAN
    };

    for (size_t i = 0; i < config->rule_count; i++) {
        const bdb_rule *rule = &config->rules[i];

        if (!bdb_series_matches(series, rule->match))
            continue;
        all.better = rule->sets_better ? rule->better : all.better;
        all.min_effect = isnan(rule->min_effect) ? all.min_effect : rule->min_effect;
        all.min = isnan(rule->min.value) ? all.min : rule->min;
        all.max = isnan(rule->max.value) ? all.max : rule->max;
        all.mute = rule->mute ? rule->mute : all.mute;
        all.use_target = rule->use_target ? rule->use_target : all.use_target;
        all.sets_better |= rule->sets_better;
        all.required |= rule->required;
    }
    return all;
}

void bdb_config_direct(const bdb_config *config, bdb_series **list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        list[i]->better = config->rule_count ? bdb_config_rule_for(config, list[i]).better
                                             : list[i]->what->better;
}

static void list_idle_patterns(const bdb_config *config, const char *key,
                               const bdb_patterns *patterns, bdb_arena *arena, bdb_strings *lines)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->items[i].used)
            bdb_strings_add(lines, arena,
                            bdb_arena_printf(arena, "%s: %s[%zu]: no record has a key \"%s\"",
                                             config->path, key, i, patterns->items[i].pattern));
}

void bdb_config_list_idle(const bdb_config *config, bdb_series *const *list, size_t count,
                          bdb_arena *arena, bdb_strings *lines)
{
    const bdb_identity_rules *identity = &config->identity;

    for (size_t i = 0; i < config->rule_count; i++) {
        size_t at = 0;

        while (at < count && !bdb_series_matches(list[at], config->rules[i].match))
            at++;
        if (at == count)
            bdb_strings_add(lines, arena,
                            bdb_arena_printf(arena, "%s: rules[%zu]: \"%s\" matches no series",
                                             config->path, i, config->rules[i].match));
    }
    list_idle_patterns(config, "ignore", &identity->ignore, arena, lines);
    list_idle_patterns(config, "keep", &identity->keep, arena, lines);
    for (size_t i = 0; i < identity->rename_count; i++)
        if (!identity->renames[i].used)
            bdb_strings_add(lines, arena,
                            bdb_arena_printf(arena, "%s: renames[%zu]: no record has \"%s\"",
                                             config->path, i, identity->renames[i].from));
}
