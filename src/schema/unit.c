#include "schema/unit.h"

#include "base/error.h"
#include "base/str.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    const char *name, *spellings, *base;
    double scale;
    bdb_quantity quantity;
} known_unit;

#define TIME BDB_QUANTITY_TIME
#define RATE BDB_QUANTITY_RATE
#define SIZE BDB_QUANTITY_SIZE
#define COUNT BDB_QUANTITY_COUNT
#define OTHER BDB_QUANTITY_OTHER

/* Within one base, smallest first. Spellings are in lower case, but where a capital tells bits from
 * bytes. */
static const known_unit known[] = {
    { "ps", "ps picosecond picoseconds", "s", 1e-12, TIME },
    { "ns", "ns nsec nsecs nanos nanosecond nanoseconds", "s", 1e-9, TIME },
    { "us", "us \xC2\xB5s \xCE\xBCs usec usecs micros microsecond microseconds", "s", 1e-6, TIME },
    { "ms", "ms msec msecs millis millisecond milliseconds", "s", 1e-3, TIME },
    { "s", "s sec secs second seconds", "s", 1, TIME },
    { "min", "min mins minute minutes", "s", 60, TIME },
    { "h", "h hr hrs hour hours", "s", 3600, TIME },
    { "day", "day days", "s", 86400, TIME },
    { "bit", "bit bits", "bit", 1, SIZE },
    { "kbit", "Kb kbit kbits", "bit", 1e3, SIZE },
    { "Mbit", "Mb mbit mbits", "bit", 1e6, SIZE },
    { "Gbit", "Gb gbit gbits", "bit", 1e9, SIZE },
    { "B", "b byte bytes", "B", 1, SIZE },
    { "kB", "kb kbyte kbytes kilobytes", "B", 1e3, SIZE },
    { "MB", "mb mbyte mbytes megabytes", "B", 1e6, SIZE },
    { "GB", "gb gbyte gbytes gigabytes", "B", 1e9, SIZE },
    { "TB", "tb tbyte tbytes terabytes", "B", 1e12, SIZE },
    { "KiB", "kib kibytes kibibytes", "B", 0x1p10, SIZE },
    { "MiB", "mib mibytes mebibytes", "B", 0x1p20, SIZE },
    { "GiB", "gib gibytes gibibytes", "B", 0x1p30, SIZE },
    { "TiB", "tib", "B", 0x1p40, SIZE },
    { "kB/s", "kBps KBps", "B/s", 1e3, RATE },
    { "MB/s", "MBps", "B/s", 1e6, RATE },
    { "GB/s", "GBps", "B/s", 1e9, RATE },
    /* "gbps" is written for bytes and for bits, so these convert only among themselves. */
    { "kbps", "kbps", "bps", 1e3, RATE },
    { "Mbps", "mbps", "bps", 1e6, RATE },
    { "Gbps", "gbps", "bps", 1e9, RATE },
    { "FLOP/s", "flop/s flops/s", "FLOP/s", 1, RATE },
    { "MFLOP/s", "mflops mflop/s mflops/s", "FLOP/s", 1e6, RATE },
    { "GFLOP/s", "gflops gflop/s gflops/s", "FLOP/s", 1e9, RATE },
    { "TFLOP/s", "tflops tflop/s tflops/s", "FLOP/s", 1e12, RATE },
    { "PFLOP/s", "pflops pflop/s pflops/s", "FLOP/s", 1e15, RATE },
    { "IOPS", "iops", "IOPS", 1, RATE },
    { "kIOPS", "kiops", "IOPS", 1e3, RATE },
    { "fps", "fps", "frames/s", 1, RATE },
    { "qps", "qps", "queries/s", 1, RATE },
    { "rps", "rps", "requests/s", 1, RATE },
    { "tps", "tps", "tps", 1, RATE },
    { "Hz", "hz", "Hz", 1, OTHER },
    { "kHz", "khz", "Hz", 1e3, OTHER },
    { "MHz", "mhz", "Hz", 1e6, OTHER },
    { "GHz", "ghz", "Hz", 1e9, OTHER },
    { "mJ", "mj", "J", 1e-3, OTHER },
    { "J", "j joule joules", "J", 1, OTHER },
    { "kJ", "kj", "J", 1e3, OTHER },
    { "mW", "mw", "W", 1e-3, OTHER },
    { "W", "w watt watts", "W", 1, OTHER },
    { "kW", "kw", "W", 1e3, OTHER },
    { "dB", "db", "dB", 1, OTHER },
    { "%", "% percent pct", "%", 1, OTHER },
    { "x", "x \xC3\x97", "x", 1, BDB_QUANTITY_FACTOR },
    { "count", "count", "count", 1, COUNT },
    { "ops", "op ops operation operations", "ops", 1, COUNT },
    { "kops", "kops", "ops", 1e3, COUNT },
    { "Mops", "mops", "ops", 1e6, COUNT },
    { "iterations", "it iter iters iteration iterations", "iterations", 1, COUNT },
    { "tokens", "tok toks token tokens", "tokens", 1, COUNT },
    { "requests", "req reqs request requests", "requests", 1, COUNT },
    { "images", "img imgs image images", "images", 1, COUNT },
    { "samples", "sample samples", "samples", 1, COUNT },
    { "items", "item items", "items", 1, COUNT },
    { "elem", "elem elems element elements", "elem", 1, COUNT },
    { "Kelem", "kelem", "elem", 1e3, COUNT },
    { "Melem", "melem", "elem", 1e6, COUNT },
    { "Gelem", "gelem", "elem", 1e9, COUNT },
    { "frames", "frame frames", "frames", 1, COUNT },
    { "queries", "query queries", "queries", 1, COUNT },
    { "allocs", "alloc allocs allocations", "allocs", 1, COUNT },
    { "instructions", "instruction instructions insns", "instructions", 1, COUNT },
    { "cycles", "cycle cycles", "cycles", 1, COUNT },
};

static const known_unit *find_spelling(const char *text)
{
    for (size_t i = 0; i < BDB_COUNT(known); i++)
        if (bdb_is_one_of(text, known[i].spellings))
            return &known[i];
    return NULL;
}

/* Copies `text` without the spaces around it, and looks it up. */
static const known_unit *find(bdb_str text, char *copy, size_t size)
{
    char lower[64] = "";
    bool has_capital = false;

    for (; text.len && *text.ptr == ' '; text.len--)
        text.ptr++;
    while (text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    snprintf(copy, size, "%.*s", (int)text.len, text.ptr);
    for (size_t i = 0; copy[i] && i + 1 < sizeof lower; i++) {
        lower[i] = (char)tolower((unsigned char)copy[i]);
        has_capital |= lower[i] != copy[i];
    }

    const known_unit *exact = find_spelling(copy);
    return exact || !has_capital ? exact : find_spelling(lower);
}

static void set(bdb_unit *unit, const known_unit *from)
{
    snprintf(unit->name, sizeof unit->name, "%s", from->name);
    snprintf(unit->base, sizeof unit->base, "%s", from->base);
    unit->scale = from->scale;
    unit->quantity = from->quantity;
}

static bool parse_quotient(const char *text, const char *slash, size_t width, bdb_unit *unit)
{
    char top_text[32], bottom_text[32];
    const known_unit *top = find((bdb_str){ text, (size_t)(slash - text) }, top_text, 32);
    const known_unit *bottom = find(bdb_str_of(slash + width), bottom_text, 32);
    bool per_time = bottom && bottom->quantity == TIME;
    bool converts = bottom && bottom->quantity != COUNT;

    snprintf(unit->name, sizeof unit->name, "%s/%s", top ? top->name : top_text,
             converts ? bottom->name : bottom_text);
    snprintf(unit->base, sizeof unit->base, "%s/%s", top ? top->base : top_text,
             bottom ? bottom->base : bottom_text);
    unit->scale = (top ? top->scale : 1) / (bottom ? bottom->scale : 1);
    if (per_time)
        unit->quantity = top && top->quantity == TIME ? OTHER : RATE;
    else
        unit->quantity = top && !(converts && top->quantity != TIME) ? top->quantity : OTHER;
    return per_time || top;
}

/* "tokens/s/gpu" is tokens/s, for each GPU. */
static bool parse_for_each(const char *text, const char *last_slash, bdb_unit *unit)
{
    char head[sizeof unit->name];

    snprintf(head, sizeof head, "%.*s", (int)(last_slash - text), text);

    bool is_known = bdb_unit_parse(head, unit);
    size_t name = strlen(unit->name), base = strlen(unit->base);
    snprintf(unit->name + name, sizeof unit->name - name, "%s", last_slash);
    snprintf(unit->base + base, sizeof unit->base - base, "%s", last_slash);
    return is_known;
}

bool bdb_unit_parse(const char *text, bdb_unit *unit)
{
    char trimmed[sizeof unit->name];

    *unit = (bdb_unit){ .scale = 1 };
    if (bdb_is_empty(text))
        return false;

    const known_unit *whole = find(bdb_str_of(text), trimmed, sizeof trimmed);
    const char *slash = strchr(trimmed, '/'), *per = strstr(trimmed, " per ");
    if (whole)
        set(unit, whole);
    else if (slash != strrchr(trimmed, '/'))
        return parse_for_each(trimmed, strrchr(trimmed, '/'), unit);
    else if (slash || per)
        return parse_quotient(trimmed, slash ? slash : per, slash ? 1 : strlen(" per "), unit);
    else
        set(unit, &(known_unit){ .name = trimmed, .base = trimmed, .scale = 1 });
    return whole != NULL;
}

double bdb_unit_factor(const bdb_unit *from, const bdb_unit *to)
{
    if (from == to || from->scale == to->scale || !bdb_same(from->base, to->base))
        return 1;

    /* 1e-6 / 1e-9 is not quite 1000. */
    double factor = from->scale / to->scale, whole = round(factor);
    return fabs(factor - whole) < 1e-9 * factor ? whole : factor;
}

static bool is_binary(const known_unit *unit)
{
    return bdb_ends_with(unit->name, "iB");
}

bdb_unit bdb_unit_for_reading(const bdb_unit *unit, double value)
{
    char text[sizeof unit->name];
    const char *rest = "";
    const known_unit *given = find(bdb_str_of(unit->name), text, sizeof text), *best = NULL;
    bdb_unit result = *unit;

    if (!given && strchr(unit->name, '/')) {
        rest = strchr(unit->name, '/');
        given = find((bdb_str){ unit->name, (size_t)(rest - unit->name) }, text, sizeof text);
    }
    if (!given || !isfinite(value) || (fabs(value) >= 1 && fabs(value) < 1000) || value == 0)
        return result;
    for (size_t i = 0; i < BDB_COUNT(known); i++) {
        const known_unit *other = &known[i];

        if (bdb_same(other->base, given->base) && is_binary(other) == is_binary(given) &&
            !(other->quantity == TIME && other->scale > 1) &&
            (!best || other->scale <= fabs(value) * given->scale))
            best = other;
    }
    if (best) {
        snprintf(result.name, sizeof result.name, "%s%.40s", best->name, rest);
        result.scale = unit->scale * best->scale / given->scale;
    }
    return result;
}
