/* shape.h: what recent lines had in common, which spares the walk over most lines.
 *
 * A program that writes JSON writes the same keys in the same order, line after line. A shape is
 * all of a line but its scalars and arrays. A line that has the bytes of a shape at its tokens is
 * nested as well as the line that gave the shape, and has its keys at the same tokens.
 */
#pragma once

#include "base/buffer.h"
#include "format/json/walk.h"

enum { JSON_SHAPE_MOST_ARRAYS = 31, JSON_GROUP_LINES = 64 };

/* Bytes that must follow a token. */
typedef struct {
    uint8_t bytes[SIMD_BYTES], mask[SIMD_BYTES];
    uint32_t token; /* Counted from the start of its stretch. */
    uint32_t skip;  /* 0; or SIMD_BYTES, for the rest of a long key. */
} JsonLiteral;

/* The tokens up to an array, or to the end of the object. */
typedef struct {
    uint32_t tokens, literals;
    unsigned depth; /* Of the objects around the array. */
} JsonStretch;

/* A zeroed shape fits no line. */
typedef struct {
    Buffer literals; /* Of JsonLiteral. */
    JsonStretch stretches[JSON_SHAPE_MOST_ARRAYS + 1];
    size_t stretch_count;
} JsonShape;

/* Where each stretch starts in a line, as an index among the tokens. */
typedef struct {
    uint32_t of[JSON_SHAPE_MOST_ARRAYS + 1][JSON_GROUP_LINES];
} JsonStarts;

/* Takes the shape of a well-formed object. False for one with too many arrays or too long a key. */
bool json_shape_learn(JsonShape *shape, const JsonIndex *index, const JsonToken *object,
                      JsonStarts *starts, size_t line);

static ALWAYS_INLINE bool json_has_literals(const char *text, const JsonToken *start,
                                            const JsonLiteral *literal, const JsonLiteral *end) {
    SimdBlock differences = {0};
    do {
        SimdBlock found = simd_load(text + start[literal->token] + literal->skip);
        for (size_t i = 0; i < SIMD_LANES; i++)
            differences.lanes[i] |= (found.lanes[i] ^ simd_load(literal->bytes).lanes[i]) &
                                    simd_load(literal->mask).lanes[i];
    } while (++literal < end);
    return simd_mask(simd_equal(differences, 0)) == UINT32_MAX;
}

/* The token after the object, if that has the shape; else NULL. */
static ALWAYS_INLINE const JsonToken *json_shape_match(const JsonShape *shape, JsonWalk *walk,
                                                       const JsonKeys *none, const JsonToken *token,
                                                       JsonStarts *starts, size_t line) {
    const char *text = walk->index.text;
    const JsonToken *last = walk->index.tokens + walk->index.count;
    const JsonLiteral *literals = (const JsonLiteral *)shape->literals.data;
    for (size_t i = 0; i < shape->stretch_count;) {
        const JsonStretch *stretch = &shape->stretches[i];
        if (last - token <= stretch->tokens ||
            !json_has_literals(text, token, literals, literals + stretch->literals))
            return NULL;
        starts->of[i][line] = (uint32_t)(token - walk->index.tokens);
        token += stretch->tokens;
        if (LIKELY(++i == shape->stretch_count)) return token;
        literals += stretch->literals;
        if (text[*token] == '[')
            token = SIMD_NAME(json_walk_array)(walk, none, token, stretch->depth);
        if (!token) return NULL;
    }
    return NULL;
}
