/* A libFuzzer target for one format, which mk/fuzz.mk names. "detect" goes by the content. */
#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef FORMAT
#define FORMAT "detect"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_result result =
        exercise(bdb_same(FORMAT, "detect") ? NULL : FORMAT, (bdb_str){ (const char *)data, size });

    if (result.broken) {
        fprintf(stderr, "%s\n", result.broken);
        abort();
    }
    return 0;
}
