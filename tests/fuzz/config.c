/* A libFuzzer target for benchdb.json: reading it, and applying its rules to a record. */
#include "compare/config.h"

#include <stdlib.h>

#define CASE                                                                            \
    "{\"benchmark\":{\"name\":\"ops\",\"extra_info\":{\"rows\":4,\"driver\":\"1.2\"}}," \
    "\"model\":{\"name\":\"softmax\"},\"metric\":{\"name\":\"latency\"}}"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void apply(bdb_config *config, bdb_arena *arena)
{
    bdb_identifier identifier = { .rules = &config->identity, .arena = arena };
    bdb_strings lines = { 0 };
    bdb_hardware hardware;
    bdb_case what;
    bdb_error err;

    if (!bdb_case_read(&identifier, BDB_STR(CASE), &what, &err) ||
        !bdb_hardware_read(&identifier, "[{\"name\":\"cpu\"}]", &hardware, &err))
        abort();

    bdb_series series = { .name = what.name, .repo = "", .what = &what, .hardware = &hardware };
    bdb_series *list[] = { &series };
    bdb_config_direct(config, list, 1);
    bdb_config_list_idle(config, list, 1, arena, &lines);
    bdb_config_hold_to(config, &(bdb_config){ 0 }, arena, &lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bdb_arena arena = { 0 };
    bdb_config config = { 0 };
    bdb_error err = { 0 };

    if (bdb_config_parse((bdb_str){ (const char *)data, size }, "in", &arena, &config, &err))
        apply(&config, &arena);
    else if (!bdb_starts_with(err.message, "in:"))
        abort(); /* a refusal names the file */
    bdb_arena_release(&arena);
    return 0;
}
