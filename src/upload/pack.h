/* upload/pack.h: putting records into parcels, in PyTorch's layout: one folder for each job,
 * v3/REPO/WORKFLOW/JOB/. */
#ifndef BDB_UPLOAD_PACK_H
#define BDB_UPLOAD_PACK_H
#include "store/store.h"
#include "upload/target.h"

/* Packs what the destination has not had of one ingested file, to go under `name`; or, with `file`
 * 0 and the name "", of the whole store. Needs a write transaction. */
bool bdb_pack(bdb_store *store, const bdb_destination *to, int64_t file, const char *name,
              bdb_error *err);

#endif
