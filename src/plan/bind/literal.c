/* literal.c: the types and values of literals. */
#include "base/decimal.h"
#include "base/number_text.h"
#include "plan/bind/binder.h"

#include <ctype.h>
#include <math.h>

/* Flink measures a literal as Java does: a character beyond U+FFFF counts twice. */
static const Expr *text_literal(Arena *arena, Str text, Span span) {
    int32_t length = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        length += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
    }
    return expr_literal(arena, type_sized(arena, TYPE_CHAR, length), &text, span);
}

static int32_t count_digits(Str text) {
    int32_t digits = 0;
    for (size_t i = 0; i < text.size; i++) digits += isdigit((unsigned char)text.data[i]) != 0;
    return digits;
}

static int32_t fraction_digits(Str text) {
    const char *point = memchr(text.data, '.', text.size);
    int32_t digits = 0;
    while (point && ++point < text.data + text.size && isdigit((unsigned char)*point)) digits++;
    return digits;
}

static Status bind_decimal(Arena *arena, const AstExpr *ast, const Expr **out, Error *err) {
    int32_t precision = MIN(count_digits(ast->text), TYPE_MAX_DECIMAL_DIGITS);
    int32_t scale = fraction_digits(ast->text);
    int128 value;
    if (scale > precision || decimal_parse(ast->text, precision, scale, &value) != PARSE_OK) {
        error_describe(err, ERR_SQL, ast->span, "this number has more than %d digits",
                       TYPE_MAX_DECIMAL_DIGITS);
        error_hint(err, "with an exponent, as in 1.5e0, it is a DOUBLE");
        return ERR_SQL;
    }
    *out = expr_literal(arena, type_decimal(arena, precision, scale), &value, ast->span);
    return OK;
}

static Status bind_number(Arena *arena, const AstExpr *ast, const Expr **out, Error *err) {
    Str text = ast->text;
    if (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size)) {
        double value;
        if (double_parse(text, &value) != PARSE_OK || isinf(value))
            return error_set(err, ERR_SQL, ast->span, "this number is too large for a DOUBLE");
        *out = expr_literal(arena, &DOUBLE_TYPE, &value, ast->span);
        return OK;
    }
    if (text.data[text.size - 1] == '.') text.size--;
    int64_t value;
    if (int_parse(text, &value) != PARSE_OK) return bind_decimal(arena, ast, out, err);
    int32_t narrow = (int32_t)value;
    *out = narrow == value ? expr_literal(arena, &INT_TYPE, &narrow, ast->span)
                           : expr_literal(arena, &BIGINT_TYPE, &value, ast->span);
    return OK;
}

static Status bind_temporal(Binder *binder, const AstExpr *ast, const Expr **out, Error *err) {
    TypeKind kind = ast->type->kind;
    int32_t precision = MIN(fraction_digits(ast->text), 9);
    const Type *type = kind == TYPE_DATE ? ast->type : type_sized(binder->arena, kind, precision);
    TRY(expr_cast(&binder->plan.exprs, text_literal(binder->arena, ast->text, ast->span), type,
                  CAST_EXPLICIT, ast->span, out, err));
    if ((*out)->kind == EXPR_LITERAL) return OK;
    error_describe(err, ERR_SQL, ast->span, "'%s' is not a valid %s", str_excerpt(ast->text).text,
                   kind == TYPE_DATE   ? "date"
                   : kind == TYPE_TIME ? "time"
                                       : "timestamp");
    error_hint(err, "write it like '%s'",
               kind == TYPE_DATE   ? "2024-03-01"
               : kind == TYPE_TIME ? "10:30:00"
                                   : "2024-03-01 10:30:00.250");
    return ERR_SQL;
}

Status bind_literal(Binder *binder, const AstExpr *ast, const Expr **out, Error *err) {
    Arena *arena = binder->arena;
    Span span = ast->span;
    switch (ast->kind) {
    case AST_NUMBER: return bind_number(arena, ast, out, err);
    case AST_TEMPORAL: return bind_temporal(binder, ast, out, err);
    case AST_STRING: *out = text_literal(arena, ast->text, span); break;
    case AST_BINARY:
        *out = expr_literal(arena, type_sized(arena, TYPE_BINARY, (int32_t)ast->text.size),
                            &ast->text, span);
        break;
    case AST_BOOLEAN:
        *out = expr_literal(arena, ast->type, &(int8_t){(int8_t)ast->value}, span);
        break;
    case AST_INTERVAL:
        *out = ast->type->kind == TYPE_INTERVAL_MONTHS
                   ? expr_literal(arena, ast->type, &(int32_t){(int32_t)ast->value}, span)
                   : expr_literal(arena, ast->type, &ast->value, span);
        break;
    default: *out = expr_null(arena, ast->type ? ast->type : &NULL_TYPE, span); break;
    }
    return OK;
}
