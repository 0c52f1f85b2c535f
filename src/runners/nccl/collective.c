#include "runners/nccl/collective.h"

static const struct {
    const char *name;
    bool sends_to_each, receives_from_each, in_place;
} kinds[BDB_COLLECTIVES] = {
    [BDB_ALL_REDUCE] = { "all_reduce", false, false, true },
    [BDB_ALL_GATHER] = { "all_gather", false, true, true },
    [BDB_REDUCE_SCATTER] = { "reduce_scatter", true, false, true },
    [BDB_ALLTOALL] = { "alltoall", true, true, false },
    [BDB_BROADCAST] = { "broadcast", false, false, true },
    [BDB_REDUCE] = { "reduce", false, false, true },
    [BDB_SENDRECV] = { "sendrecv", false, false, false },
};

const char *bdb_collective_name(bdb_collective collective)
{
    return kinds[collective].name;
}

bool bdb_collective_works_in_place(bdb_collective collective)
{
    return kinds[collective].in_place;
}

static bool is_shared_out(bdb_collective collective)
{
    return kinds[collective].sends_to_each || kinds[collective].receives_from_each;
}

double bdb_bus_factor(bdb_collective collective, size_t ranks)
{
    double others = (double)(ranks - 1) / (double)ranks;

    return collective == BDB_ALL_REDUCE ? 2 * others : is_shared_out(collective) ? others : 1;
}

bdb_exchange bdb_exchange_of(bdb_collective collective, size_t ranks, size_t bytes)
{
    size_t shares = is_shared_out(collective) ? ranks : 1, count = bytes / sizeof(float) / shares;

    return (bdb_exchange){ .collective = collective,
                           .ranks = ranks,
                           .count = count,
                           .sent = kinds[collective].sends_to_each ? count * ranks : count,
                           .received = kinds[collective].receives_from_each ? count * ranks : count,
                           .total = count * shares };
}

size_t bdb_exchange_send_offset(const bdb_exchange *exchange, size_t rank)
{
    return exchange->sent < exchange->total ? rank * exchange->count : 0;
}

size_t bdb_exchange_receive_offset(const bdb_exchange *exchange, size_t rank)
{
    return exchange->received < exchange->total ? rank * exchange->count : 0;
}

bdb_block bdb_exchange_input(const bdb_exchange *exchange, size_t rank)
{
    return (bdb_block){ .count = exchange->sent, .factor = rank + 1 };
}

bdb_block bdb_exchange_output(const bdb_exchange *exchange, size_t rank, size_t number)
{
    bdb_collective collective = exchange->collective;
    size_t ranks = exchange->ranks;
    bdb_block block = { .start = number * exchange->count,
                        .count = exchange->count,
                        .factor = ranks * (ranks + 1) / 2,
                        .phase = kinds[collective].sends_to_each ? rank * exchange->count : 0 };

    if (block.start >= exchange->received || (collective == BDB_REDUCE && rank != 0))
        block.count = 0;
    else if (kinds[collective].receives_from_each)
        block.factor = number + 1;
    else if (collective == BDB_BROADCAST)
        block.factor = 1;
    else if (collective == BDB_SENDRECV)
        block.factor = rank ? rank : ranks;
    return block;
}
