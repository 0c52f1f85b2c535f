#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void bdb_error_set(bdb_error *err, bdb_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    err->code = code;
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void bdb_error_prefix(bdb_error *err, const char *format, ...)
{
    bdb_error inner = *err;
    char context[sizeof err->message];
    va_list args;

    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    bdb_error_set(err, inner.code, "%s: %s", context, inner.message);
}

void bdb_note(const bdb_notes *notes, const char *format, ...)
{
    char text[2048];
    va_list args;

    if (!notes || !notes->say)
        return;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    notes->say(notes->user, text);
}
