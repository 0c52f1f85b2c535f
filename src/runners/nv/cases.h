/* runners/nv/cases.h: the transfers, under nvbandwidth's names. */
#ifndef BDB_RUNNERS_NV_CASES_H
#define BDB_RUNNERS_NV_CASES_H

/* The name; where the data comes from and goes to, seen from the GPU that issues the copy; whether
 * a kernel copies; and whether another stream copies the other way meanwhile. */
#define BDB_NV_CASES(CASE)                                                      \
    CASE(host_to_device_memcpy_ce, HOST, OWN, false, false)                     \
    CASE(host_to_device_memcpy_sm, HOST, OWN, true, false)                      \
    CASE(device_to_host_memcpy_ce, OWN, HOST, false, false)                     \
    CASE(device_to_host_memcpy_sm, OWN, HOST, true, false)                      \
    CASE(host_to_device_bidirectional_memcpy_ce, HOST, OWN, false, true)        \
    CASE(device_to_host_bidirectional_memcpy_ce, OWN, HOST, false, true)        \
    CASE(device_local_copy, OWN, OWN, false, false)                             \
    CASE(device_to_device_memcpy_read_ce, PEER, OWN, false, false)              \
    CASE(device_to_device_memcpy_read_sm, PEER, OWN, true, false)               \
    CASE(device_to_device_memcpy_write_ce, OWN, PEER, false, false)             \
    CASE(device_to_device_memcpy_write_sm, OWN, PEER, true, false)              \
    CASE(device_to_device_bidirectional_memcpy_read_ce, PEER, OWN, false, true) \
    CASE(device_to_device_bidirectional_memcpy_read_sm, PEER, OWN, true, true)

#endif
