#include "base/json_escape.h"

#include "base/json_escape_parts.h"
#include "base/utf8.h"

#include <unistr.h>

static const char LETTER_OF_BYTE[256] = {
    ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
    ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
};

static char *write_unit(char *out, uint32_t unit) {
    *out++ = '\\';
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789ABCDEF"[unit >> shift & 0xf];
    return out;
}

static char *write_character(char *out, uint32_t character, bool escape_supplementary) {
    if (character < ' ') return write_unit(out, character);
    if (character < FIRST_SUPPLEMENTARY || !escape_supplementary)
        return out + u8_uctomb((uint8_t *)out, character, MAX_UTF8_BYTES);
    character -= FIRST_SUPPLEMENTARY;
    out = write_unit(out, HIGH_SURROGATES + (character >> SURROGATE_BITS));
    return write_unit(out, LOW_SURROGATES + character % (1 << SURROGATE_BITS));
}

/* The bytes to escape, and those above `last_plain`. */
static ALWAYS_INLINE Bits find_stops(const char *text, uint8_t last_plain) {
    Bits stops = 0;
    for (size_t at = 0; at < BLOCK_BYTES; at += SIMD_BYTES) {
        SimdBlock block = simd_load(text + at);
        stops |= (Bits)(json_ascii_to_escape(block) | ~simd_mask(simd_at_most(block, last_plain)))
                 << at;
    }
    return stops;
}

void SIMD_NAME(json_escape)(Buffer *out, Str text, bool escape_supplementary) {
    /* In valid text, only the first byte of a four-byte character needs a closer look. */
    const uint8_t last_plain = text_is_utf8(text) ? 0xef : 0x7f;
    while (text.size) {
        char *at = buffer_reserve(out, (BLOCK_BYTES + 2) * (size_t)UNIT_ESCAPE_BYTES + BLOCK_BYTES);
        size_t size = MIN(text.size, BLOCK_BYTES), done = 0;
        Bits stops = find_stops(text.data, last_plain) & first_bits_of(size);
        for (; stops; stops &= stops - 1) {
            size_t stop = first_bit(stops);
            if (stop < done) continue;
            at = copy_run(at, text.data + done, text.data + stop);
            const uint8_t *byte = (const uint8_t *)text.data + stop;
            if (LIKELY(LETTER_OF_BYTE[*byte])) {
                *at++ = '\\';
                *at++ = LETTER_OF_BYTE[*byte];
                done = stop + 1;
            } else {
                ucs4_t character;
                done = stop + (size_t)u8_mbtouc(&character, byte, text.size - stop);
                at = write_character(at, character, escape_supplementary);
            }
        }
        size = MAX(size, done);
        buffer_commit(out, copy_run(at, text.data + done, text.data + size));
        text = str_from(text, size);
    }
}
