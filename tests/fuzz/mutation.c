#include "mutation.h"

#include <ctype.h>

size_t random_below(unsigned *seed, size_t bound) {
    EXPECT(bound);
    return (size_t)rand_r(seed) % bound;
}

Str random_input(unsigned *seed, Inputs inputs) {
    return inputs.items[random_below(seed, inputs.count)];
}

static Str random_part(unsigned *seed, Str whole) {
    Str rest = str_from(whole, random_below(seed, whole.size + 1));
    return (Str){rest.data, random_below(seed, MIN(rest.size, 40) + 1)};
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static Str random_word(unsigned *seed, Str whole) {
    size_t start = random_below(seed, whole.size + 1);
    while (start < whole.size && !is_in_word(whole.data[start])) start++;
    size_t end = start;
    while (start && is_in_word(whole.data[start - 1])) start--;
    while (end < whole.size && is_in_word(whole.data[end])) end++;
    return (Str){whole.data + start, end - start};
}

/* A word, with the parentheses that follow it: a call, or a type. */
static Str random_term(unsigned *seed, Str whole) {
    Str word = random_word(seed, whole);
    const char *at = word.data + word.size, *end = whole.data + whole.size;
    for (size_t depth = 0; at < end && (depth || *at == '('); at++)
        depth += (size_t)((*at == '(') - (*at == ')'));
    return (Str){word.data, (size_t)(at - word.data)};
}

Str mutate(Arena *arena, unsigned *seed, const Corpus *corpus, Str input) {
    Str other = random_input(seed, corpus->seeds), word = random_input(seed, corpus->words);
    Str cut = random_part(seed, input), added = STR("");
    char byte = (char)random_below(seed, 256);
    switch (random_below(seed, 10)) {
    case 0: added = (Str){&byte, cut.size = MIN(cut.size, 1)}; break;
    case 1: added = word, cut.size %= 4; break;
    case 2: added = random_part(seed, other); break;
    case 3: added = cut, cut.size = 0; break;
    case 4: break;
    case 5: added = word, cut = random_word(seed, input); break;
    case 6: added = random_word(seed, input), cut = random_word(seed, input); break;
    case 7: added = word, cut = random_term(seed, input); break;
    case 8: added = random_term(seed, input), cut = random_term(seed, input); break;
    default: added = random_term(seed, other), cut = random_term(seed, input);
    }
    size_t start = (size_t)(cut.data - input.data);
    Buffer out = {0};
    buffer_append(&out, input.data, start);
    buffer_add(&out, added);
    buffer_add(&out, str_from(input, start + cut.size));
    return keep_buffer(arena, &out);
}
