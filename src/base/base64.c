#include "base/base64.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static inline char *group_write(char *out, uint32_t group) {
    for (size_t i = 0; i < 4; i++) out[i] = ALPHABET[group >> (18 - 6 * i) & 63];
    return out + 4;
}

char *base64_write(char *out, Str bytes) {
    const uint8_t *in = (const uint8_t *)bytes.data;
    size_t left = bytes.size;
    for (; left >= 3; left -= 3, in += 3) out = group_write(out, in[0] << 16 | in[1] << 8 | in[2]);
    if (!left) return out;
    out = group_write(out, in[0] << 16 | (left > 1 ? in[1] << 8 : 0));
    out[-1] = '=';
    if (left == 1) out[-2] = '=';
    return out;
}

/* Or -1. A sum, since branches on the kind of character would go wrong half the time. */
static int sextet_of(char c) {
    return ((uint8_t)(c - 'A') < 26) * (c - 'A' + 1) + ((uint8_t)(c - 'a') < 26) * (c - 'a' + 27) +
           ((uint8_t)(c - '0') < 10) * (c - '0' + 53) + (c == '+') * 63 + (c == '/') * 64 - 1;
}

bool base64_parse(Arena *arena, Str text, Str *out) {
    char *bytes = arena_alloc(arena, text.size / 4 * 3 + 2);
    size_t size = 0;
    uint32_t bits = 0;
    int bit_count = 0;
    bool padded = false;
    for (size_t i = 0; i < text.size; i++) {
        int sextet = sextet_of(text.data[i]);
        if (sextet < 0) {
            padded |= text.data[i] == '=';
            if (text.data[i] == '=' ? !bit_count : (uint8_t)text.data[i] > ' ') return false;
            continue;
        }
        if (padded) return false;
        bits = bits << 6 | (uint32_t)sextet;
        bit_count += 6;
        if (bit_count < 8) continue;
        bit_count -= 8;
        bytes[size++] = (char)(bits >> bit_count);
    }
    *out = (Str){bytes, size};
    return bit_count < 6;
}
