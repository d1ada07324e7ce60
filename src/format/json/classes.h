/* classes.h: the bytes of a block, sorted by what they mean in JSON. */
#pragma once

#include "base/block.h"

/* A byte's class is four bits, and a block's classes are four masks: one for each of the bits. */
enum { CLASS_BITS = 4 };
enum {
    CLASS_QUOTE = 1,
    CLASS_SPACE = 2, /* Tabs and carriage returns too. */
    CLASS_SEPARATOR = 4,
    CLASS_DIGIT = 8,
    CLASS_BACKSLASH = CLASS_QUOTE | CLASS_SPACE,
    CLASS_NEWLINE = CLASS_QUOTE | CLASS_SEPARATOR,
    CLASS_ZERO = CLASS_QUOTE | CLASS_DIGIT,
    CLASS_OPENER = CLASS_SPACE | CLASS_SEPARATOR,
    CLASS_CLOSER = CLASS_SPACE | CLASS_DIGIT,
};

typedef struct {
    Bits bits[CLASS_BITS];
} Classes;

static ALWAYS_INLINE Bits of_class(Classes classes, unsigned class) {
    Bits all = UINT64_MAX;
    bool is_pair = class & (class - 1); /* No class has three bits. */
    for (size_t i = 0; i < CLASS_BITS; i++)
        all &= class >> i & 1 ? classes.bits[i] : is_pair ? UINT64_MAX : ~classes.bits[i];
    return all;
}

#ifdef __AVX512VBMI2__

static ALWAYS_INLINE Classes classify(const char *at) {
    static const uint8_t OF_ASCII[2 * BLOCK_BYTES] = {
        ['"'] = CLASS_QUOTE,         [' '] = CLASS_SPACE,     ['\t'] = CLASS_SPACE,
        ['\r'] = CLASS_SPACE,        [':'] = CLASS_SEPARATOR, [','] = CLASS_SEPARATOR,
        ['1' ... '9'] = CLASS_DIGIT, ['0'] = CLASS_ZERO,      ['\\'] = CLASS_BACKSLASH,
        ['\n'] = CLASS_NEWLINE,      ['{'] = CLASS_OPENER,    ['['] = CLASS_OPENER,
        ['}'] = CLASS_CLOSER,        [']'] = CLASS_CLOSER,
    };
    Block ascii = _mm512_min_epu8(block_load(at), _mm512_set1_epi8(0x7f));
    Block found =
        _mm512_permutex2var_epi8(block_load(OF_ASCII), ascii, block_load(OF_ASCII + BLOCK_BYTES));
    Classes classes;
    for (size_t i = 0; i < CLASS_BITS; i++)
        classes.bits[i] = _mm512_test_epi8_mask(found, _mm512_set1_epi8((char)(1 << i)));
    return classes;
}

#else

typedef struct {
    Needle quote, backslash, space, colon, comma, opener, closer, zero;
    Needle digit_bias, digit_limit; /* The bias makes the digits the ten lowest signed bytes. */
    Needle newline, carriage_return, tab;
} Needles;

static ALWAYS_INLINE Matches any_of(Matches a, Matches b, Matches c) {
    return either(either(a, b), c);
}

static ALWAYS_INLINE Classes classify(const char *at) {
    static const Needles NEEDLES = {
        EVERY('"'),  EVERY('\\'), EVERY(' '),  EVERY(':'),        EVERY(','),
        EVERY('{'),  EVERY('}'),  EVERY('0'),  EVERY(0x80 - '0'), EVERY(0x80 + 10),
        EVERY('\n'), EVERY('\r'), EVERY('\t'),
    };
    /* Hidden from the compiler, which would otherwise rebuild each of them for every block. */
    const Needles *of = &NEEDLES;
    __asm__ volatile("" : "+r"(of));
    Block block = block_load(at);
    Block as_braces = block_or(block, &of->space); /* A bracket lacks the one bit of a space. */
    Matches openers = equal(as_braces, &of->opener);
    Matches closers = equal(as_braces, &of->closer);
    Matches backslashes = equal(block, &of->backslash);
    Matches newlines = equal(block, &of->newline);
    Matches spaces = any_of(equal(block, &of->space), equal(block, &of->tab),
                            equal(block, &of->carriage_return));
    Matches separators = either(equal(block, &of->colon), equal(block, &of->comma));
    Matches digits = below(block_add(block, &of->digit_bias), &of->digit_limit);
    return (Classes){{
        bits_of(any_of(equal(block, &of->quote), either(backslashes, newlines),
                       equal(block, &of->zero))),
        bits_of(any_of(spaces, backslashes, either(openers, closers))),
        bits_of(any_of(separators, newlines, openers)),
        bits_of(either(digits, closers)),
    }};
}

#endif
