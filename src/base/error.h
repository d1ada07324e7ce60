/* error.h: what went wrong, where, and what to do about it.
 *
 * A failure is described once, where the most is known, and passed up with TRY. Bad input is always
 * an error and never an assertion. Messages start in lower case and have no final full stop.
 */
#pragma once

#include "base/compiler.h"

typedef enum {
    OK = 0,
    ERR_SQL,       /* The script is wrong, or asks for what weir cannot do. */
    ERR_DATA,      /* A record or a value is bad; trying again would meet it again. */
    ERR_IO,        /* The outside world refused, and will go on refusing. */
    ERR_TRANSIENT, /* The outside world failed in a way that may pass. */
} Status;

/* The text of a script. It outlives every plan and error that points into it. */
typedef struct {
    const char *name;
    const char *text;
    size_t size;
    size_t lines_before;     /* If it is a part of a longer input. */
    struct Remarks *remarks; /* While it is under review; else NULL. See remarks.h. */
} Script;

/* Bytes [start, end) of a script. */
typedef struct {
    const Script *script; /* NULL: the error has no place in a script. */
    uint32_t start, end;
} Span;

#define NO_SPAN ((Span){0})

typedef struct {
    Status status;
    Span span;
    /* The row of the current batch that failed, until an operator turns it into a position. */
    bool has_row;
    size_t row;
    char message[1024];
    char hint[768];
} Error;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status try_status = (call);                                                                \
        if (UNLIKELY(try_status != OK)) return try_status;                                         \
    } while (0)

/* Replaces whatever `err` held, and yields `status`. A macro, so that analysers see the value. */
#define error_set(err, status, ...) (error_describe((err), (status), __VA_ARGS__), (status))
/* An ERR_IO that reads "<message>: <the system's words for errno>". */
#define error_system(err, ...) (error_describe_errno((err), __VA_ARGS__), ERR_IO)

COLD PRINTF_LIKE(4) void error_describe(Error *err, Status status, Span span, const char *format,
                                        ...);
COLD PRINTF_LIKE(2) void error_describe_errno(Error *err, const char *format, ...);
COLD PRINTF_LIKE(2) void error_hint(Error *err, const char *format, ...);
/* Puts "<context>: " before the message. */
COLD PRINTF_LIKE(2) void error_context(Error *err, const char *format, ...);

static inline void error_at_row(Error *err, size_t row) {
    err->has_row = true;
    err->row = row;
}

static inline Span span_join(Span first, Span last) {
    return (Span){first.script, first.start, last.end};
}

/* The line, from 1, that holds a byte of the script. */
size_t script_line_of(const Script *script, size_t offset);
