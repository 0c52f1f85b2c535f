/* schema/unit.h: units of measurement, and their scales. */
#ifndef BDB_SCHEMA_UNIT_H
#define BDB_SCHEMA_UNIT_H
#include <stdbool.h>

typedef enum {
    BDB_QUANTITY_OTHER,
    BDB_QUANTITY_TIME, /* also time for each operation */
    BDB_QUANTITY_RATE, /* anything for each second */
    BDB_QUANTITY_SIZE,
    BDB_QUANTITY_COUNT,
    BDB_QUANTITY_FACTOR, /* a speed-up */
} bdb_quantity;

typedef struct {
    char name[64]; /* the usual spelling: "us", "MB/s"; "" for no unit */
    char base[64]; /* "s", "B/s": units with one base convert into each other */
    double scale;  /* one `name` is this many `base` */
    bdb_quantity quantity;
} bdb_unit;

/* Always fills `unit`. False if `text` is no unit that we know, and so stands only for itself. */
bool bdb_unit_parse(const char *text, bdb_unit *unit);

/* What a value in `from` is multiplied by to be in `to`; 1 unless they share a base. */
double bdb_unit_factor(const bdb_unit *from, const bdb_unit *to);

/* The unit of the same base in which `value`, given in `unit`, reads best. */
bdb_unit bdb_unit_for_reading(const bdb_unit *unit, double value);

#endif
