#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(Error *err, const char *cause) {
    size_t used = strlen(err->message);
    const char *parts[] = {": ", cause};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t size = strnlen(parts[i], sizeof err->message - 1 - used);
        memcpy(err->message + used, parts[i], size);
        used += size;
    }
    err->message[used] = '\0';
}

/* Built aside, since the arguments may point into the error that is being replaced. */
static void describe(Error *err, Status status, Span span, const char *format, va_list args) {
    Error fresh = {.status = status, .span = span};
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    *err = fresh;
}

void error_describe(Error *err, Status status, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    describe(err, status, span, format, args);
    va_end(args);
}

void error_describe_errno(Error *err, const char *format, ...) {
    char text[128];
    const char *cause = strerror_r(errno, text, sizeof text);
    va_list args;
    va_start(args, format);
    describe(err, ERR_IO, NO_SPAN, format, args);
    va_end(args);
    append(err, cause);
}

void error_hint(Error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
}

void error_context(Error *err, const char *format, ...) {
    char cause[sizeof err->message];
    memcpy(cause, err->message, sizeof cause);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append(err, cause);
}

VECTORISED static uint32_t count_line_ends(const char *text, size_t size) {
    uint32_t count = 0;
    for (size_t at = 0; at < size; at++) count += text[at] == '\n';
    return count;
}

size_t script_line_of(const Script *script, size_t offset) {
    return script->lines_before + 1 + count_line_ends(script->text, MIN(offset, script->size));
}
