/* schema/direction.h: which way is better, from the words of a metric's name and its unit. */
#ifndef BDB_SCHEMA_DIRECTION_H
#define BDB_SCHEMA_DIRECTION_H
#include "schema/measure.h"
#include "schema/words.h"

/* Reads `measure->unit` and sets `better` and `quantity`. */
void bdb_direction_infer(const bdb_words *words, bdb_measure *measure);

#endif
