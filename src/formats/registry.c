#include "formats/format.h"

#include "base/file.h"

#define HEAD ((size_t)64 << 10)

/* In order of detection, strictest first. */
static const bdb_format *const formats[] = {
    &bdb_format_v3,
};

const bdb_format *bdb_format_detect(bdb_stream *stream, bdb_error *err)
{
    const bdb_format *found = NULL;
    bdb_buf head = { 0 }, tried = { 0 };

    if (bdb_stream_read(stream, &head, HEAD, err) && bdb_stream_rewind(stream, err)) {
        for (size_t i = 0; !found && i < BDB_COUNT(formats); i++) {
            found = formats[i]->sniff(bdb_buf_text(&head)) ? formats[i] : NULL;
            bdb_buf_printf(&tried, "%s%s", i ? "; " : "", formats[i]->summary);
        }
        if (!found)
            bdb_fail(err, BDB_INPUT, "%s:1: not a results file; expected %s",
                     bdb_stream_name(stream), bdb_buf_text(&tried));
    }
    bdb_buf_release(&head);
    bdb_buf_release(&tried);
    return found;
}

bool bdb_format_wants(const char *path)
{
    const char *name = bdb_path_name(path);
    size_t length = strlen(name) - (bdb_ends_with(name, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', length);
    char ending[16] = "";

    for (size_t i = 0; dot && dot + i < name + length && i + 1 < sizeof ending; i++)
        ending[i] = (char)(dot[i] | 0x20);
    for (size_t i = 0; i < BDB_COUNT(formats); i++)
        if (bdb_is_one_of(ending, formats[i]->endings))
            return true;
    return !dot && length < strlen(name);
}
