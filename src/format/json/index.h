/* index.h: the first pass over a JSON object, which finds its punctuation.
 *
 * Working on 64 bytes at a time, it lists the offset of each of {}[]:, outside strings, and checks
 * all that can be checked without knowing the nesting: strings, escapes, numbers, and that values
 * and punctuation alternate. What lies between two neighbouring tokens is therefore one well-formed
 * scalar or nothing, and later passes step from token to token without looking at it.
 */
#pragma once

#include "base/number_text.h"
#include "base/simd.h"

typedef uint32_t JsonToken; /* An offset into the text. */

/* How far a pass goes. */
typedef enum {
    JSON_WHOLE_TEXT,
    JSON_ONE_LINE,
    /* The whole text, with each newline as a token, and no word on what stopped the pass. Records
     * are indexed faster this way: no branch depends on where one ends. */
    JSON_MANY_LINES,
} JsonExtent;

/* A zeroed index is ready for use; its owner frees `tokens`. */
typedef struct {
    const char *text;
    /* Those before `end`, then zeros. A zero stands for the object's own opening brace, which can
     * never follow itself, so a walk that runs off the end fails without checking bounds. */
    JsonToken *tokens;
    size_t count;
    const JsonToken *tokens_limit; /* Short of it, there is room for one more page of blocks. */
    size_t end;                    /* Where the pass stopped. */
    const char *problem; /* What is wrong there, or NULL if the text or the line ran out. */
    const char *checked; /* The end of the last word that was looked at closely. */
    bool has_escapes;    /* Anywhere in what was indexed. */
} JsonIndex;

/* `text` starts with an opening brace, and READ_PADDING bytes past its end are readable. */
typedef void JsonIndexer(JsonIndex *index, Str text, JsonExtent extent);
JsonIndexer json_index_baseline, json_index_avx2, json_index_avx512;

static inline JsonIndexer *json_pick_indexer(void) {
#ifdef __x86_64__
    if (simd_has_avx512()) return json_index_avx512;
#endif
    return SIMD_PICK(json_index);
}

static inline bool json_is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline bool json_is_opener(char c) {
    return (c | 0x20) == '{';
}

/* Whether a well-formed scalar is a number with a fraction or an exponent. */
static inline bool json_is_fractional(Str scalar) {
    if (scalar.data[0] != '-' && !is_digit(scalar.data[0])) return false;
    for (size_t i = 1; i < scalar.size; i++)
        if (!is_digit(scalar.data[i])) return true;
    return false;
}

/* The first byte after a token that is not white space. Another token must follow. */
static ALWAYS_INLINE const char *json_after(const char *text, const JsonToken *token) {
    const char *at = text + token[0] + 1;
    while (UNLIKELY((uint8_t)*at <= ' ')) at++;
    return at;
}

/* The scalar between a token and the next, with its quotes. There must be one. */
static ALWAYS_INLINE Str json_scalar(const char *text, const JsonToken *token) {
    const char *start = json_after(text, token);
    const char *end = text + token[1];
    while (UNLIKELY((uint8_t)end[-1] <= ' ')) end--;
    return (Str){start, (size_t)(end - start)};
}

/* Given the token before a value that is known to be well formed, the token after it. */
static inline const JsonToken *json_skip(const char *text, const JsonToken *token) {
    token++;
    for (size_t depth = 0; depth || json_is_opener(text[*token]); token++) {
        char c = text[*token];
        depth += json_is_opener(c);
        depth -= (c | 0x20) == '}';
    }
    return token;
}
