/* Tables among the other lines of a log. One starts at a header that names a result, and ends with
 * the last row that is like its first. */
#include "formats/csv/sheet.h"

#define LONGEST_LINE 65536
#define LONGEST_GAP 20 /* lines of something else between two rows */

typedef struct {
    size_t width;
    bool has_number;
    bool is_spaced; /* a space follows its first separator, as in prose */
    uint64_t texts; /* which of its first cells are neither numbers nor in the place of one */
} shape;

static bdb_sheet_row cut(const char *text, char separator, bdb_arena *arena)
{
    bdb_cell_reader reader = { .at = text, .separator = separator };
    bdb_sheet_row row = { .cells = bdb_cells_next(&reader, arena) };

    row.width = row.cells.count;
    return row;
}

static shape shape_of(bdb_harvest *h, const bdb_log *log, size_t index, char separator)
{
    const char *text = index < log->count ? log->lines[index].text : "";
    const char *first = strchr(text, separator);
    bdb_arena scratch = { 0 };

    if (!first || strlen(text) > LONGEST_LINE)
        return (shape){ .width = 1 };

    bdb_sheet_row row = cut(text, separator, &scratch);
    shape s = { .width = row.width, .is_spaced = first[1] == ' ' };
    for (size_t i = 0; i < row.cells.count; i++) {
        bdb_cell_kind kind = bdb_cell_kind_of(row.cells.items[i]);

        s.has_number |= kind == BDB_CELL_NUMBER;
        s.texts |= kind == BDB_CELL_TEXT && i < 64 ? 1ULL << i : 0;
    }
    h->arena.failed |= scratch.failed;
    bdb_arena_release(&scratch);
    return s;
}

static bool is_header(bdb_harvest *h, const char *text, char separator)
{
    bdb_arena scratch = { 0 };
    bdb_sheet_row row = cut(text, separator, &scratch);
    bool is = !scratch.failed && bdb_sheet_has_usual_title(h, &row);

    h->arena.failed |= scratch.failed;
    bdb_arena_release(&scratch);
    return is;
}

/* If a table starts at `index`, gives the shape of its first row with a number. */
static bool starts_table(bdb_harvest *h, const bdb_log *log, size_t index, char separator,
                         shape *first)
{
    shape header = shape_of(h, log, index, separator);

    if (header.width < 2 || header.has_number)
        return false;
    /* Units or a failed case may come first. */
    for (size_t i = index + 1; i <= index + 3; i++) {
        *first = shape_of(h, log, i, separator);
        if (first->has_number)
            return first->width == header.width && first->is_spaced == header.is_spaced &&
                   is_header(h, log->lines[index].text, separator);
    }
    return false;
}

static size_t find_end(bdb_harvest *h, const bdb_log *log, size_t start, char separator,
                       shape first)
{
    size_t end = start + 1;

    for (size_t i = end; i < log->count && i <= end + LONGEST_GAP; i++) {
        shape s = shape_of(h, log, i, separator), next;
        bool is_like = s.width == first.width && s.is_spaced == first.is_spaced;
        /* A last row that was cut off is still the table's to refuse. */
        bool is_cut =
            i == end && log->lines[i].number == log->open_line && !strchr(log->lines[i].text, ' ');

        for (const char *other = "\t;,"; *other; other++)
            if (i > start + 1 && starts_table(h, log, i, *other, &next))
                return end;
        if (is_cut || (is_like && (i == end || (s.has_number && !(s.texts & ~first.texts)))))
            end = i + 1;
    }
    return end;
}

/* Lines keep their distances, so that messages name the right one. */
static const char *copy_table(bdb_harvest *h, const bdb_log *log, size_t start, size_t end,
                              char separator, shape first)
{
    bdb_buf text = { 0 };

    for (size_t i = start; i < end; i++) {
        const bdb_log_line *line = &log->lines[i];
        bool is_prose = shape_of(h, log, i, separator).is_spaced && !first.is_spaced;

        for (size_t n = i > start ? line[-1].number : line->number; n < line->number; n++)
            bdb_buf_puts(&text, "\n");
        bdb_buf_puts(&text, is_prose ? "" : line->text);
    }
    return bdb_arena_take(&h->arena, &text);
}

bool bdb_sheet_dig(bdb_harvest *h, const bdb_log *log, size_t *index, bdb_sheet *sheet)
{
    shape first;

    for (; *index < log->count && !h->arena.failed; ++*index) {
        for (const char *separator = "\t;,"; *separator; separator++) {
            size_t start = *index;

            if (!starts_table(h, log, start, *separator, &first))
                continue;

            size_t end = find_end(h, log, start, *separator, first);
            const char *text = copy_table(h, log, start, end, *separator, first);
            if (text && bdb_sheet_find(h, text, log->lines[start].number, true, sheet)) {
                *index = end;
                return true;
            }
            *index = end - 1;
            break;
        }
    }
    return false;
}
