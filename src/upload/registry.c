#include "upload/target.h"

static const bdb_target *const targets[] = {
    &bdb_target_s3,
    &bdb_target_uploader,
};

bool bdb_destination_parse(const char *address, bool allow_plain, bdb_arena *arena,
                           bdb_destination *to, bdb_error *err)
{
    const char *expected = "";

    for (size_t i = 0; i < BDB_COUNT(targets); i++) {
        if (bdb_starts_with(address, targets[i]->scheme)) {
            *to = (bdb_destination){ .target = targets[i], .prefix = "", .shown = "" };
            return targets[i]->locate(address, allow_plain, arena, to, err) &&
                   bdb_arena_check(arena, err);
        }
        expected =
            bdb_arena_printf(arena, "%s%s%s", expected, i ? " or " : "", targets[i]->example);
    }
    return bdb_fail(err, BDB_USAGE, "--to: expected an address such as %s", expected);
}
