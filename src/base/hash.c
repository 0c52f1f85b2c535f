#include "base/hash.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* Odd constants with evenly mixed bits: SplitMix64's. */
#define K1 0x9E3779B97F4A7C15U
#define K2 0xBF58476D1CE4E5B9U
#define K3 0x94D049BB133111EBU

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored hashes are little-endian");

static uint64_t fold(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t bdb_hash(bdb_str bytes, uint64_t seed)
{
    uint64_t state = fold(seed ^ K1, K2) ^ bytes.len, words[2];
    size_t at = 0;

    for (; bytes.len - at >= sizeof words; at += sizeof words) {
        memcpy(words, bytes.ptr + at, sizeof words);
        state = fold(words[0] ^ K2, words[1] ^ state);
    }
    words[0] = words[1] = 0;
    if (at < bytes.len)
        memcpy(words, bytes.ptr + at, bytes.len - at);
    return fold(fold(words[0] ^ K2, words[1] ^ state) ^ K3, K1);
}

uint64_t bdb_unique(void)
{
    struct timespec now = { 0 };
    uint64_t value;

    if (getentropy(&value, sizeof value) == 0)
        return value;
    clock_gettime(CLOCK_REALTIME, &now);
    return bdb_hash((bdb_str){ (const char *)&now, sizeof now }, (uint64_t)getpid());
}
