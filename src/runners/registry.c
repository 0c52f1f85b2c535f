#include "runners/suite.h"

#include "base/file.h"

#include <glob.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "benchdb-suite-"
#define OUTSIDE_TIME_LIMIT 3600

static const bdb_suite *const built_in[] = {
    &bdb_suite_cpustream,
};

static void add_suite(bdb_suites *suites, bdb_arena *arena, const bdb_suite *suite)
{
    bdb_suite *slot =
        bdb_suite_find(suites, suite->name) ? NULL : BDB_PUSH(arena, suites->items, suites->count);

    if (slot)
        *slot = *suite;
}

static void add_programs(bdb_suites *suites, bdb_arena *arena, bdb_str folder)
{
    glob_t found;

    if (glob(bdb_arena_printf(arena, "%.*s/" PREFIX "?*", (int)folder.len, folder.ptr), 0, NULL,
             &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = bdb_arena_dup(arena, found.gl_pathv[i]);

        if (access(path, X_OK) == 0)
            add_suite(suites, arena,
                      &(bdb_suite){ .name = bdb_path_name(path) + strlen(PREFIX),
                                    .summary = path,
                                    .time_limit = OUTSIDE_TIME_LIMIT,
                                    .program = path });
    }
    globfree(&found);
}

bdb_suites bdb_suites_list(bdb_arena *arena)
{
    const char *path = bdb_env("BENCHDB_SUITE_PATH");
    bdb_suites suites = { 0 };

    for (size_t i = 0; i < BDB_COUNT(built_in); i++)
        add_suite(&suites, arena, built_in[i]);
    for (; path && *(path += strspn(path, ":")); path += strcspn(path, ":"))
        add_programs(&suites, arena, (bdb_str){ path, strcspn(path, ":") });
    return suites;
}

const bdb_suite *bdb_suite_find(const bdb_suites *suites, const char *name)
{
    for (size_t i = 0; i < suites->count; i++)
        if (strcasecmp(suites->items[i].name, name) == 0)
            return &suites->items[i];
    return NULL;
}

const bdb_setting *bdb_suite_setting(const bdb_suite *suite, const char *assignment)
{
    bdb_str name = { assignment, strcspn(assignment, "=") };

    for (const bdb_setting *setting = suite->settings; setting && setting->name; setting++)
        if (assignment[name.len] && bdb_str_equal(name, bdb_str_of(setting->name)))
            return setting;
    return NULL;
}

bool bdb_setting_parse(const bdb_setting *setting, const char *assignment, uint64_t *value,
                       bdb_error *err)
{
    const char *text = assignment + strlen(setting->name) + 1;
    bdb_str digits = { text, strspn(text, "0123456789") };
    const char *suffix = text + digits.len;
    int shift = bdb_is_one_of(suffix, "k K") ? 10
                : bdb_same(suffix, "M")      ? 20
                : bdb_same(suffix, "G")      ? 30
                                             : 0;

    if (bdb_parse_u64(digits, value) && (shift || !*suffix) && *value <= setting->most >> shift &&
        (*value <<= shift) >= setting->least)
        return true;
    return bdb_fail(err, BDB_USAGE, "%s: expected a whole number from %llu to %llu, found '%s'",
                    setting->name, (unsigned long long)setting->least,
                    (unsigned long long)setting->most, text);
}
