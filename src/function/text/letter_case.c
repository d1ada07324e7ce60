#include "function/text/letter_case.h"

#include "base/utf8.h"

#include <unicase.h>

/* Changes the ASCII letters alone. Returns whether there was nothing but ASCII. */
static bool change_ascii(char *out, Str text, LetterCase wanted) {
    uint8_t first = wanted == CASE_UPPER ? 'a' : 'A';
    uint32_t others = 0;
    for (size_t at = 0; at < text.size; at += SIMD_BYTES) {
        SimdBlock block = simd_load(text.data + at);
        others |= simd_mask(block) & leading_bits(text.size - at);
        for (size_t i = 0; i < SIMD_LANES; i++)
            block.lanes[i] ^= (SimdLane)(block.lanes[i] - first < 26) & 0x20;
        simd_store(out + at, block);
    }
    return !others;
}

/* Takes in the characters of SpecialCasing.txt, which become several or depend on neighbours. */
static bool is_special(uint32_t code) {
    return code == 0xdf || code == 0x130 || code == 0x149 || code == 0x1f0 || code == 0x390 ||
           code == 0x3a3 || code == 0x3b0 || code == 0x587 || (code >= 0x1e96 && code <= 0x1fff) ||
           (code >= 0xfb00 && code <= 0xfb17);
}

/* U+3000 to U+9FFF, the scripts of China and Japan, have no case. */
static bool leads_caseless(char byte) {
    return (uint8_t)byte >= 0xe3 && (uint8_t)byte <= 0xe9;
}

/* Changes the other characters of valid text in place. False if one does not map to one as long. */
static bool change_others(char *text, size_t size, LetterCase wanted) {
    for (size_t at = 0; at < size; at += SIMD_BYTES) {
        SimdBlock block = simd_load(text + at);
        uint32_t leads = ~simd_mask(simd_at_most(block, 0xbf)) & leading_bits(size - at);
        for (; leads; leads &= leads - 1) {
            char *lead = text + at + __builtin_ctz(leads);
            if (leads_caseless(*lead)) continue;
            ucs4_t code;
            int length = u8_mbtouc_unsafe(&code, (uint8_t *)lead, (size_t)(text + size - lead));
            if (is_special(code)) return false;
            code = wanted == CASE_UPPER ? uc_toupper(code) : uc_tolower(code);
            if (u8_uctomb((uint8_t *)lead, code, length) != length) return false;
        }
    }
    return true;
}

static COLD Str change_fully(Arena *arena, Str text, LetterCase wanted) {
    size_t size;
    uint8_t *changed = (wanted == CASE_UPPER ? u8_toupper : u8_tolower)(
        (const uint8_t *)text.data, text.size, NULL, NULL, NULL, &size);
    if (!changed) return TEXT_TOO_LONG;
    Str copy = arena_str(arena, (Str){(const char *)changed, size});
    free(changed);
    return copy;
}

Str text_in_case(Arena *arena, Str text, LetterCase wanted) {
    char *changed = arena_alloc(arena, (text.size + SIMD_BYTES - 1) / SIMD_BYTES * SIMD_BYTES);
    if (LIKELY(change_ascii(changed, text, wanted)) ||
        (text_is_utf8(text) && change_others(changed, text.size, wanted)))
        return (Str){changed, text.size};
    return change_fully(arena, text, wanted);
}
