#include "function/text/text.h"

#include "base/utf8.h"

/* A bit for each of the block's bytes that starts a character. The text's first always does. */
static uint32_t character_starts(Str text, size_t at) {
    SimdBlock block = simd_load(text.data + at);
    uint32_t continuations = simd_mask(block) & simd_mask(simd_at_most(block, 0xbf));
    return (~continuations | !at) & leading_bits(text.size - at);
}

VECTORISED size_t text_length(Str text) {
    size_t length = 0;
    for (size_t at = 0; at < text.size; at += SIMD_BYTES)
        length += (size_t)__builtin_popcount(character_starts(text, at));
    return length;
}

size_t text_offset(Str text, size_t characters) {
    if (characters >= text.size) return text.size;
    if (text_is_ascii(text_until(text, characters))) return characters;
    for (size_t at = 0; at < text.size; at += SIMD_BYTES)
        for (uint32_t starts = character_starts(text, at); starts; starts &= starts - 1)
            if (characters-- == 0) return at + (size_t)__builtin_ctz(starts);
    return text.size;
}

size_t text_offset_from_end(Str text, size_t characters) {
    if (characters >= text.size) return 0;
    if (text_is_ascii(str_from(text, text.size - characters))) return text.size - characters;
    size_t offset = text.size;
    while (characters && offset) characters -= !is_continuation(text.data[--offset]);
    return offset;
}

/* Looks closely only where the needle's first and last bytes both fit. A long needle is left to
 * memmem, whose time stays linear however often they do. */
const char *text_find_bytes(Str text, Str needle) {
    if (needle.size > text.size) return NULL;
    if (!needle.size || needle.size > SIMD_BYTES)
        return memmem(text.data, text.size, needle.data, needle.size);
    size_t last = needle.size - 1, starts = text.size - last;
    for (size_t base = 0; base < starts; base += SIMD_BYTES) {
        const char *block = text.data + base;
        uint32_t fits = simd_mask(simd_equal(simd_load(block), needle.data[0])) &
                        simd_mask(simd_equal(simd_load(block + last), needle.data[last]));
        for (fits &= leading_bits(starts - base); fits; fits &= fits - 1) {
            const char *at = block + __builtin_ctz(fits);
            if (last < 2 || memcmp(at, needle.data, last) == 0) return at;
        }
    }
    return NULL;
}

typedef uint8_t Sixteen __attribute__((vector_size(16)));

static void put_digits(char *out, Sixteen nibbles, const char *digits) {
    nibbles += '0' + ((Sixteen)(nibbles > 9) & (uint8_t)(digits[10] - '9' - 1));
    memcpy(out, &nibbles, sizeof nibbles);
}

Str text_hex(Arena *arena, Str bytes, const char *digits) {
    enum { STEP = sizeof(Sixteen) };
    char *hex = arena_alloc(arena, (bytes.size + STEP - 1) / STEP * STEP * 2);
    for (size_t at = 0; at < bytes.size; at += STEP) {
        Sixteen low;
        memcpy(&low, bytes.data + at, sizeof low);
        Sixteen high = low >> 4;
        low &= 15;
        put_digits(hex + 2 * at,
                   __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                           22, 7, 23),
                   digits);
        put_digits(hex + 2 * at + STEP,
                   __builtin_shufflevector(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                           14, 30, 15, 31),
                   digits);
    }
    return (Str){hex, bytes.size * 2};
}

void text_add_code_point(Buffer *out, uint32_t code) {
    enum { LONGEST = 4 };
    uint8_t *at = (uint8_t *)buffer_reserve(out, LONGEST);
    int size = u8_uctomb(at, code, LONGEST);
    if (size < 0) { /* Half a surrogate pair, which Java writes this way. */
        *at = '?';
        size = 1;
    }
    out->size += (size_t)size;
}

void text_add_repaired(Buffer *out, Str bytes) {
    if (LIKELY(text_is_utf8(bytes))) {
        text_add(out, bytes);
    } else {
        while (bytes.size) text_add_code_point(out, text_take_code_point(&bytes));
    }
}

Status text_fail_too_long(size_t row, Error *err) {
    return call_fail(err, row, "the result is longer than %d MiB, the limit for a string",
                     TEXT_MAX_BYTES >> 20);
}

static void free_buffer(void *buffer) {
    buffer_free(buffer);
}

Buffer *text_buffer(const Call *call) {
    Buffer *buffer = ARENA_NEW(call->scratch, Buffer);
    arena_defer(call->scratch, free_buffer, buffer);
    buffer_reserve(buffer, 0); /* Gives it its padding. */
    return buffer;
}

Status text_build(const Call *call, Column *out, bool (*write)(const Call *, size_t, Buffer *),
                  Error *err) {
    Buffer *text = text_buffer(call);
    FOR_EACH_ACTIVE (i, call) {
        text->size = 0;
        if (write(call, i, text)) {
            TRY(text_commit(call, text, out, i, err));
        } else {
            call_set_null(call, out, i);
        }
    }
    return OK;
}

Status text_bind_part(Binding *binding, Error *err) {
    (void)err;
    binding->result = type_sized(binding->arena, TYPE_VARCHAR, binding->types[0]->precision);
    return OK;
}
