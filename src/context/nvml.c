/* NVML comes with the driver and its header does not, so each call is looked up by name and typed
 * here. All give 0 for success. */
#include "context/nvml.h"

#include "context/library.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libnvidia-ml.so.1"
#define MOST_NVLINKS 36

enum { CLOCK_SM = 1, CLOCK_MEMORY = 2, TEMPERATURE_GPU = 0 };

static const struct {
    uint64_t bit;
    const char *name;
} throttles[] = {
    { 0x2, "application clocks" }, { 0x4, "power cap" },         { 0x8, "hardware slowdown" },
    { 0x10, "sync boost" },        { 0x20, "software thermal" }, { 0x40, "hardware thermal" },
    { 0x80, "power brake" },
};

static bool find(void *library, const char *name, void *address)
{
    bdb_error ignored;

    return bdb_library_bind(library, name, address, &ignored);
}

static bool ask(const bdb_board *board, const char *name, void *answer)
{
    int (*call)(void *device, void *answer);

    return board->handle && find(board->library, name, &call) && call(board->handle, answer) == 0;
}

static double number(const bdb_board *board, const char *name)
{
    unsigned answer[2] = { 0 }; /* utilisation comes with the memory's after it */

    return ask(board, name, answer) ? (double)answer[0] : NAN;
}

static double number_for(const bdb_board *board, const char *name, unsigned which)
{
    int (*call)(void *device, unsigned which, unsigned *answer);
    unsigned answer = 0;

    return board->handle && find(board->library, name, &call) &&
                   call(board->handle, which, &answer) == 0
               ? (double)answer
               : NAN;
}

static void read_text(const bdb_board *board, const char *name, char *text, unsigned size)
{
    int (*call)(void *device, char *text, unsigned size);

    if (!board->handle || !find(board->library, name, &call) ||
        call(board->handle, text, size) != 0)
        *text = '\0';
}

bool bdb_nvml_is_installed(void)
{
    bdb_error ignored;

    return bdb_library_open(LIBRARY, &ignored) != NULL;
}

bdb_nvml bdb_nvml_open(void)
{
    int (*init)(void), (*count)(unsigned *count), (*driver)(char *text, unsigned size);
    bdb_error ignored;
    bdb_nvml nvml = { .library = bdb_library_open(LIBRARY, &ignored) };

    if (!find(nvml.library, "nvmlInit_v2", &init) ||
        !find(nvml.library, "nvmlDeviceGetCount_v2", &count) ||
        !find(nvml.library, "nvmlSystemGetDriverVersion", &driver) || init() != 0 ||
        count(&nvml.count) != 0 || driver(nvml.driver, sizeof nvml.driver) != 0)
        return (bdb_nvml){ 0 };
    return nvml;
}

static void read_address(bdb_board *board)
{
    struct {
        char short_form[16];
        unsigned domain, bus, device, ids[2];
        char long_form[32];
    } pci = { 0 };

    if (ask(board, "nvmlDeviceGetPciInfo_v3", &pci))
        snprintf(board->pci, sizeof board->pci, "%04x:%02x:%02x.0", pci.domain, pci.bus,
                 pci.device);
}

static bdb_board describe(void *library, void *handle)
{
    bdb_board board = { .library = library, .handle = handle };
    unsigned long long memory[3] = { 0 }; /* total, free, used */

    read_text(&board, "nvmlDeviceGetName", board.name, sizeof board.name);
    read_text(&board, "nvmlDeviceGetUUID", board.uuid, sizeof board.uuid);
    read_text(&board, "nvmlDeviceGetVbiosVersion", board.vbios, sizeof board.vbios);
    read_address(&board);
    board.memory = ask(&board, "nvmlDeviceGetMemoryInfo", memory) ? (double)memory[0] : NAN;
    board.power_limit = number(&board, "nvmlDeviceGetEnforcedPowerLimit") / 1000;
    board.link_generation = number(&board, "nvmlDeviceGetCurrPcieLinkGeneration");
    board.link_width = number(&board, "nvmlDeviceGetCurrPcieLinkWidth");
    board.best_link_generation = number(&board, "nvmlDeviceGetMaxPcieLinkGeneration");
    board.best_link_width = number(&board, "nvmlDeviceGetMaxPcieLinkWidth");
    board.nvlinks = NAN;
    for (unsigned link = 0; link < MOST_NVLINKS; link++) {
        double up = number_for(&board, "nvmlDeviceGetNvLinkState", link);

        board.nvlinks = isnan(up) ? board.nvlinks : fmax(board.nvlinks, 0) + (up == 1);
    }
    return board;
}

bdb_board bdb_board_at(const bdb_nvml *nvml, unsigned index)
{
    int (*call)(unsigned index, void **device);
    void *handle = NULL;
    bool found =
        find(nvml->library, "nvmlDeviceGetHandleByIndex_v2", &call) && call(index, &handle) == 0;

    return describe(nvml->library, found ? handle : NULL);
}

bdb_board bdb_board_find(const bdb_nvml *nvml, const char *pci)
{
    int (*call)(const char *pci, void **device);
    void *handle = NULL;
    bool found =
        find(nvml->library, "nvmlDeviceGetHandleByPciBusId_v2", &call) && call(pci, &handle) == 0;

    return describe(nvml->library, found ? handle : NULL);
}

bdb_sensors bdb_board_sense(const bdb_board *board)
{
    unsigned long long reasons = 0;
    bdb_sensors now = {
        .power = number(board, "nvmlDeviceGetPowerUsage") / 1000,
        .sm_clock = number_for(board, "nvmlDeviceGetClockInfo", CLOCK_SM),
        .memory_clock = number_for(board, "nvmlDeviceGetClockInfo", CLOCK_MEMORY),
        .temperature = number_for(board, "nvmlDeviceGetTemperature", TEMPERATURE_GPU),
        .utilisation = number(board, "nvmlDeviceGetUtilizationRates"),
        .throttle_known = ask(board, "nvmlDeviceGetCurrentClocksEventReasons", &reasons) ||
                          ask(board, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons),
    };

    for (size_t i = 0; i < BDB_COUNT(throttles); i++)
        now.throttle |= reasons & throttles[i].bit;
    return now;
}

const char *bdb_throttle_text(uint64_t throttle, bdb_arena *arena)
{
    bdb_strings names = { 0 };

    for (size_t i = 0; i < BDB_COUNT(throttles); i++)
        if (throttle & throttles[i].bit)
            bdb_strings_add(&names, arena, throttles[i].name);
    return names.count ? bdb_strings_join(&names, ", ", arena) : "none";
}
