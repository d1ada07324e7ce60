#include "function/json/document.h"

#include "base/cursor.h"
#include "base/json_escape.h"
#include "function/text/text.h"

/* Parsing. Each step takes the text that is left and returns what it leaves: TEXT_NULL if it is
 * malformed. Going by value keeps that in registers. */

static ALWAYS_INLINE Str skip_space(Str rest) {
    while (rest.size && UNLIKELY((uint8_t)*rest.data <= ' ') &&
           (*rest.data == ' ' || *rest.data == '\n' || *rest.data == '\r' || *rest.data == '\t'))
        rest = str_from(rest, 1);
    return rest;
}

static ALWAYS_INLINE bool take_token(Str *rest, char token) {
    *rest = skip_space(*rest);
    return cursor_take(rest, token);
}

/* The size of the escape that the text starts with; 0 if it is malformed. */
static size_t escape_size(Str text) {
    if (text.size < 2 || text.data[0] != '\\' || !text.data[1]) return 0;
    if (text.data[1] != 'u') return strchr("\"\\/bfnrt", text.data[1]) ? 2 : 0;
    for (size_t i = 2; i < 6; i++)
        if (i >= text.size || hex_digit_value(text.data[i]) < 0) return 0;
    return 6;
}

static NOINLINE Str parse_escaped_string(Arena *arena, Str rest, Str *out) {
    size_t size = 0;
    for (;;) {
        uint32_t special = json_ascii_to_escape(simd_load(rest.data + size));
        size += special ? (size_t)__builtin_ctz(special) : SIMD_BYTES;
        if (size >= rest.size) return TEXT_NULL;
        if (!special) continue;
        if (rest.data[size] == '"') break;
        size_t escape = escape_size(str_from(rest, size));
        if (!escape) return TEXT_NULL;
        size += escape;
    }
    *out = json_unescape_copy(arena, text_until(rest, size));
    return str_from(rest, size + 1);
}

/* What follows an opening quote. */
static ALWAYS_INLINE Str parse_string(Arena *arena, Str rest, Str *out) {
    for (size_t at = 0; at < rest.size; at += SIMD_BYTES) {
        uint32_t special = json_ascii_to_escape(simd_load(rest.data + at));
        if (!special) continue;
        size_t size = at + (size_t)__builtin_ctz(special);
        if (UNLIKELY(size >= rest.size || rest.data[size] != '"')) break;
        *out = text_until(rest, size);
        return str_from(rest, size + 1);
    }
    return parse_escaped_string(arena, rest, out);
}

/* Without a branch for each, whose count the processor cannot foresee. */
static ALWAYS_INLINE bool take_digits(Str *rest) {
    size_t count = 0;
    for (unsigned more = 8; more == 8 && count < rest->size; count += more) {
        uint64_t ignored;
        more = digits_scan_word(rest->data + count, &ignored);
    }
    *rest = str_from(*rest, MIN(count, rest->size));
    return count;
}

static ALWAYS_INLINE bool take_number(Str *rest) {
    cursor_take(rest, '-');
    if (!cursor_take(rest, '0') && !take_digits(rest)) return false;
    if (cursor_take(rest, '.') && !take_digits(rest)) return false;
    if (!cursor_take(rest, 'e') && !cursor_take(rest, 'E')) return true;
    cursor_take_sign(rest);
    return take_digits(rest);
}

static ALWAYS_INLINE bool take_literal(Str *rest, Str word) {
    if (!str_starts_with(*rest, word)) return false;
    *rest = str_from(*rest, word.size);
    return true;
}

static ALWAYS_INLINE Str parse_unquoted(Str text, JsonNode *node) {
    Str rest = text;
    if (take_literal(&rest, STR("true")) || take_literal(&rest, STR("false"))) {
        node->kind = JSON_KIND_BOOLEAN;
    } else if (!take_literal(&rest, STR("null"))) {
        node->kind = JSON_KIND_NUMBER;
        if (!take_number(&rest)) return TEXT_NULL;
    }
    node->text = text_until(text, text.size - rest.size);
    return rest.size && (is_letter(*rest.data) || is_digit(*rest.data)) ? TEXT_NULL : rest;
}

/* It is valid until the next is added. */
static ALWAYS_INLINE JsonNode *add_node(JsonParser *parser) {
    LIST_PUSH(parser->arena, &parser->nodes, (JsonNode){.extent = 1});
    return &parser->nodes.items[parser->nodes.count - 1];
}

static Str parse_children(JsonParser *parser, Str rest, bool is_object, int depth);

/* Fills the latest node. */
static ALWAYS_INLINE Str parse_value(JsonParser *parser, Str rest, JsonNode *node, int depth) {
    if (take_token(&rest, '"')) {
        node->kind = JSON_KIND_STRING;
        return parse_string(parser->arena, rest, &node->text);
    }
    bool is_object = cursor_take(&rest, '{');
    if (!is_object && !cursor_take(&rest, '[')) return parse_unquoted(rest, node);
    node->kind = is_object ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
    return depth == JSON_MAX_DEPTH ? TEXT_NULL : parse_children(parser, rest, is_object, depth + 1);
}

/* Those of the latest node. */
static Str parse_children(JsonParser *parser, Str rest, bool is_object, int depth) {
    size_t parent = parser->nodes.count - 1;
    uint32_t count = 0;
    for (; !take_token(&rest, is_object ? '}' : ']'); count++) {
        if (count && !cursor_take(&rest, ',')) return TEXT_NULL;
        JsonNode *node = add_node(parser);
        if (is_object) {
            if (!take_token(&rest, '"')) return TEXT_NULL;
            rest = parse_string(parser->arena, rest, &node->key);
            if (!take_token(&rest, ':')) return TEXT_NULL;
        }
        rest = parse_value(parser, rest, node, depth);
        if (!rest.data) return TEXT_NULL;
    }
    parser->nodes.items[parent].count = count;
    parser->nodes.items[parent].extent = parser->nodes.count - parent;
    return rest;
}

const JsonNode *json_parse(JsonParser *parser, Str text) {
    parser->nodes.count = 0;
    parser->rest = skip_space(parse_value(parser, text, add_node(parser), 0));
    return parser->rest.data ? parser->nodes.items : NULL;
}

const JsonNode *json_parse_whole(JsonParser *parser, Str text) {
    const JsonNode *root = json_parse(parser, text);
    return parser->rest.size ? NULL : root;
}

/* Writing. */

static int compare_members(const void *first, const void *second) {
    const JsonMember *a = first, *b = second;
    int order = str_compare(a->key, b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void sort_members(JsonMember *members, size_t count) {
    enum { FEW = 12 };
    if (count > FEW) {
        qsort(members, count, sizeof *members, compare_members);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        JsonMember member = members[i];
        size_t place = i;
        for (; place && compare_members(&members[place - 1], &member) > 0; place--)
            members[place] = members[place - 1];
        members[place] = member;
    }
}

size_t json_sort_members(JsonMember *members, size_t count) {
    sort_members(members, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !str_equal(members[i].key, members[i + 1].key))
            members[kept++] = members[i];
    return kept;
}

void json_write_string(Buffer *out, Str text) {
    buffer_add_char(out, '"');
    json_escape(out, text, false);
    buffer_add_char(out, '"');
}

/* The digits of whole and fraction, side by side, from `first` to `end`. */
static void write_digits(Buffer *out, Str whole, Str fraction, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        buffer_add_char(out, i < whole.size ? whole.data[i] : fraction.data[i - whole.size]);
}

void json_write_number(Buffer *out, Str text) {
    Str rest = text;
    bool negative = cursor_take(&rest, '-');
    Str whole = cursor_take_digits(&rest);
    cursor_take(&rest, '.');
    Str fraction = cursor_take_digits(&rest);
    int64_t exponent = 0;
    bool stays = rest.size ? int_parse(str_from(rest, 1), &exponent) != PARSE_OK ||
                                 exponent != (int32_t)exponent
                           : whole.data[0] != '0';
    if (stays) {
        buffer_add(out, text);
        return;
    }
    size_t first = 0, end = whole.size + fraction.size;
    if (whole.data[0] == '0')
        for (first = 1; first < end && fraction.data[first - 1] == '0';) first++;
    if (negative && first < end) buffer_add_char(out, '-');
    first = MIN(first, end - 1);
    int64_t scale = (int64_t)fraction.size - exponent;
    int64_t magnitude = (int64_t)(end - first) - 1 - scale; /* The first digit's power of ten. */
    bool scientific = scale < 0 || magnitude < -6;
    size_t point = first + (size_t)(scientific ? 1 : MAX(magnitude + 1, 0));
    write_digits(out, whole, fraction, first, point);
    if (point == first) {
        buffer_append(out, "0.00000", (size_t)(1 - magnitude));
    } else if (point < end) {
        buffer_add_char(out, '.');
    }
    write_digits(out, whole, fraction, point, end);
    if (scientific) buffer_printf(out, "E%+lld", (long long)magnitude);
}

static void write_object(JsonWriter *writer, const JsonNode *object) {
    JsonMember *members = arena_alloc(writer->arena, object->count * sizeof *members);
    size_t count = 0;
    FOR_EACH_CHILD (child, object)
        members[count++] = (JsonMember){child->key, (size_t)(child - object)};
    count = json_sort_members(members, count);
    writer->met_duplicate |= count < object->count;
    buffer_add_char(writer->out, '{');
    for (size_t i = 0; i < count; i++) {
        json_write_key(writer->out, members, i);
        json_write(writer, object + members[i].index);
    }
    buffer_add_char(writer->out, '}');
}

void json_write_key(Buffer *out, const JsonMember *members, size_t index) {
    if (index) buffer_add_char(out, ',');
    json_write_string(out, members[index].key);
    buffer_add_char(out, ':');
}

void json_write(JsonWriter *writer, const JsonNode *node) {
    switch (node->kind) {
    case JSON_KIND_NULL:
    case JSON_KIND_BOOLEAN: buffer_add(writer->out, node->text); break;
    case JSON_KIND_NUMBER: writer->write_number(writer->out, node->text); break;
    case JSON_KIND_STRING: json_write_string(writer->out, node->text); break;
    case JSON_KIND_OBJECT: write_object(writer, node); break;
    case JSON_KIND_ARRAY:
        buffer_add_char(writer->out, '[');
        FOR_EACH_CHILD (child, node) {
            if (child > node + 1) buffer_add_char(writer->out, ',');
            json_write(writer, child);
        }
        buffer_add_char(writer->out, ']');
        break;
    }
}
