/* The suites that there are, and how their cases came out. */
#include "report/report.h"
#include "report/rows.h"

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
            bdb_grid_text(&grid, bdb_arena_printf(page->arena, "%s=N", setting->name));
            bdb_grid_text(&grid, setting->help);
        }
    }
    bdb_grid_write(&grid);
}

static const char *const outcomes[] = {
    [BDB_CASE_OK] = "ok", [BDB_CASE_SKIPPED] = "skipped", [BDB_CASE_FAILED] = "failed"
};

static void write_cases_data(bdb_page *page, const bdb_case_reports *reports)
{
    bdb_rows rows = { .page = page };

    bdb_rows_open(&rows, NULL);
    for (size_t i = 0; i < reports->count; i++) {
        const bdb_case_report *report = &reports->items[i];

        bdb_row_open(&rows);
        bdb_row_text(&rows, "name", report->name);
        bdb_row_text(&rows, "outcome", outcomes[report->outcome]);
        bdb_row_text(&rows, "unit", report->unit.name);
        bdb_row_number(&rows, "value", report->value);
        bdb_row_number(&rows, "min", report->low);
        bdb_row_number(&rows, "max", report->high);
        bdb_row_id(&rows, "samples", report->samples);
        bdb_row_text(&rows, "reason", report->reason);
        bdb_row_close(&rows);
    }
    bdb_rows_close(&rows);
}

void bdb_report_cases(bdb_page *page, const bdb_case_reports *reports)
{
    static const bdb_ink inks[] = {
        [BDB_CASE_OK] = BDB_GREEN, [BDB_CASE_SKIPPED] = BDB_YELLOW, [BDB_CASE_FAILED] = BDB_RED
    };
    static const bdb_heading headings[] = {
        { .title = "outcome" },
        { .title = "case" },
        { .title = "median", .right = true },
        { .title = "remark", .is_remark = true },
        { 0 },
    };
    bdb_grid grid = { .page = page, .headings = headings };
    bdb_arena *arena = page->arena;

    if (bdb_page_is_data(page)) {
        write_cases_data(page, reports);
        return;
    }
    for (size_t i = 0; i < reports->count; i++) {
        const bdb_case_report *report = &reports->items[i];
        const char *remark = report->reason;

        if (report->outcome == BDB_CASE_OK && report->samples > 1)
            remark =
                bdb_arena_printf(arena, "%zu samples, %s to %s", report->samples,
                                 bdb_show_value(arena, report->low, report->value, &report->unit),
                                 bdb_show_value(arena, report->high, report->value, &report->unit));
        bdb_grid_inked(&grid, inks[report->outcome], outcomes[report->outcome]);
        bdb_grid_text(&grid, report->name);
        bdb_grid_text(&grid, bdb_show_value(arena, report->value, report->value, &report->unit));
        bdb_grid_inked(&grid, BDB_DIM, remark);
    }
    bdb_grid_write(&grid);
}
