/* import_schema.c: Arrow's types as SQL's, and the arrays that go with them. */
#include "api/arrow/import.h"
#include "sql/parser.h"

#define CONVERT_HINT "convert it to another Arrow type, or leave it out"

typedef struct {
    const char *format;
    const Type *type;
    size_t width;
    int64_t per_second;
    ArrowLayout layout;
    bool is_unsigned;
} Spelling;

static const Spelling SPELLINGS[] = {
    {"n", &NULL_TYPE, .layout = LAYOUT_NULL},
    {"b", &BOOLEAN_TYPE, .layout = LAYOUT_BITS},
    {"c", &TINYINT_TYPE, 1, .layout = LAYOUT_PLAIN},
    {"s", &SMALLINT_TYPE, 2, .layout = LAYOUT_PLAIN},
    {"i", &INT_TYPE, 4, .layout = LAYOUT_PLAIN},
    {"l", &BIGINT_TYPE, 8, .layout = LAYOUT_PLAIN},
    {"C", &SMALLINT_TYPE, 1, .layout = LAYOUT_INTEGERS, .is_unsigned = true},
    {"S", &INT_TYPE, 2, .layout = LAYOUT_INTEGERS, .is_unsigned = true},
    {"I", &BIGINT_TYPE, 4, .layout = LAYOUT_INTEGERS, .is_unsigned = true},
    {"L", &BIGINT_TYPE, 8, .layout = LAYOUT_INTEGERS, .is_unsigned = true},
    {"e", &FLOAT_TYPE, 2, .layout = LAYOUT_HALVES},
    {"f", &FLOAT_TYPE, 4, .layout = LAYOUT_PLAIN},
    {"g", &DOUBLE_TYPE, 8, .layout = LAYOUT_PLAIN},
    {"u", &STRING_TYPE, 4, .layout = LAYOUT_BYTES},
    {"U", &STRING_TYPE, 8, .layout = LAYOUT_BYTES},
    {"vu", &STRING_TYPE, .layout = LAYOUT_BYTE_VIEWS},
    {"z", &BYTES_TYPE, 4, .layout = LAYOUT_BYTES},
    {"Z", &BYTES_TYPE, 8, .layout = LAYOUT_BYTES},
    {"vz", &BYTES_TYPE, .layout = LAYOUT_BYTE_VIEWS},
    {"tdD", &DATE_TYPE, 4, .layout = LAYOUT_PLAIN},
    {"tdm", &DATE_TYPE, 8, 1000, .layout = LAYOUT_INTEGERS},
    {"tiM", &INTERVAL_MONTHS_TYPE, 4, .layout = LAYOUT_PLAIN},
    {"tiD", &INTERVAL_MILLIS_TYPE, 8, .layout = LAYOUT_DAY_TIMES},
    {"tin", &INTERVAL_MONTHS_TYPE, 16, .layout = LAYOUT_MONTH_DAY_NANOS},
    {"+l", NULL, 4, .layout = LAYOUT_LISTS},
    {"+L", NULL, 8, .layout = LAYOUT_LISTS},
    {"+m", NULL, 4, .layout = LAYOUT_LISTS},
    {"+vl", NULL, 4, .layout = LAYOUT_LIST_VIEWS},
    {"+vL", NULL, 8, .layout = LAYOUT_LIST_VIEWS},
    {"+s", NULL, .layout = LAYOUT_STRUCTS},
    {"+r", NULL, .layout = LAYOUT_RUNS},
};

/* Reads up to `most` numbers with commas between, which must be all the text. Returns how many. */
static size_t read_numbers(const char *text, long *out, size_t most) {
    for (size_t count = 0; count < most; count++) {
        char *end;
        out[count] = strtol(text, &end, 10);
        if (end == text || (*end && *end != ',')) break;
        if (!*end) return count + 1;
        text = end + 1;
    }
    return 0;
}

static bool read_decimal(Arena *arena, const char *text, ArrowReader *out) {
    long numbers[3] = {0, 0, 128};
    if (read_numbers(text, numbers, 3) < 2) return false;
    long precision = numbers[0], scale = numbers[1], bits = numbers[2];
    if (precision < 1 || scale < 0 || MAX(precision, scale) > TYPE_MAX_DECIMAL_DIGITS) return false;
    *out =
        (ArrowReader){.layout = LAYOUT_INTEGERS,
                      .type = type_decimal(arena, (int32_t)MAX(precision, scale), (int32_t)scale),
                      .width = (size_t)bits / 8};
    return bits == 32 || bits == 64 || bits == 128 || bits == 256;
}

/* "tt", "tD" or "ts", then a unit, and for a timestamp ":" and any zone. */
static bool read_time(Arena *arena, const char *format, ArrowReader *out) {
    static const char units[] = "smun";
    const char *unit = format[1] && format[2] ? strchr(units, format[2]) : NULL;
    if (!unit || format[3] != (format[1] == 's' ? ':' : '\0')) return false;
    int32_t precision = 3 * (int32_t)(unit - units);
    *out = (ArrowReader){.layout = LAYOUT_INTEGERS, .width = 8, .per_second = 1};
    for (int32_t i = 0; i < precision; i++) out->per_second *= 10;
    if (format[1] == 's') {
        out->type = type_sized(arena, format[4] ? TYPE_TIMESTAMP_LTZ : TYPE_TIMESTAMP, precision);
    } else if (format[1] == 't') {
        out->type = type_sized(arena, TYPE_TIME, MIN(precision, 3));
        out->width = precision > 3 ? 8 : 4;
    } else if (format[1] == 'D') {
        out->type = &INTERVAL_MILLIS_TYPE;
    }
    return out->type != NULL;
}

static bool read_format(Arena *arena, const char *format, ArrowReader *out) {
    for (const Spelling *it = SPELLINGS; it < SPELLINGS + COUNT_OF(SPELLINGS); it++) {
        if (strcmp(format, it->format) != 0) continue;
        *out = (ArrowReader){it->layout, it->type, it->width, it->is_unsigned,
                             .per_second = it->per_second};
        return true;
    }
    if (strncmp(format, "d:", 2) == 0) return read_decimal(arena, format + 2, out);
    if (format[0] == 't') return read_time(arena, format, out);
    bool is_list = format[0] == '+';
    long size;
    if (strncmp(format + is_list, "w:", 2) != 0 || !read_numbers(format + is_list + 2, &size, 1) ||
        size < 0 || size > INT32_MAX)
        return false;
    *out = (ArrowReader){is_list ? LAYOUT_FIXED_LISTS : LAYOUT_FIXED_BYTES,
                         is_list ? NULL : &BYTES_TYPE, .width = (size_t)size};
    return true;
}

static Status refuse_format(const char *format, Error *err) {
    const char *name = strncmp(format, "+u", 2) == 0   ? "union"
                       : strncmp(format, "d:", 2) == 0 ? "decimal with over 38 digits or a "
                                                         "negative scale"
                                                       : "type";
    error_describe(err, ERR_SQL, NO_SPAN, "SQL has no type for an Arrow %s (format '%s')", name,
                   str_excerpt(str_of(format)).text);
    error_hint(err, CONVERT_HINT);
    return ERR_SQL;
}

static Status refuse_schema(const char *why, Error *err) {
    return error_set(err, ERR_SQL, NO_SPAN, "the Arrow schema is not valid: %s", why);
}

static bool is_index(const ArrowReader *reader) {
    return reader->layout != LAYOUT_DICTIONARY && reader->layout != LAYOUT_RUNS && reader->type &&
           type_is_integer(reader->type);
}

static Status find_nested_type(Arena *arena, const struct ArrowSchema *schema, ArrowReader *out,
                               Error *err) {
    const ArrowReader *children = out->children;
    if (out->layout == LAYOUT_STRUCTS) {
        Field *fields = ARENA_ARRAY(arena, Field, out->child_count);
        for (size_t i = 0; i < out->child_count; i++) {
            const char *name = schema->children[i]->name;
            fields[i] = (Field){name && *name ? arena_cstr(arena, str_of(name))
                                              : arena_printf(arena, "f%zu", i),
                                children[i].type};
        }
        out->type = type_row(arena, fields, out->child_count);
    } else if (out->layout == LAYOUT_RUNS) {
        if (out->child_count != 2 || !is_index(&children[0]))
            return refuse_schema("runs need integer ends, and values", err);
        out->type = children[1].type;
    } else if (out->child_count != 1) {
        return refuse_schema("a list or a map needs one child", err);
    } else if (strcmp(schema->format, "+m") != 0) {
        out->type = type_array(arena, children->type);
    } else if (children->layout == LAYOUT_STRUCTS && children->child_count == 2) {
        out->type = type_map(arena, children->children[0].type, children->children[1].type);
    } else {
        return refuse_schema("a map needs a struct of a key and a value", err);
    }
    return OK;
}

static Status make_reader(Arena *arena, const struct ArrowSchema *schema, int depth,
                          ArrowReader *out, Error *err) {
    if (!schema || !schema->release || !schema->format)
        return refuse_schema("it is missing or released", err);
    if (schema->n_children < 0 || (schema->n_children && !schema->children))
        return refuse_schema("its children are missing", err);
    if (depth > SQL_MAX_NESTING)
        return error_set(err, ERR_SQL, NO_SPAN, "types nest more than %d deep", SQL_MAX_NESTING);
    if (!read_format(arena, schema->format, out)) return refuse_format(schema->format, err);
    if (schema->dictionary) {
        if (!is_index(out)) return refuse_schema("a dictionary needs integer indices", err);
        out->layout = LAYOUT_DICTIONARY;
        out->children = ARENA_NEW(arena, ArrowReader);
        TRY(make_reader(arena, schema->dictionary, depth + 1, out->children, err));
        out->type = out->children->type;
    }
    if (out->type) return OK;
    out->child_count = (size_t)schema->n_children;
    out->children = ARENA_ARRAY(arena, ArrowReader, out->child_count);
    for (size_t i = 0; i < out->child_count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        if (make_reader(arena, child, depth + 1, &out->children[i], err) == OK) continue;
        if (!depth && child && child->release && child->name)
            error_context(err, "the column `%s`", str_excerpt(str_of(child->name)).text);
        return ERR_SQL;
    }
    return find_nested_type(arena, schema, out, err);
}

Status arrow_reader_make(Arena *arena, const struct ArrowSchema *schema, ArrowReader *out,
                         Error *err) {
    return make_reader(arena, schema, 0, out, err);
}

static int64_t least_buffers(ArrowLayout layout) {
    switch (layout) {
    case LAYOUT_NULL:
    case LAYOUT_RUNS: return 0;
    case LAYOUT_FIXED_LISTS:
    case LAYOUT_STRUCTS: return 1;
    case LAYOUT_BYTES:
    case LAYOUT_BYTE_VIEWS:
    case LAYOUT_LIST_VIEWS: return 3;
    default: return 2;
    }
}

static bool has_parts(const ArrowReader *reader, const struct ArrowArray *array) {
    int64_t buffers = least_buffers(reader->layout);
    if (!array || array->length < 0 || array->offset < 0 || array->n_buffers < buffers ||
        (buffers && !array->buffers) || array->n_children != (int64_t)reader->child_count ||
        (array->n_children && !array->children))
        return false;
    bool may_be_empty = !array->length || (reader->layout == LAYOUT_FIXED_BYTES && !reader->width);
    if (buffers > 1 && !may_be_empty &&
        (!array->buffers[1] || (reader->layout == LAYOUT_LIST_VIEWS && !array->buffers[2])))
        return false;
    for (size_t i = 0; i < reader->child_count; i++)
        if (!has_parts(&reader->children[i], array->children[i])) return false;
    return reader->layout != LAYOUT_DICTIONARY || has_parts(reader->children, array->dictionary);
}

Status arrow_check(const ArrowReader *reader, const struct ArrowArray *array, Error *err) {
    if (array && array->release && has_parts(reader, array)) return OK;
    return error_set(err, ERR_DATA, NO_SPAN, "an Arrow array does not match its schema");
}
