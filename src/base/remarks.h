/* remarks.h: what a review has to say about a script.
 *
 * Planning stops at the first mistake. A script that is under review collects them instead, and
 * code that can go on after one does. Every span leads to its script, so nothing is passed around.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { MAX_REMARKS = 200 };

typedef struct {
    Error error;
    bool is_mistake; /* Otherwise weir runs it, and Flink would not. */
} Remark;

typedef struct Remarks {
    Arena *arena;
    bool wants_portability;
    bool lets_options_fail; /* A bad option is then the caller's to report, as outside a review. */
    LIST(Remark *) list;    /* In the order of the script. */
    size_t mistakes;        /* Counts those too that were not listed again. */
} Remarks;

static inline Remarks *remarks_of(Span span) {
    return span.script ? span.script->remarks : NULL;
}

/* Of several mistakes in one place it keeps the first: the others follow from that. */
void remarks_add_mistake(Remarks *remarks, const Error *err);

/* Says, if anyone has asked, that Flink would not run this. The hint may be NULL. */
PRINTF_LIKE(3) void remark_unportable(Span span, const char *hint, const char *format, ...);
