/* type.h: SQL types, and how a column stores each.
 *
 * Types are immutable and shared by pointer: the common ones are static, the rest live in the
 * arena of the plan that made them. Compare them with type_equal, never by address.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef enum {
    TYPE_NULL, /* Of a bare NULL, until its context gives it a type. */
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_DECIMAL, /* The unscaled value. */
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_CHAR, /* UTF-8, as is VARCHAR; a cast from bytes may leave it invalid. */
    TYPE_VARCHAR,
    TYPE_BINARY,
    TYPE_VARBINARY,
    TYPE_DATE,            /* Days since 1970. */
    TYPE_TIME,            /* Milliseconds since midnight. */
    TYPE_TIMESTAMP,       /* Wall time; see timestamp_at in column.h. */
    TYPE_TIMESTAMP_LTZ,   /* An instant, stored likewise. */
    TYPE_INTERVAL_MONTHS, /* Months. */
    TYPE_INTERVAL_MILLIS, /* Milliseconds. */
    TYPE_ARRAY,           /* One field: the element. */
    TYPE_MAP,             /* Two fields: key and value. */
    TYPE_MULTISET,        /* Stored as a MAP from the element to its INT count. */
    TYPE_ROW,
} TypeKind;

/* What Column.values holds. */
typedef enum {
    STORAGE_I8, /* BOOLEAN (0 or 1), TINYINT, NULL */
    STORAGE_I16,
    STORAGE_I32,  /* INT, DATE, TIME, INTERVAL_MONTHS */
    STORAGE_I64,  /* BIGINT, INTERVAL_MILLIS, timestamps of precision 3 or less */
    STORAGE_I128, /* DECIMAL, finer timestamps */
    STORAGE_F32,
    STORAGE_F64,
    STORAGE_STR,   /* Str */
    STORAGE_RANGE, /* Range, into the child columns */
    STORAGE_ROW,   /* Nothing: the child columns run alongside. */
} Storage;

enum { TYPE_MAX_LENGTH = INT32_MAX, TYPE_MAX_DECIMAL_DIGITS = 38 };

typedef struct Type Type;

typedef struct {
    const char *name;
    const Type *type;
} Field;

struct Type {
    TypeKind kind;
    bool not_null;
    int32_t precision; /* Digits of a DECIMAL or of a fraction of a second; a string's length. */
    int32_t scale;
    size_t field_count;
    const Field *fields;
    const struct FieldIndex *index; /* Of the names, in a wide row that type_row made. */
};

/* All nullable. STRING and BYTES have the greatest length; the timestamps have precision 3. */
extern const Type NULL_TYPE, BOOLEAN_TYPE, TINYINT_TYPE, SMALLINT_TYPE, INT_TYPE, BIGINT_TYPE,
    FLOAT_TYPE, DOUBLE_TYPE, STRING_TYPE, BYTES_TYPE, DATE_TYPE, TIME_TYPE, TIMESTAMP3_TYPE,
    TIMESTAMP_LTZ3_TYPE, INTERVAL_MONTHS_TYPE, INTERVAL_MILLIS_TYPE;

const Type *type_make(Arena *arena, Type type);
const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision);
const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale);
const Type *type_array(Arena *arena, const Type *element);
const Type *type_map(Arena *arena, const Type *key, const Type *value);
const Type *type_multiset(Arena *arena, const Type *element);
const Type *type_row(Arena *arena, const Field *fields, size_t count); /* Copies the array. */
const Type *type_with_not_null(Arena *arena, const Type *type, bool not_null);

/* Ignores nullability and field names, at every depth. */
bool type_equal(const Type *a, const Type *b);
/* The index of a ROW's field, or -1. */
int type_find_field(const Type *row, const char *name);
int type_find_field_from(const Type *row, size_t first, const char *name);

/* Flink's spelling: "DECIMAL(5, 2) NOT NULL". The outermost NOT NULL only if asked for. */
void type_write(Buffer *out, const Type *type, bool with_not_null);

/* For messages: type_name(type).text, shortened if need be, without the outermost NOT NULL. */
typedef struct {
    char text[160];
} TypeName;
TypeName type_name(const Type *type);

static inline bool type_is_integer(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_BIGINT;
}

static inline bool type_is_floating(const Type *type) {
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}

static inline bool type_is_number(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DOUBLE;
}

static inline bool type_is_text(const Type *type) {
    return type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR;
}

static inline bool type_is_binary(const Type *type) {
    return type->kind == TYPE_BINARY || type->kind == TYPE_VARBINARY;
}

static inline bool type_is_timestamp(const Type *type) {
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LTZ;
}

static inline bool type_is_interval(const Type *type) {
    return type->kind == TYPE_INTERVAL_MONTHS || type->kind == TYPE_INTERVAL_MILLIS;
}

static inline bool type_is_nested(const Type *type) {
    return type->kind >= TYPE_ARRAY;
}

Storage type_storage(const Type *type);
size_t storage_size(Storage storage); /* Bytes per value. */
