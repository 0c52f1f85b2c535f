/* runners/golden/products.h: the two products, whose every partial sum fp16 holds exactly. The
 * first is of constants, and the second of patterns that catch a transpose or a wrong stride. */
#ifndef BDB_RUNNERS_GOLDEN_PRODUCTS_H
#define BDB_RUNNERS_GOLDEN_PRODUCTS_H
#include "runners/golden/backend.h"

const char *bdb_golden_name(int which);
void bdb_golden_prepare(int which, bdb_golden_product *product);

/* Element `index` of C, in whole numbers. */
int bdb_golden_expected(int which, int index);

typedef struct {
    int count, first;
} bdb_mismatches;

/* In C; or if the device only copied, in A and then B. */
bdb_mismatches bdb_golden_compare(int which, const bdb_golden_product *product, bool copy_only);

#endif
