/* fuzz.h: what a fuzz target is, and what all of them use.
 *
 * Each NAME_fuzz.c defines `fuzz_target`, and becomes a program with one of two drivers:
 * libfuzzer.c, which follows coverage for as long as it is given, or seeded.c, which tries the
 * same few inputs in every run of the tests. An input starts with a few bytes that choose a schema
 * or options; the rest goes to the parser. A finding ends the process.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef LIST(Str) Inputs;

/* What a driver starts from. The words are for it to put into inputs. */
typedef struct {
    Arena *arena;
    Inputs seeds, words;
} Corpus;

typedef struct {
    /* The input is padded as a string in a column is. The arena is freed afterwards. */
    void (*run)(Arena *arena, Str input);
    void (*fill)(Corpus *corpus);
    size_t quick_runs; /* How many inputs seeded.c tries: about a second's worth. */
} FuzzTarget;

extern const FuzzTarget fuzz_target;

void fuzz_run(Str input);

_Noreturn PRINTF_LIKE(1) void fuzz_fail(const char *format, ...);
#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : fuzz_fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))
void expect_same(const char *what, Str got, Str expected);
void expect_ok(Status status, const Error *err);
/* A failure has a message, and any place that it names lies within its script. */
void expect_described(Status status, const Error *err);

/* These take from the front of an input. Once it is used up they give zero, or nothing. */

size_t take_choice(Str *input, size_t bound); /* One byte, as a number below the bound. */
#define TAKE_ONE_OF(input, array) ((array)[take_choice((input), COUNT_OF(array))])
Str take_until(Str *input, Str separator); /* The separator is dropped. */

/* The bytes for take_choice to give. */
#define CHOICES(...)                                                                               \
    ((Str){(const char *)(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})
/* One seed, of any number of parts. */
#define ADD_SEED(corpus, ...) add_seed((corpus), (const Str[]){__VA_ARGS__, {0}})
void add_seed(Corpus *corpus, const Str *parts);
void add_words(Corpus *corpus, const char *words); /* Separated by spaces. */
/* The same text with " for each ', so that JSON is readable in C. */
Str with_double_quotes(Arena *arena, const char *text);

/* Moves a buffer's bytes into the arena. */
Str keep_buffer(Arena *arena, Buffer *buffer);
/* Makes a file that is in memory and lasts as long as the arena, and gives its name. */
#define MEMORY_FOLDER "/proc/self/fd"
const char *memory_file(Arena *arena, Str bytes);
Str read_whole_file(Arena *arena, const char *path);
void write_whole_file(const char *path, Str bytes);
