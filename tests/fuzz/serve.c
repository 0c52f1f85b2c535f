/* A libFuzzer target for the server's request handling. */
#include "requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static request_rig rig;

static void clean_up(void)
{
    rig_close(&rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!rig.service) {
        rig_open(&rig);
        atexit(clean_up);
    }

    request_result result = exercise_request(&rig, (bdb_str){ (const char *)data, size });
    if (result.broken) {
        fprintf(stderr, "%s\n", result.broken);
        abort();
    }
    return 0;
}
