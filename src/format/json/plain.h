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

/* Up to eight digits without a sign, which fill the room between two tokens, come first. */
static ALWAYS_INLINE bool plain_bigint(const char *text, JsonNode *node, JsonValue value,
                                       int64_t *slot) {
    (void)node;
    size_t size = (size_t)(text + value.token[1] - value.start);
    uint64_t word;
    memcpy(&word, value.start, sizeof word);
    word = (word ^ DIGIT_ZEROS) << (64 - 8 * size) % 64;
    if (LIKELY(size - 1 < sizeof word && !digits_others(word))) {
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
    (void)text, (void)node;
    return ends_value(double_scan(value.start, slot));
}

static ALWAYS_INLINE bool plain_timestamp3(const char *text, JsonNode *node, JsonValue value,
                                           int64_t *slot) {
    (void)text;
    if (UNLIKELY(*value.start != '"')) return false;
    const char *end = millis_scan(value.start + 1, &node->text.date, &node->minute, slot);
    return end && *end == '"';
}
