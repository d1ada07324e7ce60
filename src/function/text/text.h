/* text.h: what the kernels on strings share.
 *
 * Positions count code points. Text may be invalid UTF-8: a character is any byte that is not a
 * continuation, with the continuations after it. Every Str here is padded, as a column's are.
 */
#pragma once

#include "base/simd.h"
#include "function/function.h"

#include <unistr.h>

enum { TEXT_MAX_BYTES = 64 << 20 }; /* Of a string that a function makes. */

#define TEXT_NULL ((Str){0})
#define TEXT_TOO_LONG ((Str){NULL, 1})

static inline Str text_arg(const Call *call, size_t index, size_t row) {
    return CALL_ARG(Str, call, index)[row];
}

/* An optional INT argument. */
static inline int64_t int_arg_or(const Call *call, size_t index, size_t row, int64_t fallback) {
    return index < call->arg_count ? CALL_ARG(int32_t, call, index)[row] : fallback;
}

static inline Str text_until(Str text, size_t size) {
    return (Str){text.data, size};
}

static inline bool is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* The bytes in the first character of text that is not empty. */
static inline size_t char_size(Str text) {
    size_t size = 1;
    while (size < text.size && is_continuation(text.data[size])) size++;
    return size;
}

/* Empty if the text is. */
static inline Str text_take_character(Str *rest) {
    Str character = text_until(*rest, rest->size ? char_size(*rest) : 0);
    *rest = str_from(*rest, character.size);
    return character;
}

/* The bits of a simd_mask that stand for the first `size` bytes. */
static inline uint32_t leading_bits(size_t size) {
    return size < SIMD_BYTES ? (UINT32_C(1) << size) - 1 : UINT32_MAX;
}

static inline bool text_is_ascii(Str text) {
    for (size_t at = 0; at < text.size; at += SIMD_BYTES)
        if (simd_mask(simd_load(text.data + at)) & leading_bits(text.size - at)) return false;
    return true;
}

/* Copies without a call or a count, so it scribbles on READ_PADDING bytes past the end that it
 * returns. `at` must lie in a Buffer, or in the latest allocation of an arena. */
static inline char *text_put(char *at, Str text) {
    static_assert(2 * SIMD_BYTES <= READ_PADDING, "two blocks fit the padding");
    if (UNLIKELY(text.size > 2 * SIMD_BYTES)) return mempcpy(at, text.data, text.size);
    SimdBlock first = simd_load(text.data), second = simd_load(text.data + SIMD_BYTES);
    simd_store(at, first);
    simd_store(at + SIMD_BYTES, second);
    return at + text.size;
}

static inline void text_add(Buffer *out, Str text) {
    buffer_commit(out, text_put(buffer_reserve(out, text.size), text));
}

static inline Str text_copy(Arena *arena, Str text) {
    char *copy = arena_alloc(arena, text.size);
    text_put(copy, text);
    return (Str){copy, text.size};
}

size_t text_length(Str text);
size_t text_offset(Str text, size_t characters); /* Their size in bytes, or the text's. */
size_t text_offset_from_end(Str text, size_t characters);

static inline const char *text_find_byte(Str text, char byte) {
    for (size_t at = 0; at < text.size; at += SIMD_BYTES) {
        uint32_t found = simd_mask(simd_equal(simd_load(text.data + at), byte));
        if (!found) continue;
        at += (size_t)__builtin_ctz(found);
        return at < text.size ? text.data + at : NULL;
    }
    return NULL;
}

const char *text_find_bytes(Str text, Str needle);

/* Where the needle, which need not be padded, first occurs; or NULL. An empty one is at the start.
 */
static inline const char *text_find(Str text, Str needle) {
    return needle.size == 1 ? text_find_byte(text, *needle.data) : text_find_bytes(text, needle);
}

#define HEX_LOWER "0123456789abcdef"
#define HEX_UPPER "0123456789ABCDEF"

/* Or -1. Digits and letters come in no order, so this does not branch on them. */
static inline int hex_digit_value(char digit) {
    bool valid = ((uint8_t)(digit - '0') < 10) | ((uint8_t)((digit | 0x20) - 'a') < 6);
    return ((digit & 15) + 9 * ((uint8_t)digit >> 6)) | -(int)!valid;
}

Str text_hex(Arena *arena, Str bytes, const char *digits);

/* U+FFFD for what is not UTF-8. */
static inline uint32_t text_take_code_point(Str *rest) {
    ucs4_t code = (uint8_t)*rest->data;
    int size = code < 0x80 ? 1 : u8_mbtouc(&code, (const uint8_t *)rest->data, rest->size);
    *rest = str_from(*rest, (size_t)size);
    return code;
}

/* Returns how many it took. */
static inline size_t utf16_units(uint32_t code, uint16_t units[2]) {
    units[0] = (uint16_t)code;
    return code <= UINT16_MAX ? 1 : (size_t)u16_uctomb(units, code, 2);
}

void text_add_code_point(Buffer *out, uint32_t code);
void text_add_repaired(Buffer *out, Str bytes); /* With U+FFFD for what is not UTF-8. */

COLD Status text_fail_too_long(size_t row, Error *err);

/* Sets each active row to compute(call, row): a padded Str, TEXT_NULL or TEXT_TOO_LONG. */
static ALWAYS_INLINE Status text_map(const Call *call, Column *out,
                                     Str (*compute)(const Call *, size_t), Error *err) {
    FOR_EACH_ACTIVE (i, call) {
        Str text = COLUMN_VALUES(Str, out)[i] = compute(call, i);
        if (LIKELY(text.data)) continue;
        if (text.size) return text_fail_too_long(i, err);
        call_set_null(call, out, i);
    }
    return OK;
}

/* An empty buffer that is freed with the batch. */
Buffer *text_buffer(const Call *call);

/* Moves what such a buffer holds into a row of `out`, if it is within the limit. */
static inline MUST_USE Status text_commit(const Call *call, Buffer *text, Column *out, size_t row,
                                          Error *err) {
    if (UNLIKELY(text->size > TEXT_MAX_BYTES)) return text_fail_too_long(row, err);
    COLUMN_VALUES(Str, out)[row] = text_copy(call->scratch, (Str){text->data, text->size});
    text->size = 0;
    return OK;
}

/* Sets each active row to what `write` appends; to NULL if it returns false. `write` may stop once
 * it has passed TEXT_MAX_BYTES. */
MUST_USE Status text_build(const Call *call, Column *out,
                           bool (*write)(const Call *, size_t, Buffer *), Error *err);

/* Each opens the definition of a function of one row, and makes the kernel `name` of it. */
#define TEXT_KERNEL(name)                                                                          \
    static Str name##_row(const Call *call, size_t row);                                           \
    KERNEL(name) {                                                                                 \
        return text_map(call, out, name##_row, err);                                               \
    }                                                                                              \
    static Str name##_row(const Call *call, size_t row)

#define WRITING_KERNEL(name)                                                                       \
    static bool name##_row(const Call *call, size_t row, Buffer *out);                             \
    KERNEL(name) {                                                                                 \
        return text_build(call, out, name##_row, err);                                             \
    }                                                                                              \
    static bool name##_row(const Call *call, size_t row, Buffer *out)

/* A `bind` for a result that is a part of the first argument: VARCHAR of the same length. */
Status text_bind_part(Binding *binding, Error *err);
