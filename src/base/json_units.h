/* json_units.h: the UTF-16 units that the \u escapes of JSON spell. */
#pragma once

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_SUPPLEMENTARY = 0x10000,
    UNIT_ESCAPE_BYTES = 6, /* \u00e9 */
    MAX_UTF8_BYTES = 4,
};
