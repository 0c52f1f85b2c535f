#define ZLIB_CONST
#include "base/gunzip.h"

#include <limits.h>
#include <zlib.h>

#define CHUNK ((size_t)256 << 10)

bool bdb_gunzip(bdb_str *bytes, size_t limit, bdb_buf *out, bdb_error *err)
{
    z_stream z = { .next_in = (const Bytef *)bytes->ptr, .avail_in = (uInt)bytes->len };
    int code = Z_OK;

    if (bytes->len > INT_MAX)
        return bdb_fail(err, BDB_INPUT, "larger than 2 GiB");
    if (inflateInit2(&z, MAX_WBITS + 16) != Z_OK)
        return bdb_no_memory(err);
    while (code == Z_OK && out->len <= limit && bdb_buf_reserve(out, CHUNK)) {
        z.next_out = (Bytef *)out->data + out->len;
        z.avail_out = (uInt)CHUNK;
        code = inflate(&z, Z_NO_FLUSH);
        out->len += CHUNK - z.avail_out;
        out->data[out->len] = '\0';
    }
    *bytes = (bdb_str){ (const char *)z.next_in, z.avail_in };
    inflateEnd(&z);
    if (out->failed || code == Z_MEM_ERROR)
        return bdb_no_memory(err);
    if (out->len > limit)
        return bdb_fail(err, BDB_INPUT, "holds more than the limit of %zu MiB", limit >> 20);
    return code == Z_STREAM_END || bdb_fail(err, BDB_INPUT, "the gzip data is %s",
                                            code == Z_BUF_ERROR ? "cut off" : "damaged");
}
