/* How every libFuzzer target changes its inputs. */
#include "base/hash.h"
#include "base/map.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static size_t draw(uint64_t *state, size_t below)
{
    *state = bdb_hash(BDB_KEY(*state), 0);
    return (size_t)(*state % below);
}

/* A line, or a word, cell or JSON value. */
static bdb_str draw_piece(uint64_t *state, const char *text, size_t size, const char *bounds)
{
    size_t from = draw(state, size), to = from;

    while (from && !strchr(bounds, text[from - 1]))
        from--;
    while (to < size && !strchr(bounds, text[to]))
        to++;
    return (bdb_str){ text + from, to - from };
}

/* Changing bytes mostly breaks JSON before a reader sees it, so half the time a whole piece is
 * replaced by another, or by a value at some edge. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const edges[] = {
        "",
        "0",
        "-1",
        "1e999",
        "NaN",
        "null",
        "true",
        "[]",
        "{}",
        "[[]]",
        "[{}]",
        "[1]",
        "{\"\":0}",
        "\"\"",
        "\"x\"",
        "\"1,5\"",
        "18446744073709551616",
        "1e-320",
        ".",
        "(",
        "-",
        "\n",
    };
    static const char *const bounds[] = { "\n", " \t\n,;:", " \t\n,;:\"[]{}?&=" };
    uint64_t state = seed;
    const char *text = (const char *)data, *kind = bounds[draw(&state, BDB_COUNT(bounds))];

    if (!size || draw(&state, 2))
        return LLVMFuzzerMutate(data, size, room);

    bdb_str old = draw_piece(&state, text, size, kind);
    const char *edge = edges[draw(&state, BDB_COUNT(edges))];
    bdb_str new =
        draw(&state, 2) ? draw_piece(&state, text, size, kind) : (bdb_str){ edge, strlen(edge) };
    size_t start = (size_t)(old.ptr - text), rest = size - start - old.len;
    char copy[512];

    if (new.len > sizeof copy || start + new.len + rest > room)
        return size;
    memcpy(copy, new.ptr, new.len);
    memmove(data + start + new.len, data + start + old.len, rest);
    memcpy(data + start, copy, new.len);
    return start + new.len + rest;
}
