#include "schema/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* As seconds this is the year 5138, and as milliseconds 1973: the two cannot be confused. */
#define LAST_SECOND 1e11

bdb_numeral bdb_number_text(double value)
{
    bdb_numeral numeral;

    for (int digits = 15; digits <= 17; digits++) {
        snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
        if (digits < 17 && strtod(numeral.text, NULL) == value)
            break;
    }
    return numeral;
}

static bool terminate(bdb_str text, char *out, size_t size)
{
    while (text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    if (text.len == 0 || text.len >= size)
        return false;
    memcpy(out, text.ptr, text.len);
    out[text.len] = '\0';
    return true;
}

bool bdb_number_parse(bdb_str text, double *value)
{
    char copy[512], *end;

    if (!terminate(text, copy, sizeof copy) || strpbrk(copy, "xX("))
        return false;
    *value = strtod(copy, &end);
    return end != copy && *end == '\0';
}

static bool parse_date(const char *text, int64_t *seconds)
{
    struct tm parts = { 0 }, zone = { 0 };
    const char *at = strptime(text, "%Y-%m-%d", &parts);

    if (at && (*at == 'T' || *at == ' '))
        at = strptime(at + 1, "%H:%M:%S", &parts);
    if (at && *at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    if (at && *at)
        at = strptime(at, "%z", &zone);
    *seconds = timegm(&parts) - zone.tm_gmtoff;
    return at && !*at && *seconds >= 0;
}

bool bdb_time_parse(bdb_str text, int64_t *seconds)
{
    char copy[64];
    uint64_t whole;
    double count;

    if (bdb_parse_u64(text, &whole))
        count = (double)whole;
    else if (!bdb_number_parse(text, &count))
        return terminate(text, copy, sizeof copy) && parse_date(copy, seconds);
    for (int i = 0; i < 3 && count >= LAST_SECOND; i++)
        count /= 1000;
    if (!(count >= 0 && count < LAST_SECOND))
        return false;
    *seconds = (int64_t)count;
    return true;
}

bdb_numeral bdb_time_text(int64_t seconds)
{
    time_t time = (time_t)seconds;
    struct tm parts = { 0 };
    bdb_numeral numeral = { "" };

    gmtime_r(&time, &parts);
    strftime(numeral.text, sizeof numeral.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return numeral;
}
