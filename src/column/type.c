#include "column/type.h"

#include "base/name_map.h"
#include "column/column.h"

#include <stdio.h>

const Type NULL_TYPE = {.kind = TYPE_NULL};
const Type BOOLEAN_TYPE = {.kind = TYPE_BOOLEAN};
const Type TINYINT_TYPE = {.kind = TYPE_TINYINT};
const Type SMALLINT_TYPE = {.kind = TYPE_SMALLINT};
const Type INT_TYPE = {.kind = TYPE_INT};
const Type BIGINT_TYPE = {.kind = TYPE_BIGINT};
const Type FLOAT_TYPE = {.kind = TYPE_FLOAT};
const Type DOUBLE_TYPE = {.kind = TYPE_DOUBLE};
const Type STRING_TYPE = {.kind = TYPE_VARCHAR, .precision = TYPE_MAX_LENGTH};
const Type BYTES_TYPE = {.kind = TYPE_VARBINARY, .precision = TYPE_MAX_LENGTH};
const Type DATE_TYPE = {.kind = TYPE_DATE};
const Type TIME_TYPE = {.kind = TYPE_TIME};
const Type TIMESTAMP3_TYPE = {.kind = TYPE_TIMESTAMP, .precision = 3};
const Type TIMESTAMP_LTZ3_TYPE = {.kind = TYPE_TIMESTAMP_LTZ, .precision = 3};
const Type INTERVAL_MONTHS_TYPE = {.kind = TYPE_INTERVAL_MONTHS};
const Type INTERVAL_MILLIS_TYPE = {.kind = TYPE_INTERVAL_MILLIS};

static const struct {
    const char *name;
    Storage storage;
} kinds[] = {
    [TYPE_NULL] = {"NULL", STORAGE_I8},
    [TYPE_BOOLEAN] = {"BOOLEAN", STORAGE_I8},
    [TYPE_TINYINT] = {"TINYINT", STORAGE_I8},
    [TYPE_SMALLINT] = {"SMALLINT", STORAGE_I16},
    [TYPE_INT] = {"INT", STORAGE_I32},
    [TYPE_BIGINT] = {"BIGINT", STORAGE_I64},
    [TYPE_DECIMAL] = {"DECIMAL", STORAGE_I128},
    [TYPE_FLOAT] = {"FLOAT", STORAGE_F32},
    [TYPE_DOUBLE] = {"DOUBLE", STORAGE_F64},
    [TYPE_CHAR] = {"CHAR", STORAGE_STR},
    [TYPE_VARCHAR] = {"VARCHAR", STORAGE_STR},
    [TYPE_BINARY] = {"BINARY", STORAGE_STR},
    [TYPE_VARBINARY] = {"VARBINARY", STORAGE_STR},
    [TYPE_DATE] = {"DATE", STORAGE_I32},
    [TYPE_TIME] = {"TIME", STORAGE_I32},
    [TYPE_TIMESTAMP] = {"TIMESTAMP", STORAGE_I64},
    [TYPE_TIMESTAMP_LTZ] = {"TIMESTAMP_LTZ", STORAGE_I64},
    [TYPE_INTERVAL_MONTHS] = {"INTERVAL MONTH", STORAGE_I32},
    [TYPE_INTERVAL_MILLIS] = {"INTERVAL SECOND(3)", STORAGE_I64},
    [TYPE_ARRAY] = {"ARRAY", STORAGE_RANGE},
    [TYPE_MAP] = {"MAP", STORAGE_RANGE},
    [TYPE_MULTISET] = {"MULTISET", STORAGE_RANGE},
    [TYPE_ROW] = {"ROW", STORAGE_ROW},
};

Storage type_storage(const Type *type) {
    return type_is_timestamp(type) && type->precision > 3 ? STORAGE_I128
                                                          : kinds[type->kind].storage;
}

size_t storage_size(Storage storage) {
    static const size_t sizes[] = {
        [STORAGE_I8] = 1,  [STORAGE_I16] = 2,           [STORAGE_I32] = 4,
        [STORAGE_I64] = 8, [STORAGE_I128] = 16,         [STORAGE_F32] = 4,
        [STORAGE_F64] = 8, [STORAGE_STR] = sizeof(Str), [STORAGE_RANGE] = sizeof(Range),
        [STORAGE_ROW] = 0,
    };
    return sizes[storage];
}

const Type *type_make(Arena *arena, Type type) {
    return arena_copy(arena, &type, sizeof type);
}

const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision) {
    return type_make(arena, (Type){.kind = kind, .precision = precision});
}

const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale) {
    return type_make(arena, (Type){.kind = TYPE_DECIMAL, .precision = precision, .scale = scale});
}

typedef struct FieldIndex {
    NameMap first;
    int next[]; /* For each field, the next one of its name, or -1. */
} FieldIndex;

static const FieldIndex *index_names(Arena *arena, const Field *fields, size_t count) {
    enum { MOST_SCANNED_FIELDS = 32 };
    if (count <= MOST_SCANNED_FIELDS) return NULL;
    FieldIndex *index = arena_zeroed(arena, sizeof *index + count * sizeof *index->next);
    for (size_t i = count; i-- > 0;)
        if (fields[i].name)
            index->next[i] = name_map_put(arena, &index->first, fields[i].name, (int)i);
    return index;
}

static const Type *nested(Arena *arena, TypeKind kind, const Field *fields, size_t count) {
    Type type = {.kind = kind, .field_count = count, .index = index_names(arena, fields, count)};
    type.fields = arena_copy(arena, fields, count * sizeof *fields);
    return type_make(arena, type);
}

const Type *type_array(Arena *arena, const Type *element) {
    return nested(arena, TYPE_ARRAY, &(Field){"element", element}, 1);
}

const Type *type_map(Arena *arena, const Type *key, const Type *value) {
    return nested(arena, TYPE_MAP, (Field[]){{"key", key}, {"value", value}}, 2);
}

const Type *type_multiset(Arena *arena, const Type *element) {
    return nested(arena, TYPE_MULTISET, (Field[]){{"element", element}, {"count", &INT_TYPE}}, 2);
}

const Type *type_row(Arena *arena, const Field *fields, size_t count) {
    return nested(arena, TYPE_ROW, fields, count);
}

const Type *type_with_not_null(Arena *arena, const Type *type, bool not_null) {
    if (type->not_null == not_null) return type;
    Type copy = *type;
    copy.not_null = not_null;
    return type_make(arena, copy);
}

bool type_equal(const Type *a, const Type *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (!type_equal(a->fields[i].type, b->fields[i].type)) return false;
    return true;
}

int type_find_field_from(const Type *row, size_t first, const char *name) {
    if (row->index) {
        int at = name_map_get(&row->index->first, name);
        while (at >= 0 && at < (int)first) at = row->index->next[at];
        return at < (int)row->field_count ? at : -1; /* A copy of the row may be cut short. */
    }
    for (size_t i = first; i < row->field_count; i++)
        if (strcmp(row->fields[i].name, name) == 0) return (int)i;
    return -1;
}

int type_find_field(const Type *row, const char *name) {
    return type_find_field_from(row, 0, name);
}

static void write_fields(Buffer *out, const Type *type) {
    size_t count = type->kind == TYPE_MULTISET ? 1 : type->field_count;
    buffer_add_char(out, '<');
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_add(out, STR(", "));
        if (type->kind == TYPE_ROW) {
            buffer_add_char(out, '`');
            for (const char *c = type->fields[i].name; *c; c++)
                buffer_add(out, *c == '`' ? STR("``") : (Str){c, 1});
            buffer_add(out, STR("` "));
        }
        type_write(out, type->fields[i].type, true);
    }
    buffer_add_char(out, '>');
}

void type_write(Buffer *out, const Type *type, bool with_not_null) {
    const char *name = kinds[type->kind].name;
    bool sized = type_is_text(type) || type_is_binary(type);
    if (type->kind == TYPE_VARCHAR && type->precision == TYPE_MAX_LENGTH) {
        buffer_add(out, STR("STRING"));
    } else if (type->kind == TYPE_VARBINARY && type->precision == TYPE_MAX_LENGTH) {
        buffer_add(out, STR("BYTES"));
    } else if (type->kind == TYPE_DECIMAL) {
        buffer_printf(out, "%s(%d, %d)", name, type->precision, type->scale);
    } else if (sized || type_is_timestamp(type) || type->kind == TYPE_TIME) {
        buffer_printf(out, "%s(%d)", name, type->precision);
    } else {
        buffer_add_cstr(out, name);
        if (type_is_nested(type)) write_fields(out, type);
    }
    if (with_not_null && type->not_null) buffer_add(out, STR(" NOT NULL"));
}

TypeName type_name(const Type *type) {
    Buffer text = {0};
    type_write(&text, type, false);
    TypeName name;
    int room = (int)(sizeof name.text - sizeof "...");
    snprintf(name.text, sizeof name.text, "%.*s%s", room, buffer_cstr(&text),
             text.size > (size_t)room ? "..." : "");
    buffer_free(&text);
    return name;
}
