#include "report/suites.h"

#include "report/rows.h"

#include <math.h>

void bdb_report_suites(bdb_page *page, const bdb_suites *suites)
{
    static const bdb_heading headings[] = {
        { .title = "suite" }, { .title = "--set" }, { .title = "meaning" }, { 0 }
    };
    bdb_grid grid = { .page = page, .headings = headings };
    bdb_rows rows = { .page = page };

    if (bdb_page_is_data(page)) {
        bdb_rows_open(&rows, NULL);
        for (size_t i = 0; i < suites->count; i++) {
            bdb_row_open(&rows);
            bdb_row_text(&rows, "name", suites->items[i].name);
            bdb_row_text(&rows, "summary", suites->items[i].summary);
            bdb_row_close(&rows);
        }
        bdb_rows_close(&rows);
        return;
    }
    for (size_t i = 0; i < suites->count; i++) {
        bdb_grid_inked(&grid, BDB_BOLD, suites->items[i].name);
        bdb_grid_text(&grid, NULL);
        bdb_grid_text(&grid, suites->items[i].summary);
        for (const bdb_setting *setting = suites->items[i].settings; setting && setting->name;
             setting++) {
            bdb_grid_text(&grid, NULL);
            bdb_grid_text(&grid, bdb_arena_printf(page->arena, "%s=%s%s", setting->name,
                                                  setting->most ? "N" : "X",
                                                  setting->several ? ",..." : ""));
            bdb_grid_text(&grid, setting->choices
                                     ? bdb_arena_printf(page->arena, "%s: %s", setting->help,
                                                        setting->choices)
                                     : setting->help);
        }
    }
    bdb_grid_write(&grid);
}

static const char *const outcomes[] = {
    [BDB_CASE_OK] = "ok", [BDB_CASE_SKIPPED] = "skipped", [BDB_CASE_FAILED] = "failed"
};

static void write_case_data(bdb_rows *rows, const bdb_case_report *report, const char *text)
{
    bdb_row_open(rows);
    bdb_row_text(rows, "name", report->name);
    bdb_row_text(rows, "outcome", outcomes[report->outcome]);
    bdb_row_text(rows, "unit", report->unit.name);
    bdb_row_number(rows, "value", report->value);
    bdb_row_number(rows, "min", report->low);
    bdb_row_number(rows, "max", report->high);
    bdb_row_id(rows, "samples", report->samples);
    bdb_row_number(rows, "share_of_peak", report->share);
    bdb_row_number(rows, "published", report->published.source ? report->published.value : NAN);
    bdb_row_text(rows, "published_in", report->published.source);
    bdb_row_text(rows, "text", text);
    bdb_row_text(rows, "reason", report->reason);
    bdb_row_close(rows);
}

static void write_data(bdb_page *page, const bdb_facts *inventory, const bdb_case_reports *reports)
{
    bdb_case_report item = { .value = NAN, .low = NAN, .high = NAN, .share = NAN };
    bdb_rows rows = { .page = page };

    bdb_rows_open(&rows, NULL);
    for (size_t i = 0; inventory && i < inventory->count; i++) {
        item.name = bdb_arena_printf(page->arena, "specs/%s", inventory->items[i].key);
        write_case_data(&rows, &item, inventory->items[i].value);
    }
    for (size_t i = 0; i < reports->count; i++)
        write_case_data(&rows, &reports->items[i], NULL);
    bdb_rows_close(&rows);
}

static void write_inventory(bdb_page *page, const bdb_facts *inventory)
{
    static const bdb_heading headings[] = {
        { .title = "part" }, { .title = "item" }, { .title = "value" }, { 0 }
    };
    bdb_grid grid = { .page = page, .headings = headings };
    const char *before = "";

    for (const bdb_fact *fact = inventory->items;
         fact != BDB_END(inventory->items, inventory->count); fact++) {
        const char *part =
            bdb_arena_copy(page->arena, (bdb_str){ fact->key, strcspn(fact->key, "_") });

        bdb_grid_inked(&grid, BDB_BOLD, bdb_same(part, before) ? NULL : part);
        bdb_grid_text(&grid, fact->key + strlen(part) + 1);
        bdb_grid_text(&grid, fact->value ? fact->value : "-");
        before = part;
    }
    bdb_grid_write(&grid);
    bdb_page_gap(page);
}

/* A rate stays in its suite's unit, so that the rows can be compared down the column. */
static const char *show(const bdb_case_report *report, double value, bdb_arena *arena)
{
    if (report->unit.quantity != BDB_QUANTITY_RATE || !isfinite(value))
        return bdb_show_value(arena, value, report->value, &report->unit);
    return bdb_arena_printf(
        arena, "%s %s",
        bdb_show_value(arena, value, value, &(bdb_unit){ .quantity = BDB_QUANTITY_RATE }),
        report->unit.name);
}

static const char *remark_on(const bdb_case_report *report, bdb_arena *arena)
{
    const char *own = report->remark ? report->remark : "";

    if (report->outcome != BDB_CASE_OK || report->samples < 2)
        return report->reason ? report->reason : own;
    return bdb_arena_printf(
        arena, "%s, %s to %s%s%s", bdb_show_count(arena, report->samples, "sample"),
        show(report, report->low, arena), show(report, report->high, arena), *own ? "; " : "", own);
}

/* How many cases straight after this one were skipped for the same reason. */
static size_t count_repeats(const bdb_case_reports *reports, size_t at)
{
    const bdb_case_report *first = &reports->items[at];
    size_t suite = strcspn(first->name, "/") + 1, count = 0;

    while (at + count + 1 < reports->count && first->outcome == BDB_CASE_SKIPPED &&
           first[count + 1].outcome == first->outcome &&
           bdb_same(first[count + 1].reason, first->reason) &&
           strncmp(first[count + 1].name, first->name, suite) == 0)
        count++;
    return count;
}

static const char *source_of(const bdb_case_reports *reports)
{
    for (size_t i = 0; i < reports->count; i++)
        if (reports->items[i].published.source)
            return reports->items[i].published.source;
    return NULL;
}

void bdb_report_cases(bdb_page *page, const bdb_facts *inventory, const bdb_case_reports *reports,
                      bool all)
{
    static const bdb_ink inks[] = {
        [BDB_CASE_OK] = BDB_GREEN, [BDB_CASE_SKIPPED] = BDB_YELLOW, [BDB_CASE_FAILED] = BDB_RED
    };
    const char *source = source_of(reports);
    const bdb_heading remark = { .title = "remark", .is_remark = true }, headings[] = {
        { .title = "outcome" },
        { .title = "case" },
        { .title = "median", .right = true },
        { .title = "of peak", .right = true },
        source ? (bdb_heading){ .title = "published", .right = true } : remark,
        source ? remark : (bdb_heading){ 0 },
        { 0 },
    };
    bdb_grid grid = { .page = page, .headings = headings };
    bdb_arena *arena = page->arena;
    size_t hidden = 0;

    if (bdb_page_is_data(page)) {
        write_data(page, inventory, reports);
        return;
    }
    if (inventory)
        write_inventory(page, inventory);
    for (size_t i = 0; i < reports->count; i++) {
        const bdb_case_report *report = &reports->items[i];
        size_t repeats = all ? 0 : count_repeats(reports, i);

        if (!all && report->is_detail && report->outcome == BDB_CASE_OK) {
            hidden++;
            continue;
        }
        bdb_grid_inked(&grid, inks[report->outcome], outcomes[report->outcome]);
        bdb_grid_text(&grid, report->name);
        bdb_grid_text(&grid, show(report, report->value, arena));
        bdb_grid_text(&grid, bdb_show_percent(arena, report->share));
        if (source)
            bdb_grid_text(
                &grid,
                show(report, report->published.source ? report->published.value : NAN, arena));
        bdb_grid_inked(&grid, BDB_DIM,
                       repeats
                           ? bdb_arena_printf(arena, "and %zu more: %s", repeats, report->reason)
                           : remark_on(report, arena));
        i += repeats;
    }
    if (!grid.count)
        return;
    bdb_grid_write(&grid);
    if (source)
        bdb_page_line(page, BDB_DIM, bdb_arena_printf(arena, "published: %s", source));
    if (hidden)
        bdb_page_line(page, BDB_DIM,
                      bdb_arena_printf(arena, "--all shows %s",
                                       bdb_show_count(arena, hidden, "more result")));
}
