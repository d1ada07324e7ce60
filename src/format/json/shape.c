#include "format/json/shape.h"

enum { LONGEST_LITERAL = 2 * SIMD_BYTES };
_Static_assert((int)LONGEST_LITERAL <= (int)READ_PADDING,
               "a literal may be compared at the last token");

static bool holds_scalar(const char *text, const JsonToken *token) {
    return text[*token] == ':' && json_after(text, token) != text + token[1];
}

/* Adds a literal, or two, for the text from `first` to `last`, which are both part of it. */
static void add_literals(JsonShape *shape, const char *text, const JsonToken *start,
                         const JsonToken *first, const JsonToken *last) {
    size_t size = *last + 1 - *first;
    for (size_t skip = 0; skip < size; skip += SIMD_BYTES) {
        JsonLiteral literal = {.token = (uint32_t)(first - start), .skip = (uint32_t)skip};
        memcpy(literal.bytes, text + *first + skip, SIMD_BYTES);
        memset(literal.mask, 0xff, MIN(size - skip, SIMD_BYTES));
        buffer_add(&shape->literals, (Str){(const char *)&literal, sizeof literal});
        shape->stretches[shape->stretch_count].literals++;
    }
}

/* Covers the tokens from `start` to before `end`, and all between them that is not a scalar. What
 * lies after a colon or a closing brace needs no cover: the index has checked it. */
static bool add_stretch(JsonShape *shape, const char *text, const JsonToken *start,
                        const JsonToken *end, unsigned depth) {
    shape->stretches[shape->stretch_count] = (JsonStretch){(uint32_t)(end - start), 0, depth};
    for (const JsonToken *first = start, *last; first < end; first = last + 1) {
        last = first + (text[*first] != '}');
        /* It grows by a brace, or by a member's key with the marks on both sides of it. */
        for (const JsonToken *next = last + 1; next < end && !holds_scalar(text, last);
             next = last + 1) {
            next += text[*next] != '}';
            if (*next - *first >= SIMD_BYTES) break;
            last = next;
        }
        if (*last - *first >= LONGEST_LITERAL) return false;
        add_literals(shape, text, start, first, last);
    }
    shape->stretch_count++;
    return true;
}

static bool add_stretches(JsonShape *shape, const JsonIndex *index, const JsonToken *token,
                          JsonStarts *starts, size_t line) {
    const char *text = index->text;
    for (unsigned depth = 0; shape->stretch_count <= JSON_SHAPE_MOST_ARRAYS;) {
        const JsonToken *start = token;
        starts->of[shape->stretch_count][line] = (uint32_t)(start - index->tokens);
        do {
            depth += text[*token] == '{';
            depth -= text[*token] == '}';
        } while (text[*++token] != '[' && depth);
        if (!add_stretch(shape, text, start, token, depth)) return false;
        if (!depth) return true;
        token = json_skip(text, token - 1);
    }
    return false;
}

bool json_shape_learn(JsonShape *shape, const JsonIndex *index, const JsonToken *object,
                      JsonStarts *starts, size_t line) {
    shape->literals.size = shape->stretch_count = 0;
    if (!add_stretches(shape, index, object, starts, line)) shape->stretch_count = 0;
    return shape->stretch_count;
}
