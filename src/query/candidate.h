/* query/candidate.h: which runs are on trial. */
#ifndef BDB_QUERY_CANDIDATE_H
#define BDB_QUERY_CANDIDATE_H
#include "query/catalog.h"

typedef struct {
    const char *name;   /* a branch, tag or commit; NULL for the default */
    const bdb_job *job; /* the CI job that asks, whose commit is then the default; or NULL */
    bdb_strings shards; /* that must have results: their names, or how many */
} bdb_candidate_request;

typedef struct {
    const bdb_run *newest; /* NULL if there is no candidate; `why` then says so */
    const bdb_job *job;    /* of that run */
    bdb_picks picks;       /* it, and the other runs of the very same code */
    const char *why;
    const char *caution; /* or NULL */
    bool is_narrowed;
} bdb_candidate;

bool bdb_candidate_choose(bdb_catalog *catalog, const bdb_candidate_request *request,
                          bdb_candidate *candidate, bdb_error *err);

/* Where no commit separates one run from the next, keeps only the newest measurement of each
 * series, going back until one repeats. */
bool bdb_candidate_narrow(bdb_catalog *catalog, bdb_candidate *candidate, bdb_error *err);

#endif
