/* base/buf.h: a growing run of bytes. A zeroed buffer is ready to use.
 *
 * When memory runs out, `failed` is set and later additions may be lost, so check once at the end.
 */
#ifndef BDB_BASE_BUF_H
#define BDB_BASE_BUF_H
#include "base/error.h"
#include "base/str.h"

typedef struct {
    char *data; /* NUL-terminated once anything has been added */
    size_t len, capacity;
    bool failed;
} bdb_buf;

void bdb_buf_release(bdb_buf *buf);
bool bdb_buf_check(const bdb_buf *buf, bdb_error *err);
bool bdb_buf_reserve(bdb_buf *buf, size_t more); /* room for `more` bytes and a NUL */

static inline void bdb_buf_add(bdb_buf *buf, const void *bytes, size_t count)
{
    if (count == 0 || (buf->capacity - buf->len <= count && !bdb_buf_reserve(buf, count)))
        return;
    memcpy(buf->data + buf->len, bytes, count);
    buf->len += count;
    buf->data[buf->len] = '\0';
}

static inline void bdb_buf_char(bdb_buf *buf, char c)
{
    bdb_buf_add(buf, &c, 1);
}

static inline void bdb_buf_str(bdb_buf *buf, bdb_str text)
{
    bdb_buf_add(buf, text.ptr, text.len);
}

static inline void bdb_buf_puts(bdb_buf *buf, const char *text)
{
    bdb_buf_add(buf, text, strlen(text));
}

static inline void bdb_buf_cut(bdb_buf *buf, size_t length)
{
    if (length < buf->len) {
        buf->len = length;
        buf->data[length] = '\0';
    }
}

/* The contents, never NULL, until the buffer next changes. */
static inline const char *bdb_buf_text(const bdb_buf *buf)
{
    return buf->len ? buf->data : "";
}

static inline bdb_str bdb_buf_view(const bdb_buf *buf)
{
    return (bdb_str){ bdb_buf_text(buf), buf->len };
}

void bdb_buf_printf(bdb_buf *buf, const char *format, ...) BDB_PRINTF(2, 3);
void bdb_buf_repeat(bdb_buf *buf, char c, size_t count);

#endif
