#include "base/utf8.h"

#include "base/utf8_long.h"

#include <unistr.h>

enum { LONG_TEXT_BYTES = 256 };

/* Most characters need only the right number of continuation bytes, which takes a few masks to
 * check. Text with a lead byte that also limits the range of the next is left to the library. */
bool text_is_utf8(Str text) {
    if (text.size >= LONG_TEXT_BYTES) return SIMD_PICK(long_text_is_utf8)(text);
    uint64_t owed = 0; /* Continuation bytes that the block before asked for. */
    for (size_t at = 0; at < text.size; at += SIMD_BYTES) {
        SimdBlock block = simd_load(text.data + at);
        uint32_t live = (uint32_t)((UINT64_C(1) << MIN(text.size - at, SIMD_BYTES)) - 1);
        uint32_t high = simd_mask(block) & live;
        if (!(high | owed)) continue;
        uint64_t leads = high & ~simd_mask(simd_at_most(block, 0xbf));
        uint64_t long_leads = leads & ~simd_mask(simd_at_most(block, 0xdf));
        SimdBlock picky = simd_or(simd_or(simd_equal(block, 0xe0), simd_equal(block, 0xed)),
                                  simd_at_most(block, 0xc1));
        if (leads & (simd_mask(picky) | ~simd_mask(simd_at_most(block, 0xef))))
            return !u8_check((const uint8_t *)text.data, text.size);
        owed |= leads << 1 | long_leads << 2;
        if ((uint32_t)owed != (high & ~leads)) return false;
        owed >>= SIMD_BYTES;
    }
    return !owed;
}
