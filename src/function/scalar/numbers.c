#include "function/scalar/numbers.h"

#include "column/value_text.h"

const Type *type_as_decimal(Arena *arena, const Type *type) {
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    return type->kind == TYPE_DECIMAL ? type : type_decimal(arena, digits[type->kind], 0);
}

static void write_operation(Buffer *text, const Call *call, const char *operation, size_t row) {
    bool infix = call->arg_count == 2 && strlen(operation) == 1;
    if (!infix) buffer_printf(text, "%s(", operation);
    for (size_t i = 0; i < call->arg_count; i++) {
        if (i) buffer_printf(text, infix ? " %s " : ", ", operation);
        value_write_sql(text, &call->args[i], row, call->rules->zone);
    }
    if (!infix) buffer_add_char(text, ')');
}

static const char *way_out(const Type *type) {
    if (type->kind == TYPE_DECIMAL) return "CAST an operand to DOUBLE, or to fewer decimal places";
    return type->kind == TYPE_BIGINT ? "CAST an operand to DECIMAL(38, 0)"
                                     : "CAST an operand to BIGINT";
}

Status number_overflow(const Call *call, const char *operation, Column *out, size_t row,
                       Error *err) {
    if (call->rules->wrap_overflow) {
        if (out->type->kind == TYPE_DECIMAL) call_set_null(call, out, row);
        return OK;
    }
    Buffer text = {0};
    write_operation(&text, call, operation, row);
    Status status =
        call_fail(err, row, "%s overflows %s", buffer_cstr(&text), type_name(out->type).text);
    error_hint(err, "%s; " OVERFLOW_HINT, way_out(out->type));
    buffer_free(&text);
    return status;
}
