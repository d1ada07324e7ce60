#include "forms.h"

typedef enum { WIDEST, WITHOUT_AVX512, WITHOUT_AVX2 } Form;

static Form form;

#ifdef __x86_64__
#include <sys/platform/x86.h>

typedef const struct cpuid_feature *LeafReader(unsigned leaf);
LeafReader real_leaf __asm__("__real___x86_get_cpuid_feature_leaf");
LeafReader lessened_leaf __asm__("__wrap___x86_get_cpuid_feature_leaf");

static void hide(struct cpuid_feature *leaf, unsigned feature) {
    leaf->active_array[feature / 32 % 4] &= ~(1U << feature % 32);
}

const struct cpuid_feature *lessened_leaf(unsigned leaf) {
    static struct cpuid_feature lessened;
    if (leaf != CPUID_INDEX_7 || form == WIDEST) return real_leaf(leaf);
    lessened = *real_leaf(leaf);
    hide(&lessened, x86_cpu_AVX512BW);
    if (form == WITHOUT_AVX2) hide(&lessened, x86_cpu_AVX2);
    return &lessened;
}
#endif

/* The same bytes, with others in their padding. */
static Str padded_with(Arena *arena, Str bytes, char padding) {
    if (!bytes.data) return bytes;
    char *copy = arena_alloc(arena, bytes.size + READ_PADDING);
    memset(mempcpy(copy, bytes.data, bytes.size), padding, READ_PADDING);
    return (Str){copy, bytes.size};
}

static Outcome decode_at_once(Arena *arena, const Decoding *decoding, Str bytes) {
    if (decoding->spec.for_files) return decode_file(arena, decoding, bytes, ALL_AT_ONCE);
    return decode_messages(arena, decoding, split_messages(arena, bytes, STR("\n")),
                           BATCH_DEFAULT_ROWS);
}

static Outcome decode_in_pieces(Arena *arena, const Decoding *decoding, Str bytes, Pace pace) {
    if (decoding->spec.for_files) return decode_file(arena, decoding, bytes, pace);
    Inputs messages = split_messages(arena, bytes, STR("\n"));
    for (size_t i = 0; i < messages.count; i++)
        messages.items[i] = padded_with(arena, messages.items[i], "7\"}\\"[i % 4]);
    return decode_messages(arena, decoding, messages, pace.max_rows);
}

Outcome decode_in_every_form(Arena *arena, const Decoding *decoding, Str bytes, Pace pace) {
    Outcome widest = decode_at_once(arena, decoding, bytes);
    Decoding again = {decoding->spec, .demand = decoding->demand};
    form = WITHOUT_AVX512;
    expect_same_outcome("AVX2", decode_at_once(arena, &again, padded_with(arena, bytes, '"')),
                        widest);
    form = WITHOUT_AVX2;
    expect_same_outcome("plain", decode_at_once(arena, &again, padded_with(arena, bytes, '\n')),
                        widest);
    form = WIDEST;
    expect_same_outcome("in pieces", decode_in_pieces(arena, &again, bytes, pace), widest);
    return widest;
}

Str take_repeated(Arena *arena, Str *input) {
    enum { LONG_RUN_BYTES = 9000, SHORTEST_REPEATED = 100 };
    if (take_choice(input, 8) != 1 || input->size < SHORTEST_REPEATED) return *input;
    Buffer run = {0};
    while (run.size < LONG_RUN_BYTES) buffer_add(&run, *input);
    return keep_buffer(arena, &run);
}
