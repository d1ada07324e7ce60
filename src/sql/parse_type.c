/* parse_type.c: data types. */
#include "base/name_map.h"
#include "sql/grammar.h"

enum { MAX_FIELDS = 10000 };

/* A length or precision in parentheses, if one is there. */
static int32_t parse_size(Parser *p, const char *what, int32_t least, int32_t most,
                          int32_t fallback) {
    if (!parser_accept(p, "(")) return fallback;
    int32_t size = (int32_t)parser_integer(p, what, least, most);
    parser_expect(p, ")");
    return size;
}

static const Type *parse_sized(Parser *p, TypeKind kind, int32_t fallback) {
    return type_sized(p->arena, kind, parse_size(p, "the length", 1, TYPE_MAX_LENGTH, fallback));
}

static const Type *parse_decimal(Parser *p) {
    if (!parser_accept(p, "(")) return type_decimal(p->arena, 10, 0);
    int64_t precision = parser_integer(p, "the precision", 1, TYPE_MAX_DECIMAL_DIGITS);
    int64_t scale = parser_accept(p, ",") ? parser_integer(p, "the scale", 0, precision) : 0;
    parser_expect(p, ")");
    return type_decimal(p->arena, (int32_t)precision, (int32_t)scale);
}

static const Type *parse_time(Parser *p, TypeKind kind) {
    int32_t precision = parse_size(p, "the precision", 0, 9, kind == TYPE_TIME ? 0 : 6);
    Span start = parser_here(p);
    if (kind == TYPE_TIMESTAMP && parser_accept(p, "WITH LOCAL")) {
        parser_expect(p, "TIME ZONE");
        kind = TYPE_TIMESTAMP_LTZ;
    } else if (parser_accept(p, "WITHOUT")) {
        parser_expect(p, "TIME ZONE");
    } else if (parser_accept(p, "WITH TIME ZONE") &&
               parser_fail(p, parser_since(p, start), "WITH TIME ZONE is not supported")) {
        error_hint(p->err, "TIMESTAMP_LTZ holds an instant");
    }
    return type_sized(p->arena, kind, precision);
}

static const Type *parse_row(Parser *p) {
    LIST(Field) fields = {0};
    NameMap names = {0};
    if (parser_accept(p, "<>")) return type_make(p->arena, (Type){.kind = TYPE_ROW});
    const char *closer = parser_accept(p, "(") ? ")" : ">";
    if (closer[0] == '>') parser_expect(p, "<");
    do {
        AstName name = parser_column_name(p);
        if (name_map_put(p->arena, &names, name.text, 0) >= 0)
            parser_fail(p, name.span, "the field `%s` is defined twice", name.text);
        if (fields.count == MAX_FIELDS)
            parser_fail(p, name.span, "a ROW may have at most %d fields", MAX_FIELDS);
        LIST_PUSH(p->arena, &fields, (Field){name.text, parse_type(p)});
        if (parser_accept(p, "COMMENT") || parser_peek(p, 0)->kind == TOKEN_STRING)
            parser_string(p, "a comment");
    } while (parser_list_continues(p, closer));
    return type_row(p->arena, fields.items, fields.count);
}

static const Type *parse_collection(Parser *p, TypeKind kind) {
    parser_expect(p, "<");
    const Type *type = parse_type(p);
    if (kind == TYPE_MAP) {
        parser_expect(p, ",");
        type = type_map(p->arena, type, parse_type(p));
    } else {
        type = kind == TYPE_ARRAY ? type_array(p->arena, type) : type_multiset(p->arena, type);
    }
    parser_expect(p, ">");
    return type;
}

/* A spelling that starts another comes after it. */
static const struct {
    const char *phrase;
    TypeKind kind;
    const Type *type; /* If it takes no parameters. */
} spellings[] = {
    {"STRING", .type = &STRING_TYPE},
    {"BYTES", .type = &BYTES_TYPE},
    {"BOOLEAN", .type = &BOOLEAN_TYPE},
    {"TINYINT", .type = &TINYINT_TYPE},
    {"SMALLINT", .type = &SMALLINT_TYPE},
    {"INT", .type = &INT_TYPE},
    {"INTEGER", .type = &INT_TYPE},
    {"BIGINT", .type = &BIGINT_TYPE},
    {"FLOAT", .type = &FLOAT_TYPE},
    {"REAL", .type = &FLOAT_TYPE},
    {"DOUBLE PRECISION", .type = &DOUBLE_TYPE},
    {"DOUBLE", .type = &DOUBLE_TYPE},
    {"DATE", .type = &DATE_TYPE},
    {"DECIMAL", .kind = TYPE_DECIMAL},
    {"DEC", .kind = TYPE_DECIMAL},
    {"NUMERIC", .kind = TYPE_DECIMAL},
    {"VARCHAR", .kind = TYPE_VARCHAR},
    {"CHARACTER VARYING", .kind = TYPE_VARCHAR},
    {"CHAR VARYING", .kind = TYPE_VARCHAR},
    {"CHARACTER", .kind = TYPE_CHAR},
    {"CHAR", .kind = TYPE_CHAR},
    {"VARBINARY", .kind = TYPE_VARBINARY},
    {"BINARY VARYING", .kind = TYPE_VARBINARY},
    {"BINARY", .kind = TYPE_BINARY},
    {"TIME", .kind = TYPE_TIME},
    {"TIMESTAMP", .kind = TYPE_TIMESTAMP},
    {"TIMESTAMP_LTZ", .kind = TYPE_TIMESTAMP_LTZ},
    {"INTERVAL", .kind = TYPE_INTERVAL_MILLIS},
    {"ARRAY", .kind = TYPE_ARRAY},
    {"MAP", .kind = TYPE_MAP},
    {"MULTISET", .kind = TYPE_MULTISET},
    {"ROW", .kind = TYPE_ROW},
};

static void refuse_type(Parser *p) {
    static const char *const foreign[][2] = {
        {"TEXT", "STRING"},  {"LONG", "BIGINT"}, {"DATETIME", "TIMESTAMP(3)"},
        {"BOOL", "BOOLEAN"}, {"BLOB", "BYTES"},  {"STRUCT", "ROW"},
    };
    const Token *token = parser_peek(p, 0);
    if (parser_choose(p, PHRASES("RAW", "VARIANT", "STRUCTURED")) >= 0) {
        parser_fail(p, token->span, "the type %s is not supported", token->key);
        return;
    }
    if (!parser_expected(p, "a data type") || token->kind != TOKEN_WORD) return;
    Nearest nearest = {.wanted = token->key};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) nearest_offer(&nearest, spellings[i].phrase);
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (token_is(token, foreign[i][0])) nearest.best = foreign[i][1];
    if (nearest.best) error_hint(p->err, "did you mean %s?", nearest.best);
}

static const Type *parse_base_type(Parser *p) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (!parser_accept(p, spellings[i].phrase)) continue;
        TypeKind kind = spellings[i].kind;
        switch (kind) {
        case TYPE_DECIMAL: return parse_decimal(p);
        case TYPE_CHAR:
        case TYPE_BINARY: return parse_sized(p, kind, 1);
        case TYPE_VARCHAR:
        case TYPE_VARBINARY: return parse_sized(p, kind, TYPE_MAX_LENGTH);
        case TYPE_TIME:
        case TYPE_TIMESTAMP:
        case TYPE_TIMESTAMP_LTZ: return parse_time(p, kind);
        case TYPE_INTERVAL_MILLIS: return parse_interval_type(p);
        case TYPE_ARRAY:
        case TYPE_MAP:
        case TYPE_MULTISET: return parse_collection(p, kind);
        case TYPE_ROW: return parse_row(p);
        default: return spellings[i].type;
        }
    }
    refuse_type(p);
    return &NULL_TYPE;
}

const Type *parse_type(Parser *p) {
    size_t nesting = p->nesting;
    parser_descend(p);
    const Type *type = parse_base_type(p);
    for (;;) {
        bool not_null = parser_choose(p, PHRASES("NOT NULL", "NULL")) == 0;
        type = type_with_not_null(p->arena, type, not_null);
        int suffix = parser_choose(p, PHRASES("ARRAY", "MULTISET"));
        if (suffix < 0) break;
        parser_descend(p);
        type = suffix ? type_multiset(p->arena, type) : type_array(p->arena, type);
    }
    p->nesting = nesting;
    return type;
}
