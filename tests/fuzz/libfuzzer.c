/* libfuzzer.c: runs a target under libFuzzer.
 *
 * With --prepare=FOLDER as its first argument, which libFuzzer ignores, the program first writes
 * the target's seeds into FOLDER/corpus and its words into FOLDER/dictionary.
 */
#include "mutation.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static Arena corpus_arena;
static Corpus corpus = {.arena = &corpus_arena};

static void write_corpus(Arena *arena, const char *folder) {
    enum { LONGEST_WORD = 64 };
    for (size_t i = 0; i < corpus.seeds.count; i++)
        write_whole_file(arena_printf(arena, "%s/corpus/seed-%zu", folder, i),
                         corpus.seeds.items[i]);
    Buffer lines = {0};
    for (size_t i = 0; i < corpus.words.count; i++) {
        Str word = corpus.words.items[i];
        buffer_add_char(&lines, '"');
        for (size_t k = 0; k < MIN(word.size, LONGEST_WORD); k++)
            buffer_printf(&lines, "\\x%02x", (uint8_t)word.data[k]);
        buffer_add_cstr(&lines, "\"\n");
    }
    write_whole_file(arena_printf(arena, "%s/dictionary", folder), keep_buffer(arena, &lines));
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    const Str flag = STR("--prepare=");
    fuzz_target.fill(&corpus);
    if (*argc < 2 || !str_starts_with(str_of((*argv)[1]), flag)) return 0;
    Arena arena = {0};
    write_corpus(&arena, (*argv)[1] + flag.size);
    arena_free(&arena);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run((Str){(const char *)data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (random_below(&seed, 2)) return LLVMFuzzerMutate(data, size, room);
    Arena arena = {0};
    Str changed = mutate(&arena, &seed, &corpus, (Str){(const char *)data, size});
    size = MIN(changed.size, room);
    memcpy(data, changed.data, size);
    arena_free(&arena);
    return size;
}
