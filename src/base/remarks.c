#include "base/remarks.h"

#include <stdarg.h>
#include <stdio.h>

static uint32_t place_of(const Remark *remark) {
    return remark->error.span.script ? remark->error.span.start : UINT32_MAX;
}

static bool repeats(const Remark *remark, const Remark *earlier) {
    if (remark->error.span.script != earlier->error.span.script ||
        place_of(remark) != place_of(earlier) || remark->is_mistake != earlier->is_mistake)
        return false;
    return remark->error.span.script || strcmp(remark->error.message, earlier->error.message) == 0;
}

static void add(Remarks *remarks, const Remark *remark) {
    if (remarks->list.count == MAX_REMARKS) return;
    for (size_t i = 0; i < remarks->list.count; i++)
        if (repeats(remark, remarks->list.items[i])) return;
    Remark *copy = arena_copy(remarks->arena, remark, sizeof *remark);
    size_t at = remarks->list.count;
    LIST_PUSH(remarks->arena, &remarks->list, copy);
    Remark **items = remarks->list.items;
    for (; at && place_of(items[at - 1]) > place_of(copy); at--) items[at] = items[at - 1];
    items[at] = copy;
}

void remarks_add_mistake(Remarks *remarks, const Error *err) {
    remarks->mistakes++;
    add(remarks, &(Remark){*err, .is_mistake = true});
}

void remark_unportable(Span span, const char *hint, const char *format, ...) {
    Remarks *remarks = remarks_of(span);
    if (!remarks || !remarks->wants_portability) return;
    Remark remark = {.error = {.status = ERR_SQL, .span = span}};
    va_list args;
    va_start(args, format);
    vsnprintf(remark.error.message, sizeof remark.error.message, format, args);
    va_end(args);
    error_context(&remark.error, "not on Flink");
    if (hint) error_hint(&remark.error, "%s", hint);
    add(remarks, &remark);
}
