#include "base/json_escape.h"

#include "base/json_escape_parts.h"

#include <unistr.h>

static uint32_t read_unit(const char *escape) {
    uint32_t unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_BYTES; i++)
        unit = unit << 4 | ((escape[i] & 0xf) + 9 * (escape[i] >> 6));
    return unit;
}

static bool is_surrogate(uint32_t unit, uint32_t half) {
    return (unit - half) >> SURROGATE_BITS == 0;
}

/* Reads one \u escape, or two that form a pair. */
static uint32_t read_character(const char **at, const char *end) {
    uint32_t unit = read_unit(*at);
    *at += UNIT_ESCAPE_BYTES;
    if (is_surrogate(unit, LOW_SURROGATES)) return '?';
    if (!is_surrogate(unit, HIGH_SURROGATES)) return unit;
    if (*at == end || memcmp(*at, "\\u", 2) != 0) return '?';
    uint32_t low = read_unit(*at);
    if (!is_surrogate(low, LOW_SURROGATES)) return '?';
    *at += UNIT_ESCAPE_BYTES;
    return FIRST_SUPPLEMENTARY + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) +
           (low - LOW_SURROGATES);
}

/* As u8_uctomb, but inline for all that one unit spells. */
static inline char *write_utf8(char *out, uint32_t character) {
    if (UNLIKELY(character < 0x80 || character >= FIRST_SUPPLEMENTARY))
        return out + u8_uctomb((uint8_t *)out, character, MAX_UTF8_BYTES);
    uint32_t last_two = (character >> 6 & 0x3f) | (character & 0x3f) << 8 | 0x8080;
    bool is_short = character < 0x800;
    uint32_t bytes = is_short ? last_two | 0x40 : last_two << 8 | 0xe0 | character >> 12;
    memcpy(out, &bytes, sizeof bytes);
    return out + 3 - is_short;
}

/* `out` is READ_PADDING larger than the text. Returns the end. */
static char *unescape(char *out, Str text) {
    static const Needle backslash = EVERY('\\');
    const char *at = text.data, *end = at + text.size;
    while (at < end) {
        const char *block = at;
        size_t size = MIN((size_t)(end - at), BLOCK_BYTES);
        Bits stops = bits_of(equal(block_load(block), &backslash)) & first_bits_of(size);
        for (; stops; stops &= stops - 1) {
            const char *escape = block + __builtin_ctzll(stops);
            if (escape < at) continue;
            out = copy_run(out, at, escape);
            at = escape;
            if (at[1] == 'u') {
                out = write_utf8(out, read_character(&at, end));
            } else {
                *out++ = json_escaped_byte(at[1]);
                at += 2;
            }
        }
        if (at >= block + size) continue;
        out = copy_run(out, at, block + size);
        at = block + size;
    }
    return out;
}

Str json_unescape_into(Buffer *scratch, Str text) {
    char *start = buffer_reserve(scratch, text.size);
    return (Str){start, (size_t)(unescape(start, text) - start)};
}

Str json_unescape_copy(Arena *arena, Str text) {
    char *start = arena_alloc(arena, text.size + READ_PADDING);
    return (Str){start, (size_t)(unescape(start, text) - start)};
}

void json_escape(Buffer *out, Str text, bool escape_supplementary) {
    SIMD_PICK(json_escape)(out, text, escape_supplementary);
}
