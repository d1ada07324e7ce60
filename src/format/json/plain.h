/* plain.h: scalars in the usual spelling of their type.
 *
 * Each of these writes the value into its slot and returns true, or leaves the value to the node's
 * reader. None takes null, an object or an array.
 */
#pragma once

#include "format/json/node.h"

/* ASCII, without escapes. */
static ALWAYS_INLINE bool plain_string(const char *text, JsonNode *node, JsonValue value,
                                       Str *slot) {
    (void)node;
    const char *end = text + value.token[1] - 1;
    if (UNLIKELY(*value.start != '"' || *end != '"')) return false;
    *slot = (Str){value.start + 1, (size_t)(end - value.start) - 1};
    for (const char *at = value.start + 1;; at += SIMD_BYTES) {
        SimdBlock block = simd_load(at);
        uint64_t others = simd_mask(simd_or(block, simd_equal(block, '\\')));
        if (end - at <= SIMD_BYTES) return !(others & ((UINT64_C(1) << (end - at)) - 1));
        if (UNLIKELY(others)) return false;
    }
}

static ALWAYS_INLINE bool plain_boolean(const char *text, JsonNode *node, JsonValue value,
                                        int8_t *slot) {
    (void)text, (void)node;
    *slot = *value.start == 't';
    return *slot | (*value.start == 'f');
}

/* Whether a scanner stopped at the end of the value, and not at a point or an exponent. */
static ALWAYS_INLINE bool ends_value(const char *end) {
    return end && *end != '.' && (*end | 0x20) != 'e';
}

/* Most numbers have no sign, and fill a room of at most eight bytes before the next token. This
 * gives such a room with '0' taken off each byte and zeros in front; or one with no digits. */
static ALWAYS_INLINE uint64_t short_room(const char *text, JsonValue value) {
    size_t size = (size_t)(text + value.token[1] - value.start);
    uint64_t word;
    memcpy(&word, value.start, sizeof word);
    return LIKELY(size - 1 < sizeof word) ? (word ^ DIGIT_ZEROS) << (64 - 8 * size) : UINT64_MAX;
}

static ALWAYS_INLINE bool plain_bigint(const char *text, JsonNode *node, JsonValue value,
                                       int64_t *slot) {
    (void)node;
    uint64_t word = short_room(text, value);
    if (LIKELY(!digits_others(word))) {
        *slot = (int64_t)digits_gather(word);
        return true;
    }
    return ends_value(int_scan(value.start, slot));
}

#define PLAIN_NARROW_INTEGER(name, T)                                                              \
    static ALWAYS_INLINE bool plain_##name(const char *text, JsonNode *node, JsonValue value,      \
                                           T(*slot)) {                                             \
        int64_t number;                                                                            \
        if (UNLIKELY(!plain_bigint(text, node, value, &number))) return false;                     \
        *slot = (T)number;                                                                         \
        return *slot == number;                                                                    \
    }
PLAIN_NARROW_INTEGER(tinyint, int8_t)
PLAIN_NARROW_INTEGER(smallint, int16_t)
PLAIN_NARROW_INTEGER(int, int32_t)

static ALWAYS_INLINE bool plain_double(const char *text, JsonNode *node, JsonValue value,
                                       double *slot) {
    (void)node;
    uint64_t word = short_room(text, value);
    uint64_t point = digits_others(word) >> 7; /* Its lowest bit, if it is the only other byte. */
    if (LIKELY(point && !(point & (point - 1)) && (word & point * 0xff) == point * ('.' ^ '0'))) {
        uint64_t digits = (word & -point << 8) | (word & (point - 1)) << 8;
        *slot = (double)(int64_t)digits_gather(digits) /
                EXACT_POWERS_OF_TEN[__builtin_clzll(point) / 8];
        return true;
    }
    return ends_value(double_scan(value.start, slot));
}

static ALWAYS_INLINE bool plain_timestamp3(const char *text, JsonNode *node, JsonValue value,
                                           int64_t *slot) {
    (void)text;
    if (UNLIKELY(*value.start != '"')) return false;
    const char *end = millis_scan(value.start + 1, &node->text.date, &node->minute, slot);
    return end && *end == '"';
}
