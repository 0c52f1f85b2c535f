/* NVML comes with the driver, so it is loaded at run time and declared here. Its calls give 0 for
 * success. */
#include "context/machine.h"

#include <dlfcn.h>

typedef struct {
    unsigned long long total, free, used;
} nvml_memory;

typedef struct {
    int (*init)(void);
    int (*shutdown)(void);
    int (*driver_version)(char *text, unsigned size);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*name)(void *device, char *text, unsigned size);
    int (*memory)(void *device, nvml_memory *memory);
} nvml;

static bool find(void *library, const char *name, void *function_address)
{
    void *symbol = dlsym(library, name);

    memcpy(function_address, &symbol, sizeof symbol);
    return symbol != NULL;
}

bdb_gpus bdb_nvidia_gpus(bdb_arena *arena)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL), *first = NULL;
    nvml_memory memory = { 0 };
    bdb_gpus gpus = { 0 };
    char text[128] = "";
    nvml api;

    if (!library)
        return gpus;
    if (find(library, "nvmlInit_v2", &api.init) && find(library, "nvmlShutdown", &api.shutdown) &&
        find(library, "nvmlSystemGetDriverVersion", &api.driver_version) &&
        find(library, "nvmlDeviceGetCount_v2", &api.count) &&
        find(library, "nvmlDeviceGetHandleByIndex_v2", &api.device) &&
        find(library, "nvmlDeviceGetName", &api.name) &&
        find(library, "nvmlDeviceGetMemoryInfo", &api.memory) && api.init() == 0) {
        if (api.count(&gpus.count) == 0 && api.device(0, &first) == 0 &&
            api.name(first, text, sizeof text) == 0) {
            gpus.name = bdb_arena_dup(arena, text);
            gpus.memory = api.memory(first, &memory) == 0 ? memory.total : 0;
            if (api.driver_version(text, sizeof text) == 0)
                gpus.driver = bdb_arena_dup(arena, text);
        }
        api.shutdown();
    }
    dlclose(library);
    return gpus;
}
