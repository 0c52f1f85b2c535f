/* PyTorch's OSS benchmark v3, which is also benchdb's own record. */
#include "schema/v3.h"
#include "formats/format.h"

/* Empty, or some line starts like JSON: other lines are then reported one by one. */
static bool looks_like_v3(const char *head)
{
    bool blank = true;

    for (const char *line = head; *(line += strspn(line, " \t\r\n")); line += strcspn(line, "\n")) {
        if (*line == '{' || *line == '[')
            return true;
        blank = false;
    }
    return blank;
}

const bdb_format bdb_format_v3 = {
    .name = "v3",
    .summary = "v3 JSON records, as an object, an array or one to a line",
    .endings = ".json .jsonl .ndjson",
    .sniff = looks_like_v3,
    .read = bdb_v3_read,
};
