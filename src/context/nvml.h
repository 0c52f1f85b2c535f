/* context/nvml.h: what NVIDIA's management library says of a board. It only ever reads.
 * A figure that the board does not give is NaN, and a text "". */
#ifndef BDB_CONTEXT_NVML_H
#define BDB_CONTEXT_NVML_H
#include "base/arena.h"

typedef struct {
    void *library; /* NULL if there is no driver; it then has no boards */
    unsigned count;
    char driver[96];
} bdb_nvml;

bool bdb_nvml_is_installed(void); /* without waking the driver */
bdb_nvml bdb_nvml_open(void);

typedef struct {
    void *library, *handle; /* no handle if it was not found */
    char name[96], uuid[96], pci[32], vbios[32];
    double memory;                                /* bytes */
    double power_limit;                           /* W */
    double link_generation, link_width;           /* of PCIe, now */
    double best_link_generation, best_link_width; /* and at most */
    double nvlinks;                               /* that are up */
} bdb_board;

bdb_board bdb_board_at(const bdb_nvml *nvml, unsigned index);

/* CUDA may number the boards in another order, so match them by address: "0000:3b:00.0". */
bdb_board bdb_board_find(const bdb_nvml *nvml, const char *pci);

typedef struct {
    double power;                  /* W */
    double sm_clock, memory_clock; /* MHz */
    double temperature;            /* Celsius */
    double utilisation;            /* percent */
    uint64_t throttle;             /* NVML's bits, less those that slow no work */
    bool throttle_known;
} bdb_sensors;

bdb_sensors bdb_board_sense(const bdb_board *board);

/* "power cap, software thermal", or "none". */
const char *bdb_throttle_text(uint64_t throttle, bdb_arena *arena);

#endif
