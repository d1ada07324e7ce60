/* row_mistakes.c: how a callback fails, on purpose or by a wrong call. */
#include "api/out.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static bool keep_first(weir_rows *rows, const char *format,
                                                             va_list arguments) {
    if (rows->status != OK) return false;
    char message[sizeof rows->error->message];
    vsnprintf(message, sizeof message, format ? format : "the callback failed", arguments);
    rows->status = error_set(rows->error, ERR_DATA, NO_SPAN, "%s", message);
    return true;
}

bool rows_mistake(weir_rows *rows, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool first = keep_first(rows, format, arguments);
    va_end(arguments);
    return first;
}

void rows_refuse_column(weir_rows *rows, const char *call, const Type *row, size_t column) {
    if (rows_mistake(rows, "%s: there is no column %zu", call, column))
        error_hint(rows->error, "columns count from 0, in %s", type_name(row).text);
}

void rows_refuse_type(weir_rows *rows, const char *call, const Field *field) {
    if (rows_mistake(rows, "%s does not fit the column `%s`, which is %s", call, field->name,
                     type_name(field->type).text))
        error_hint(rows->error, "weir_get_text and weir_put_text take any type, as CAST does");
}

weir_status weir_fail(weir_out *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (out) keep_first(out->owner, format, arguments);
    va_end(arguments);
    return WEIR_ERROR_DATA;
}

weir_status weir_fail_row(weir_row row, const char *format, ...) {
    if (!row.columns) return WEIR_ERROR_DATA;
    weir_rows *rows = row.columns->owner;
    va_list arguments;
    va_start(arguments, format);
    if (keep_first(rows, format, arguments) && row.columns == rows->columns)
        error_at_row(rows->error, row.index);
    va_end(arguments);
    return WEIR_ERROR_DATA;
}

Status rows_failure(weir_rows *rows, weir_status returned, const char *who) {
    if (rows_mistake(rows, "the callback returned the status %d", (int)returned))
        error_hint(rows->error, "`return weir_fail(out, ...)` fails with a message");
    if (returned == WEIR_ERROR_IO) rows->status = rows->error->status = ERR_IO;
    error_context(rows->error, "%s", who);
    return rows->status;
}

Status rows_batch_failure(weir_rows *rows, weir_status returned, const char *who) {
    Status status = rows_failure(rows, returned, who);
    if (rows->error->has_row) return status;
    if (rows->batch->rows > 1) error_context(rows->error, "in the batch that starts with this row");
    error_at_row(rows->error, 0);
    return status;
}
