/* mutator.c: runs a target as an ordinary test, with any compiler and any sanitizer.
 *
 *     fuzz/NAME           its seeds, then changes to them that are the same in every run
 *     fuzz/NAME FILE...   those inputs, such as one that libFuzzer has found
 *
 * WEIR_FUZZ_RUNS sets the number of changed inputs.
 */
#include "fuzz.h"

static size_t below(unsigned *seed, size_t bound) {
    EXPECT(bound);
    return (size_t)rand_r(seed) % bound;
}

static Str any_of(unsigned *seed, Inputs inputs) {
    return inputs.items[below(seed, inputs.count)];
}

static Str any_part(unsigned *seed, Str whole) {
    Str rest = str_from(whole, below(seed, whole.size + 1));
    return (Str){rest.data, below(seed, MIN(rest.size, 40) + 1)};
}

/* Puts something else in place of a few bytes, or between two. */
static Str mutate(Arena *arena, unsigned *seed, const Corpus *corpus, Str input) {
    Str cut = any_part(seed, input), added = STR("");
    char byte = (char)below(seed, 256);
    switch (below(seed, 5)) {
    case 0: added = (Str){&byte, cut.size = MIN(cut.size, 1)}; break;
    case 1: added = any_of(seed, corpus->words), cut.size %= 4; break;
    case 2: added = any_part(seed, any_of(seed, corpus->seeds)); break;
    case 3: added = cut, cut.size = 0; break;
    default: break;
    }
    size_t start = (size_t)(cut.data - input.data);
    Buffer out = {0};
    buffer_append(&out, input.data, start);
    buffer_add(&out, added);
    buffer_add(&out, str_from(input, start + cut.size));
    return keep_buffer(arena, &out);
}

static void run_quickly(Arena *arena) {
    Corpus corpus = {.arena = arena};
    fuzz_target.fill(&corpus);
    for (size_t i = 0; i < corpus.seeds.count; i++) fuzz_run(corpus.seeds.items[i]);
    const char *wanted = getenv("WEIR_FUZZ_RUNS");
    size_t runs = wanted ? strtoul(wanted, NULL, 10) : fuzz_target.quick_runs;
    for (unsigned run = 0; run < runs; run++) {
        Arena scratch = {0};
        unsigned seed = run;
        Str input = any_of(&seed, corpus.seeds);
        for (size_t left = 1 + below(&seed, 3); left > 0; left--)
            input = mutate(&scratch, &seed, &corpus, input);
        fuzz_run(input);
        arena_free(&scratch);
    }
}

int main(int argc, char **argv) {
    Arena arena = {0};
    if (argc == 1) run_quickly(&arena);
    for (int i = 1; i < argc; i++) fuzz_run(read_whole_file(&arena, argv[i]));
    arena_free(&arena);
    return 0;
}
