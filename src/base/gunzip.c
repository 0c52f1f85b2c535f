#define ZLIB_CONST
#include "base/gunzip.h"

#include <limits.h>
#include <zlib.h>

#define CHUNK ((size_t)256 << 10)

bool bdb_gunzip(bdb_str bytes, size_t limit, bdb_buf *out, bdb_error *err)
{
    z_stream z = { .next_in = (const Bytef *)bytes.ptr, .avail_in = (uInt)bytes.len };
    size_t start = out->len;
    int code = Z_OK;

    if (bytes.len > INT_MAX)
        return bdb_fail(err, BDB_INPUT, "larger than 2 GiB");
    if (inflateInit2(&z, MAX_WBITS + 16) != Z_OK)
        return bdb_no_memory(err);
    while (code == Z_OK && out->len - start <= limit && bdb_buf_reserve(out, CHUNK)) {
        z.next_out = (Bytef *)out->data + out->len;
        z.avail_out = (uInt)CHUNK;
        code = inflate(&z, Z_NO_FLUSH);
        out->len += CHUNK - z.avail_out;
        out->data[out->len] = '\0';
        if (code == Z_STREAM_END && z.avail_in)
            code = inflateReset(&z);
    }
    inflateEnd(&z);
    if (out->failed || code == Z_MEM_ERROR)
        return bdb_no_memory(err);
    if (out->len - start > limit)
        return bdb_fail(err, BDB_INPUT, "holds more than the limit of %zu MiB", limit >> 20);
    return code == Z_STREAM_END || bdb_fail(err, BDB_INPUT, "the gzip data is %s",
                                            code == Z_BUF_ERROR ? "cut off" : "damaged");
}
