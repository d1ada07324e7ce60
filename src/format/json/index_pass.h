/* index_pass.h: the pass of index.h, which index_simd.c and index_avx512.c each compile. */
#pragma once

#include "base/block.h"
#include "base/json_escape.h"
#include "base/memory.h"
#include "base/number_text.h"
#include "format/json/index.h"

enum {
    BLOCKS_PER_ROUND = 8,
    END_MARKS = 4,
    TOKEN_SLACK = BLOCKS_PER_ROUND * BLOCK_BYTES + BLOCK_EXTRA_TOKENS + END_MARKS,
};

typedef struct {
    Needle quote, backslash, space, colon, comma, opener, closer, zero;
    Needle digit_bias, digit_limit; /* The bias makes the digits the ten lowest signed bytes. */
    Needle newline, carriage_return, tab, nothing;
} Needles;

static const Needles NEEDLES = {
    EVERY('"'),  EVERY('\\'), EVERY(' '),  EVERY(':'),        EVERY(','),
    EVERY('{'),  EVERY('}'),  EVERY('0'),  EVERY(0x80 - '0'), EVERY(0x80 + 10),
    EVERY('\n'), EVERY('\r'), EVERY('\t'), EVERY(0),
};

/* The first byte after each mark that is not a space: a carry runs through the spaces. */
static ALWAYS_INLINE Bits next_after(Bits marks, Bits spaces, Bits *carry) {
    Bits sum = (marks << 1 | *carry) + spaces;
    *carry = (marks | (spaces & ~sum)) >> 63;
    return sum & ~spaces;
}

static ALWAYS_INLINE bool are_four_hex_digits(const char *at) {
    static const uint8_t IS_HEX[256] = {['0' ... '9'] = 1, ['a' ... 'f'] = 1, ['A' ... 'F'] = 1};
    const uint8_t *bytes = (const uint8_t *)at;
    return IS_HEX[bytes[0]] & IS_HEX[bytes[1]] & IS_HEX[bytes[2]] & IS_HEX[bytes[3]];
}

/* An escape or a word that the end of the text cuts short is not yet wrong. */
static ALWAYS_INLINE bool escape_is_valid(const char *at, const char *end) {
    if (UNLIKELY(end - at < 2)) return true;
    if (at[1] != 'u') return json_escaped_byte(at[1]) != 0;
    if (LIKELY(end - at >= 6)) return are_four_hex_digits(at + 2);
    char digits[] = "0000";
    memcpy(digits, at + 2, (size_t)(end - at) - 2);
    return are_four_hex_digits(digits);
}

/* Returns the backslashes that start an escape, and adds those of unknown ones to *bad. */
static NOINLINE Bits find_escapes(const char *block, const char *end, Bits backslashes, Bits *bad) {
    Bits escaping = 0;
    while (backslashes) {
        Bits backslash = backslashes & -backslashes;
        if (!escape_is_valid(block + first_bit(backslash), end)) *bad |= backslash;
        escaping |= backslash;
        backslashes &= ~(backslash | backslash << 1);
    }
    return escaping;
}

static ALWAYS_INLINE const char *digits_end(const char *at, const char *end) {
    const char *start = at;
    uint64_t unused;
    unsigned count;
    do {
        count = digits_scan_word(at, &unused);
        at += count;
    } while (count == sizeof unused && at < end);
    at = MIN(at, end);
    return at > start || at == end ? at : NULL;
}

static const char *number_end(const char *at, const char *end) {
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : digits_end(at, end);
    if (at && at < end && *at == '.') at = digits_end(at + 1, end);
    if (!at || at == end || (*at | 0x20) != 'e') return at;
    at++;
    return digits_end(at + (at < end && (*at == '+' || *at == '-')), end);
}

static ALWAYS_INLINE const char *literal_end(const char *at, const char *end, Str literal) {
    if (LIKELY((size_t)(end - at) >= literal.size))
        return memcmp(at, literal.data, literal.size) == 0 ? at + literal.size : NULL;
    return memcmp(at, literal.data, (size_t)(end - at)) == 0 ? end : NULL;
}

/* The end of the number, true, false or null at `at`, or NULL if the word is something else. */
static const char *word_end(const char *at, const char *end) {
    switch (*at) {
    case 't': at = literal_end(at, end, STR("true")); break;
    case 'f': at = literal_end(at, end, STR("false")); break;
    case 'n': at = literal_end(at, end, STR("null")); break;
    default: at = number_end(at, end);
    }
    if (!at || at == end) return at;
    return *at == ',' || (*at | 0x20) == '}' || json_is_space(*at) ? at : NULL;
}

/* Checks each word that has a `suspect` byte, and returns the first such byte of a bad one. */
static NOINLINE Bits find_bad_word(const char *block, const char *end, Bits suspects, Bits words,
                                   const char **checked) {
    while (suspects) {
        Bits suspect = suspects & -suspects;
        const char *start = block + first_bit(suspect);
        if (start >= *checked) {
            while (is_digit(start[-1])) start--;
            *checked = word_end(start, end);
            if (!*checked) return suspect;
        }
        suspects &= words + suspect; /* The carry clears the rest of this word. */
    }
    return 0;
}

static COLD JsonToken *grow(JsonIndex *index, const JsonToken *out) {
    size_t count = out ? (size_t)(out - index->tokens) : 0;
    size_t limit = 2 * count + BLOCK_BYTES;
    index->tokens = memory_resize(index->tokens, (limit + TOKEN_SLACK) * sizeof(JsonToken));
    index->tokens_limit = index->tokens + limit;
    return index->tokens + count;
}

static COLD const char *name_problem(char c, bool is_bad_word) {
    if (is_bad_word) return "text that is not a string, a number, true, false or null";
    if (c == '\\') return "an unknown escape";
    return c == ',' || c == ':' || (c | 0x20) == '}' ? "a value is missing" : "a comma is missing";
}

/* A block's bytes by what they are. */
typedef struct {
    Bits quotes, in_string; /* A string takes in its opening quote, and not its closing one. */
    Bits spaces, openers, closers, separators, digits, zeros;
    Bits bad_escapes;
    Bits newlines; /* Where they are tokens. */
    Bits stop;     /* The first of these, if any, is past the end of the text or line. */
} Sorted;

/* The Bits here are what one block hands to the next: a lowest bit, or for `in_string` them all. */
typedef struct {
    JsonIndex *index;
    const char *end;
    JsonExtent extent;
    uint64_t block_bit; /* Stands for this block in the index. */
    Bits in_string, escaped;
} Sorter;

typedef struct {
    Bits in_word, after_value, after_separator;
} Carries;

typedef struct {
    Bits tokens, words;
    Bits suspects; /* In words that need a closer look. */
    Bits bad;
} Checked;

static ALWAYS_INLINE void sort_unusual(Sorter *sorter, const Needles *needles, const char *at,
                                       Bits unusual, Sorted *sorted) {
    Block block = block_load(at);
    Bits newlines = bits_of(equal(block, &needles->newline));
    size_t left = (size_t)(sorter->end - at);
    if (sorter->extent != JSON_MANY_LINES)
        sorted->stop = (sorter->extent == JSON_ONE_LINE ? newlines : 0) |
                       (left < BLOCK_BYTES ? (Bits)1 << left : 0);
    Bits live = before_first(sorted->stop);
    Bits escaped = sorter->escaped;
    if (LIKELY(!((unusual & live) | escaped))) return;

    sorted->spaces |=
        (newlines & ~sorted->newlines) |
        bits_of(either(equal(block, &needles->tab), equal(block, &needles->carriage_return)));
    Bits backslashes = bits_of(equal(block, &needles->backslash)) & live;
    Bits non_ascii = bits_of(below(block, &needles->nothing)) & live;
    sorter->index->non_ascii_blocks |= non_ascii ? sorter->block_bit : 0;
    sorter->index->escape_blocks |= backslashes ? sorter->block_bit : 0;
    Bits bad = 0;
    Bits escapes = backslashes ? find_escapes(at, sorter->end, backslashes & ~escaped, &bad) : 0;
    sorted->bad_escapes = bad;
    sorted->quotes &= ~(escapes << 1 | escaped);
    sorter->escaped = escapes >> 63;
}

static ALWAYS_INLINE Sorted sort_block(Sorter *sorter, const char *at) {
    /* Hidden from the compiler, which would otherwise rebuild each of them for every block. */
    const Needles *needles = &NEEDLES;
    __asm__ volatile("" : "+r"(needles));
    Block block = block_load(at);
    Sorted sorted = {
        .quotes = bits_of(equal(block, &needles->quote)),
        .spaces = bits_of(equal(block, &needles->space)),
    };
    /* Control characters, backslashes and all that is not ASCII. */
    Bits unusual =
        bits_of(either(below(block, &needles->space), equal(block, &needles->backslash)));
    bool many_lines = sorter->extent == JSON_MANY_LINES;
    if (many_lines) sorted.newlines = bits_of(equal(block, &needles->newline));
    unusual &= ~sorted.newlines;
    if (UNLIKELY((unusual | sorter->escaped) || (!many_lines && sorter->end - at < BLOCK_BYTES))) {
        sort_unusual(sorter, needles, at, unusual, &sorted);
        block = block_load(at);
    }
    sorted.in_string = running_parity(sorted.quotes) ^ sorter->in_string;
    sorter->in_string = -(sorted.in_string >> 63);
    /* A bracket differs from its brace in the one bit that a space has. */
    Block as_braces = block_or(block, &needles->space);
    sorted.openers = bits_of(equal(as_braces, &needles->opener));
    sorted.closers = bits_of(equal(as_braces, &needles->closer));
    sorted.separators =
        bits_of(either(equal(block, &needles->colon), equal(block, &needles->comma)));
    sorted.digits = bits_of(below(block_add(block, &needles->digit_bias), &needles->digit_limit));
    sorted.zeros = bits_of(equal(block, &needles->zero));
    return sorted;
}

static ALWAYS_INLINE Checked check_block(const Sorted *block, Carries *carries) {
    Bits outside = ~(block->in_string | block->quotes);
    Bits openers = block->openers & outside;
    Bits closers = block->closers & outside;
    Bits separators = block->separators & outside;
    Bits spaces = block->spaces & outside;
    Bits tokens = openers | closers | separators | block->newlines;

    Bits words = outside & ~(tokens | spaces);
    Bits word_starts = words & ~(words << 1 | carries->in_word);
    carries->in_word = words >> 63;
    Bits value_starts = word_starts | (block->quotes & block->in_string) | openers;
    Bits value_ends = words | (block->quotes & ~block->in_string) | closers;
    Bits bad = (next_after(value_ends, spaces, &carries->after_value) & value_starts) |
               (next_after(separators, spaces, &carries->after_separator) & ~value_starts) |
               block->bad_escapes | (block->newlines & block->in_string);
    /* A word of digits alone needs no closer look, unless a zero leads it. */
    Bits suspects =
        (words & ~block->digits) | (word_starts & block->zeros & (words >> 1 | (Bits)1 << 63));
    return (Checked){tokens, words, suspects, bad};
}

/* Lists the tokens of the block at `offset`, and says whether the pass ends there. */
static ALWAYS_INLINE bool list_block(JsonToken **out, JsonIndex *index, Str text, size_t offset,
                                     Checked block, Bits stop) {
    Bits live = before_first(stop);
    if (UNLIKELY((block.suspects | block.bad) & live)) {
        const char *at = text.data + offset;
        Bits bad_word = find_bad_word(at, text.data + text.size, block.suspects & live, block.words,
                                      &index->checked);
        Bits bad = (block.bad | bad_word) & live;
        if (bad) {
            stop = bad & -bad;
            live = before_first(stop);
            index->problem = name_problem(at[first_bit(stop)], stop & bad_word);
        }
    }
    *out = add_tokens(*out, offset, block.tokens & live);
    if (stop) index->end = offset + first_bit(stop);
    return stop;
}

/* In a short record, the test would cost more than it saves. */
static ALWAYS_INLINE bool is_inside_long_string(const Sorted *block, size_t offset) {
    return offset >= BLOCKS_PER_ROUND * BLOCK_BYTES &&
           !(~block->in_string | block->quotes | block->bad_escapes | block->stop);
}

/* Sorting a few blocks before checking any keeps the long wait for each block's vector work out of
 * the way of the arithmetic on the one before. */
static ALWAYS_INLINE JsonToken *index_object(JsonIndex *index, Str text, bool stop_at_newline) {
    Sorter sorter = {.index = index,
                     .end = text.data + text.size,
                     .extent = stop_at_newline ? JSON_ONE_LINE : JSON_WHOLE_TEXT,
                     .block_bit = 1};
    JsonToken *out = index->tokens;
    Carries carries = {0};
    bool has_ended = false;
    for (size_t offset = 0; !has_ended;) {
        Sorted blocks[BLOCKS_PER_ROUND];
        Sorted *end = blocks;
        const char *at = text.data + offset;
        do {
            *end = sort_block(&sorter, at);
            at += BLOCK_BYTES;
        } while (!end++->stop && end < blocks + BLOCKS_PER_ROUND);
        if (UNLIKELY(out >= index->tokens_limit)) out = grow(index, out);
        for (const Sorted *block = blocks; block < end && !has_ended;
             block++, offset += BLOCK_BYTES)
            has_ended =
                !is_inside_long_string(block, offset) &&
                list_block(&out, index, text, offset, check_block(block, &carries), block->stop);
    }
    index->has_escapes = index->escape_blocks;
    index->has_non_ascii = index->non_ascii_blocks;
    return out;
}

/* Sorted for many blocks, laid out so that the compiler checks several at once. */
typedef struct {
    _Alignas(BLOCK_BYTES) Bits quotes[JSON_LINES_BLOCKS], in_string[JSON_LINES_BLOCKS],
        spaces[JSON_LINES_BLOCKS], openers[JSON_LINES_BLOCKS], closers[JSON_LINES_BLOCKS],
        separators[JSON_LINES_BLOCKS], digits[JSON_LINES_BLOCKS], zeros[JSON_LINES_BLOCKS],
        bad_escapes[JSON_LINES_BLOCKS], newlines[JSON_LINES_BLOCKS];
} SortedLines;

static ALWAYS_INLINE void sort_lines(JsonIndex *index, Str text, SortedLines *out) {
    Sorter sorter = {
        .index = index, .end = text.data + text.size, .extent = JSON_MANY_LINES, .block_bit = 1};
    for (size_t i = 0; i < JSON_LINES_BLOCKS; i++, sorter.block_bit <<= 1) {
        Sorted block = sort_block(&sorter, text.data + i * BLOCK_BYTES);
        out->quotes[i] = block.quotes;
        out->in_string[i] = block.in_string;
        out->spaces[i] = block.spaces;
        out->openers[i] = block.openers;
        out->closers[i] = block.closers;
        out->separators[i] = block.separators;
        out->digits[i] = block.digits;
        out->zeros[i] = block.zeros;
        out->bad_escapes[i] = block.bad_escapes;
        out->newlines[i] = block.newlines;
    }
}

static ALWAYS_INLINE Checked check_block_of(const SortedLines *lines, size_t i, Carries *carries) {
    Sorted block = {lines->quotes[i],
                    lines->in_string[i],
                    lines->spaces[i],
                    lines->openers[i],
                    lines->closers[i],
                    lines->separators[i],
                    lines->digits[i],
                    lines->zeros[i],
                    lines->bad_escapes[i],
                    lines->newlines[i],
                    0};
    return check_block(&block, carries);
}

static ALWAYS_INLINE JsonToken *index_lines(JsonIndex *index, Str text) {
    enum { BLOCKS = JSON_LINES_BLOCKS };
    while (UNLIKELY(!index->tokens || index->tokens_limit - index->tokens < BLOCKS * BLOCK_BYTES))
        grow(index, index->tokens_limit);
    SortedLines lines;
    sort_lines(index, text, &lines);
    /* What a block hands on does not depend on what it was handed, unless it is all spaces. */
    Bits carried[BLOCKS + 1];
    carried[0] = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        Carries carries = {0};
        check_block_of(&lines, i, &carries);
        carried[i + 1] = carries.in_word | carries.after_value << 1 | carries.after_separator << 2;
    }
    Bits tokens[BLOCKS], words[BLOCKS], suspects[BLOCKS], bad[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        Carries carries = {carried[i] & 1, carried[i] >> 1 & 1, carried[i] >> 2};
        Checked block = check_block_of(&lines, i, &carries);
        Bits all_spaces = (lines.spaces[i] & ~(lines.spaces[i] + 1)) >> 63; /* Ends the pass. */
        tokens[i] = block.tokens;
        words[i] = block.words;
        suspects[i] = block.suspects;
        bad[i] = block.bad | all_spaces;
    }
    JsonToken *out = index->tokens;
    for (size_t i = 0; i < BLOCKS; i++) {
        Checked block = {tokens[i], words[i], suspects[i], bad[i]};
        if (UNLIKELY(list_block(&out, index, text, i * BLOCK_BYTES, block, 0))) break;
    }
    return out;
}

static ALWAYS_INLINE void index_pass(JsonIndex *index, Str text, JsonExtent extent) {
    index->text = index->checked = text.data;
    index->problem = NULL;
    index->escape_blocks = index->non_ascii_blocks = 0;
    JsonToken *end = extent == JSON_MANY_LINES ? index_lines(index, text)
                                               : index_object(index, text, extent == JSON_ONE_LINE);
    index->count = (size_t)(end - index->tokens);
    memset(end, 0, END_MARKS * sizeof *end);
}
