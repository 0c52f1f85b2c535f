#include "serve/spool.h"

#include "base/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

void bdb_spool_release(bdb_spool *spool)
{
    if (spool->mapped)
        munmap(spool->mapped, spool->length + 1);
    if (spool->has_file)
        close(spool->file);
    bdb_buf_release(&spool->recent);
    *spool = (bdb_spool){ 0 };
}

static bool cannot(const char *what, bdb_error *err)
{
    return bdb_fail(err, BDB_SYSTEM, "cannot %s an upload's temporary file (TMPDIR sets where): %s",
                    what, strerror(errno));
}

static bool write_out(bdb_spool *spool, bdb_error *err)
{
    if (!spool->has_file)
        spool->has_file = (spool->file = bdb_scratch_file(err)) >= 0;
    if (!spool->has_file || !bdb_buf_check(&spool->recent, err))
        return false;
    if (!bdb_write_all(spool->file, spool->recent.data, spool->recent.len))
        return cannot("write", err);
    bdb_buf_cut(&spool->recent, 0);
    return true;
}

bool bdb_spool_add(bdb_spool *spool, bdb_str bytes, bdb_error *err)
{
    spool->length += bytes.len;
    bdb_buf_str(&spool->recent, bytes);
    return spool->recent.len < BDB_MOST_IN_MEMORY ? bdb_buf_check(&spool->recent, err)
                                                  : write_out(spool, err);
}

bool bdb_spool_view(bdb_spool *spool, bdb_str *all, bdb_error *err)
{
    *all = bdb_buf_view(&spool->recent);
    if (!spool->has_file)
        return true;
    bdb_buf_char(&spool->recent, '\0');
    if (!write_out(spool, err))
        return false;

    void *mapped = mmap(NULL, spool->length + 1, PROT_READ, MAP_PRIVATE, spool->file, 0);
    if (mapped == MAP_FAILED)
        return cannot("read", err);
    *all = (bdb_str){ spool->mapped = mapped, spool->length };
    return true;
}
