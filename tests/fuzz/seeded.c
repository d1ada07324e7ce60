/* seeded.c: runs a target as an ordinary test, with any compiler and any sanitizer.
 *
 *     fuzz/NAME           its seeds, then changes to them that are the same in every run
 *     fuzz/NAME FILE...   those inputs, such as one that libFuzzer has found
 *
 * WEIR_FUZZ_RUNS sets the number of changed inputs.
 */
#include "mutation.h"

static void run_quickly(Arena *arena) {
    Corpus corpus = {.arena = arena};
    fuzz_target.fill(&corpus);
    for (size_t i = 0; i < corpus.seeds.count; i++) fuzz_run(corpus.seeds.items[i]);
    const char *wanted = getenv("WEIR_FUZZ_RUNS");
    size_t runs = wanted ? strtoul(wanted, NULL, 10) : fuzz_target.quick_runs;
    for (unsigned run = 0; run < runs; run++) {
        Arena scratch = {0};
        unsigned seed = run;
        Str input = random_input(&seed, corpus.seeds);
        for (size_t left = 1 + random_below(&seed, 3); left > 0; left--)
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
