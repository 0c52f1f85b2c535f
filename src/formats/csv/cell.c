#include "formats/csv/sheet.h"

#include "schema/unit.h"

#include <math.h>
#include <time.h>

#define DAY 86400
#define SERIAL_OF_1970 25569 /* spreadsheets count days from the end of 1899 */

static bool read_number(const char *text, char point, double *value, const char **unit)
{
    bdb_unit known;

    if (!point)
        return read_number(text, '.', value, unit) || read_number(text, ',', value, unit);
    *unit = "";
    return bdb_number_parse_grouped(bdb_str_of(text), point, value) ||
           (bdb_amount_read(text, point, value, unit) && bdb_unit_parse(*unit, &known));
}

bdb_cell_kind bdb_cell_read(const char *text, char point, double *value, const char **unit)
{
    if (!*text || bdb_is_like_one_of(text, "- -- – — n/a na #n/a null none nil ?"))
        return BDB_CELL_EMPTY;
    if (read_number(text, point, value, unit))
        return isfinite(*value) ? BDB_CELL_NUMBER : BDB_CELL_NOT_FINITE;
    *value = NAN;
    *unit = "";
    if ((*text == '#' && strchr("!?", text[strlen(text) - 1])) || bdb_is_one_of(text, "∞ -∞"))
        return BDB_CELL_NOT_FINITE;
    return bdb_is_like_one_of(text, "fail failed failure error timeout oom crash crashed dnf")
               ? BDB_CELL_FAILURE
               : BDB_CELL_TEXT;
}

bdb_cell_kind bdb_cell_kind_of(const char *text)
{
    const char *unit;
    double value;

    return bdb_cell_read(text, 0, &value, &unit);
}

static bool read_as(const char *text, const char *layout, int64_t *seconds)
{
    static const char *const clocks[] = { " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S",
                                          " %H:%M",       "T%H:%M:%S", "T%H:%M" };
    struct tm day = { 0 }, zone = { 0 };
    const char *at = strptime(text, layout, &day);

    for (size_t i = 0; at && *at && i < BDB_COUNT(clocks); i++) {
        struct tm both = day;
        const char *end = strptime(at, clocks[i], &both);

        if (end) {
            day = both;
            at = end + (*end == '.' ? 1 + strspn(end + 1, "0123456789") : 0);
            break;
        }
    }
    if (at && *at && !bdb_is_one_of(at + (*at == ' '), "UTC GMT"))
        at = strptime(at, " %z", &zone);
    else if (at)
        at = "";
    *seconds = timegm(&day) - zone.tm_gmtoff;
    return at && !*at && *seconds > 0;
}

unsigned bdb_date_read(const char *text, unsigned orders, int64_t *seconds)
{
    static const char *const plain[] = { "%Y-%m-%d", "%Y/%m/%d",  "%d.%m.%Y", "%d %b %Y",
                                         "%d-%b-%Y", "%b %d, %Y", "%b %d %Y" };
    static const char *const day_first[] = { "%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y" };
    static const char *const month_first[] = { "%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y" };
    const unsigned both = BDB_DAY_FIRST | BDB_MONTH_FIRST;
    unsigned fits = 0;
    double number;

    if (strlen(text) < strlen("45678") || !strpbrk(text, "0123456789"))
        return 0;
    if (strlen(text) == strlen("20250131") && read_as(text, "%Y%m%d", seconds))
        return both;
    if (bdb_number_conventions(bdb_str_of(text), &number)) {
        if (!(number > SERIAL_OF_1970 && number < 4 * SERIAL_OF_1970))
            return number >= 1e8 && bdb_time_parse(bdb_str_of(text), seconds) ? both : 0;
        *seconds = llround((number - SERIAL_OF_1970) * DAY);
        return both;
    }
    for (size_t i = 0; i < BDB_COUNT(plain); i++)
        if (read_as(text, plain[i], seconds))
            return both;
    for (size_t i = 0; i < BDB_COUNT(day_first) && !fits; i++) {
        int64_t by_day = 0, by_month = 0;

        fits = (read_as(text, day_first[i], &by_day) ? BDB_DAY_FIRST : 0U) |
               (read_as(text, month_first[i], &by_month) ? BDB_MONTH_FIRST : 0U);
        *seconds = fits & orders & BDB_DAY_FIRST ? by_day : by_month;
    }
    return fits & orders;
}
