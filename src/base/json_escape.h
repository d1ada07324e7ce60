/* json_escape.h: the text of JSON strings, in both directions. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/simd.h"

static inline Str json_unquote(Str string) {
    return (Str){string.data + 1, string.size - 2};
}

/* What a backslash and this letter stand for, or 0. */
static inline char json_escaped_byte(char letter) {
    static const char BYTES[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    return BYTES[(uint8_t)letter];
}

/* One bit for each quote, backslash and control character. */
static ALWAYS_INLINE uint32_t json_ascii_to_escape(SimdBlock block) {
    return simd_mask(simd_or(simd_or(simd_equal(block, '"'), simd_equal(block, '\\')),
                             simd_at_most(block, ' ' - 1)));
}

/* In all of these, READ_PADDING bytes past the end of the text are readable. */

static ALWAYS_INLINE bool json_has_escapes(Str text) {
    for (size_t at = 0; at < text.size; at += SIMD_BYTES) {
        uint32_t backslashes = simd_mask(simd_equal(simd_load(text.data + at), '\\'));
        if (backslashes) return at + (size_t)__builtin_ctz(backslashes) < text.size;
    }
    return false;
}

/* The escapes must be well formed. Half a surrogate pair becomes a question mark, as in Java. */
Str json_unescape_copy(Arena *arena, Str text);
/* The result is valid until `scratch` is next used. */
Str json_unescape_into(Buffer *scratch, Str text);

/* Appends the text with its escapes and without quotes. Bytes that are not UTF-8 become U+FFFD.
 * Flink's encoder escapes characters beyond U+FFFF, and its compact text of a container does not.
 */
void json_escape(Buffer *out, Str text, bool escape_supplementary);
SIMD_DECLARE(void, json_escape, (Buffer * out, Str text, bool escape_supplementary));
