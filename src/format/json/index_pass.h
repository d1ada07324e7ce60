/* index_pass.h: the passes of index.h, which index_simd.c and index_avx512.c each compile. */
#pragma once

#include "base/memory.h"
#include "format/json/check.h"

enum {
    BLOCKS_PER_ROUND = 8,
    BLOCKS_PER_PAGE = 64, /* As many as a mask has bits. */
    END_MARKS = 4,
    TOKEN_SLACK = BLOCKS_PER_PAGE * BLOCK_BYTES + BLOCK_EXTRA_TOKENS + END_MARKS,
};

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

/* One object */

typedef struct {
    Classes classes; /* An escaped quote has none. */
    Bits in_string;
    Bits bad_escapes;
    Bits stop; /* The first of these, if any, is past the end of the text or line. */
} ObjectBlock;

typedef struct {
    JsonIndex *index;
    const char *end;
    bool stops_at_newline;
    Bits in_string, escaped; /* For the next block: all bits or none, and the lowest. */
} Sorter;

static ALWAYS_INLINE ObjectBlock sort_block(Sorter *sorter, const char *at) {
    Classes classes = classify(at);
    size_t left = (size_t)(sorter->end - at);
    ObjectBlock block = {.stop = (sorter->stops_at_newline ? of_class(classes, CLASS_NEWLINE) : 0) |
                                 (left < BLOCK_BYTES ? (Bits)1 << left : 0)};
    Bits live = before_first(block.stop);
    if (UNLIKELY((of_class(classes, CLASS_BACKSLASH) & live) | sorter->escaped)) {
        sorter->index->has_escapes = true;
        block.bad_escapes = apply_escapes(&classes, at, sorter->end, live, &sorter->escaped);
    }
    block.classes = classes;
    block.in_string = running_parity(of_class(classes, CLASS_QUOTE)) ^ sorter->in_string;
    sorter->in_string = -(block.in_string >> 63);
    return block;
}

/* Lists the tokens of the block at `offset`, and says whether the pass ends there. */
static ALWAYS_INLINE bool list_block(JsonToken **out, JsonIndex *index, Str text, size_t offset,
                                     const ObjectBlock *block, Carries *carries) {
    Roles roles = roles_of(block->classes, block->in_string, 0);
    Checked checked = check_block(roles, *carries);
    if (LIKELY(~roles.spaces))
        *carries = carries_of(roles);
    else
        carries->in_word = 0;
    checked.bad |= block->bad_escapes;
    Bits stop = block->stop;
    if (UNLIKELY((checked.suspects | checked.bad) & before_first(stop))) {
        const char *at = text.data + offset;
        bool is_in_word;
        Bits fault =
            first_fault(index, at, text.data + text.size, checked, before_first(stop), &is_in_word);
        if (fault) {
            stop = fault;
            index->problem = name_problem(at[first_bit(fault)], is_in_word);
        }
    }
    *out = add_tokens(*out, offset, roles.tokens & before_first(stop));
    if (stop) index->end = offset + first_bit(stop);
    return stop;
}

/* In a short record, the test would cost more than it saves. */
static ALWAYS_INLINE bool is_inside_long_string(const ObjectBlock *block, size_t offset) {
    return offset >= BLOCKS_PER_ROUND * BLOCK_BYTES &&
           !(~block->in_string | of_class(block->classes, CLASS_QUOTE) | block->bad_escapes |
             block->stop);
}

/* Sorting a few blocks before checking any keeps the long wait for each block's vector work out of
 * the way of the arithmetic on the one before. */
static ALWAYS_INLINE JsonToken *index_object(JsonIndex *index, Str text, bool stops_at_newline) {
    Sorter sorter = {
        .index = index, .end = text.data + text.size, .stops_at_newline = stops_at_newline};
    JsonToken *out = index->tokens;
    Carries carries = {0};
    bool has_ended = false;
    for (size_t offset = 0; !has_ended;) {
        ObjectBlock blocks[BLOCKS_PER_ROUND];
        ObjectBlock *end = blocks;
        const char *at = text.data + offset;
        do {
            *end = sort_block(&sorter, at);
            at += BLOCK_BYTES;
        } while (!end++->stop && end < blocks + BLOCKS_PER_ROUND);
        if (UNLIKELY(out >= index->tokens_limit)) out = grow(index, out);
        for (const ObjectBlock *block = blocks; block < end && !has_ended;
             block++, offset += BLOCK_BYTES)
            has_ended = !is_inside_long_string(block, offset) &&
                        list_block(&out, index, text, offset, block, &carries);
    }
    return out;
}

/* Many lines. Each step is a loop over a page of blocks, which the compiler does several at once.
 */

typedef struct {
    const char *start, *end; /* The second is that of the whole text. */
    size_t blocks;
    Bits escaped, in_string; /* What the page before handed on, and then what this one does. */
    const char *fault;       /* The first that was found; or the end. */
    _Alignas(BLOCK_BYTES) Bits classes[CLASS_BITS][BLOCKS_PER_PAGE];
    Bits parities[BLOCKS_PER_PAGE]; /* Of the quotes, within each block. */
    /* Roles and Checked, for each block. */
    Bits tokens[BLOCKS_PER_PAGE], words[BLOCKS_PER_PAGE], separators[BLOCKS_PER_PAGE],
        spaces[BLOCKS_PER_PAGE], openings[BLOCKS_PER_PAGE], value_ends[BLOCKS_PER_PAGE],
        zeros[BLOCKS_PER_PAGE], suspects[BLOCKS_PER_PAGE], bad[BLOCKS_PER_PAGE];
    Bits carried[BLOCKS_PER_PAGE + 1]; /* The Carries into each block, in three bits. */
} Page;

static ALWAYS_INLINE Classes classes_at(const Page *page, size_t block) {
    Classes classes;
    for (size_t i = 0; i < CLASS_BITS; i++) classes.bits[i] = page->classes[i][block];
    return classes;
}

static ALWAYS_INLINE Bits live_blocks(const Page *page) {
    return UINT64_MAX >> (BLOCKS_PER_PAGE - page->blocks);
}

static ALWAYS_INLINE void note_fault(Page *page, size_t block, Bits bits) {
    if (UNLIKELY(bits))
        page->fault = MIN(page->fault, page->start + block * BLOCK_BYTES + first_bit(bits));
}

static ALWAYS_INLINE void classify_page(Page *page) {
    if (page->blocks < BLOCKS_PER_PAGE) memset(page->classes, 0, sizeof page->classes);
    const char *start = page->start;
    for (size_t block = 0, blocks = page->blocks; block < blocks; block++) {
        Classes classes = classify(start + block * BLOCK_BYTES);
        for (size_t i = 0; i < CLASS_BITS; i++) page->classes[i][block] = classes.bits[i];
    }
}

static ALWAYS_INLINE void escape_page(JsonIndex *index, Page *page) {
    Bits blocks = page->escaped;
    for (size_t i = 0; i < BLOCKS_PER_PAGE; i++)
        blocks |= (Bits)(of_class(classes_at(page, i), CLASS_BACKSLASH) != 0) << i;
    index->has_escapes |= blocks != 0;
    for (; blocks; blocks &= blocks - 1) {
        size_t i = first_bit(blocks);
        Classes classes = classes_at(page, i);
        note_fault(page, i,
                   apply_escapes(&classes, page->start + i * BLOCK_BYTES, page->end, UINT64_MAX,
                                 &page->escaped));
        page->classes[0][i] = classes.bits[0];
        blocks |= page->escaped << i << 1 & live_blocks(page);
    }
}

/* Returns the blocks that start inside a string. */
static ALWAYS_INLINE Bits find_strings(Page *page) {
    Bits odd_blocks = 0;
    for (size_t i = 0; i < BLOCKS_PER_PAGE; i++) {
        page->parities[i] = running_parity_by_shifts(of_class(classes_at(page, i), CLASS_QUOTE));
        odd_blocks |= page->parities[i] >> 63 << i;
    }
    Bits end_in_string = running_parity(odd_blocks) ^ page->in_string;
    page->in_string = -(end_in_string >> 63);
    return end_in_string ^ odd_blocks;
}

static ALWAYS_INLINE void find_roles(Page *page, Bits start_in_string) {
    page->carried[0] = page->carried[BLOCKS_PER_PAGE];
    for (size_t i = 0; i < BLOCKS_PER_PAGE; i++) {
        Classes classes = classes_at(page, i);
        Bits in_string = page->parities[i] ^ -(start_in_string >> i & 1);
        Bits newlines = of_class(classes, CLASS_NEWLINE);
        Roles roles = roles_of(classes, in_string, newlines);
        page->tokens[i] = roles.tokens;
        page->words[i] = roles.words;
        page->separators[i] = roles.separators;
        page->spaces[i] = roles.spaces;
        page->openings[i] = roles.openings;
        page->value_ends[i] = roles.value_ends;
        page->zeros[i] = roles.zeros;
        page->suspects[i] = roles.not_digits;
        /* Carries cannot cross a block of spaces, so that ends the pass too. */
        page->bad[i] = (newlines & in_string) | (roles.spaces == UINT64_MAX);
        Carries carries = carries_of(roles);
        page->carried[i + 1] =
            carries.in_word | carries.after_value << 1 | carries.after_separator << 2;
    }
}

/* Returns the blocks that need a closer look. */
static ALWAYS_INLINE Bits check_page(Page *page) {
    Bits doubtful = 0;
    for (size_t i = 0; i < BLOCKS_PER_PAGE; i++) {
        Roles roles = {page->tokens[i],   page->words[i],      page->separators[i], page->spaces[i],
                       page->openings[i], page->value_ends[i], page->suspects[i],   page->zeros[i]};
        Bits carried = page->carried[i];
        Checked block = check_block(roles, (Carries){carried & 1, carried >> 1 & 1, carried >> 2});
        page->suspects[i] = block.suspects;
        page->bad[i] |= block.bad;
        doubtful |= (Bits)((page->bad[i] | block.suspects) != 0) << i;
    }
    return doubtful & live_blocks(page);
}

static ALWAYS_INLINE void look_closer(JsonIndex *index, Page *page, Bits blocks) {
    for (; blocks && page->fault > page->start + first_bit(blocks) * BLOCK_BYTES;
         blocks &= blocks - 1) {
        size_t i = first_bit(blocks);
        const char *at = page->start + i * BLOCK_BYTES;
        size_t left = (size_t)(page->end - at);
        Checked block = {page->words[i], page->suspects[i], page->bad[i]};
        bool is_in_word;
        note_fault(page, i,
                   first_fault(index, at, page->end, block,
                               left < BLOCK_BYTES ? before_first((Bits)1 << left) : UINT64_MAX,
                               &is_in_word));
    }
}

static ALWAYS_INLINE JsonToken *index_lines(JsonIndex *index, Str text) {
    Page page;
    page.fault = page.end = text.data + text.size;
    page.escaped = page.in_string = page.carried[BLOCKS_PER_PAGE] = 0;
    JsonToken *out = index->tokens;
    for (size_t offset = 0; text.data + offset < page.fault; offset += page.blocks * BLOCK_BYTES) {
        page.start = text.data + offset;
        page.blocks = MIN((text.size - offset + BLOCK_BYTES - 1) / BLOCK_BYTES, BLOCKS_PER_PAGE);
        classify_page(&page);
        escape_page(index, &page);
        find_roles(&page, find_strings(&page));
        if (UNLIKELY(out >= index->tokens_limit)) out = grow(index, out);
        for (size_t i = 0, blocks = page.blocks; i < blocks; i++)
            out = add_tokens(out, offset + i * BLOCK_BYTES, page.tokens[i]);
        look_closer(index, &page, check_page(&page));
    }
    index->end = (size_t)(page.fault - text.data);
    while (out > index->tokens && out[-1] >= index->end) out--;
    return out;
}

static ALWAYS_INLINE void index_pass(JsonIndex *index, Str text, JsonExtent extent) {
    index->text = index->checked = text.data;
    index->problem = NULL;
    index->has_escapes = false;
    JsonToken *end = extent == JSON_MANY_LINES ? index_lines(index, text)
                                               : index_object(index, text, extent == JSON_ONE_LINE);
    index->count = (size_t)(end - index->tokens);
    memset(end, 0, END_MARKS * sizeof *end);
}
