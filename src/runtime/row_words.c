#include "runtime/row_words.h"

#include "column/value_text.h"

static void write_column_once(Buffer *out, const char *name, const Column *column, size_t row) {
    Buffer text = {0};
    buffer_printf(&text, "`%s` is ", name);
    if (!strstr(buffer_cstr(out), buffer_cstr(&text))) {
        buffer_printf(out, "%s%s", out->size ? ", " : "", buffer_cstr(&text));
        text.size = 0;
        value_write(&text, column, row);
        const char *quote = type_is_text(column->type) && column_is_valid(column, row) ? "'" : "";
        buffer_printf(out, "%s%s%s", quote, str_excerpt(buffer_view(&text)).text, quote);
    }
    buffer_free(&text);
}

void write_read_columns(Buffer *out, const Expr *expr, const Type *row_type, const Batch *batch,
                        size_t row) {
    enum { ENOUGH_BYTES = 300 };
    if (expr->kind == EXPR_COLUMN) {
        const Column *column = &batch->columns[expr->index];
        /* A nested value may lack the parts that nothing reads. */
        if (!column_is_absent(column) && !type_is_nested(column->type))
            write_column_once(out, row_type->fields[expr->index].name, column, row);
    }
    for (size_t i = 0; i < expr->arg_count && out->size < ENOUGH_BYTES; i++)
        write_read_columns(out, expr->args[i], row_type, batch, row);
}

const char *time_text(Arena *arena, const Type *type, int64_t time, const Zone *zone) {
    Buffer text = {0};
    value_write_sql(&text, &(Column){.type = type, .rows = 1, .values = &time}, 0, zone);
    const char *copy = arena_cstr(arena, buffer_view(&text));
    buffer_free(&text);
    return copy;
}
