#include "fuzz.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static Str current_input;

void fuzz_run(Str input) {
    current_input = input;
    Arena arena = {0};
    char *padded = memory_alloc(input.size + READ_PADDING);
    memset(mempcpy(padded, input.data, input.size), '7', READ_PADDING);
    fuzz_target.run(&arena, (Str){padded, input.size});
    arena_free(&arena);
    free(padded);
}

void fuzz_fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputs("\ninput: ", stderr);
    for (size_t i = 0; i < current_input.size; i++) {
        uint8_t byte = (uint8_t)current_input.data[i];
        fprintf(stderr, isprint(byte) && byte != '\\' ? "%c" : "\\%03o", byte);
    }
    fputc('\n', stderr);
    abort();
}

void expect_same(const char *what, Str got, Str expected) {
    if (str_equal(got, expected)) return;
    while (got.size || expected.size) {
        Str line = take_until(&got, STR("\n")), expected_line = take_until(&expected, STR("\n"));
        if (!str_equal(line, expected_line))
            fuzz_fail("%s: got\n%.*s\nbut expected\n%.*s", what, STR_ARGS(line),
                      STR_ARGS(expected_line));
    }
    fuzz_fail("%s: the last line ends differently", what);
}

void expect_ok(Status status, const Error *err) {
    if (status != OK) fuzz_fail("unexpected failure: %s", err->message);
}

void expect_described(Status status, const Error *err) {
    if (status == OK) return;
    EXPECT(err->message[0]);
    Span span = err->span;
    if (span.script && (span.start > span.end || span.end > span.script->size))
        fuzz_fail("bytes %u to %u are not in the script: %s", span.start, span.end, err->message);
}

size_t take_choice(Str *input, size_t bound) {
    if (!input->size) return 0;
    size_t choice = (uint8_t)*input->data % bound;
    *input = str_from(*input, 1);
    return choice;
}

Str take_until(Str *input, Str separator) {
    const char *end = memmem(input->data, input->size, separator.data, separator.size);
    Str part = {input->data, end ? (size_t)(end - input->data) : input->size};
    *input = str_from(*input, part.size + (end ? separator.size : 0));
    return part;
}

void add_seed(Corpus *corpus, const Str *parts) {
    Buffer seed = {0};
    for (; parts->data; parts++) buffer_add(&seed, *parts);
    LIST_PUSH(corpus->arena, &corpus->seeds, keep_buffer(corpus->arena, &seed));
}

void add_words(Corpus *corpus, const char *words) {
    for (Str rest = str_of(words); rest.size;) {
        Str word = take_until(&rest, STR(" "));
        if (word.size) LIST_PUSH(corpus->arena, &corpus->words, word);
    }
}

Str with_double_quotes(Arena *arena, const char *text) {
    char *copy = arena_cstr(arena, str_of(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));) *quote = '"';
    return str_of(copy);
}

Str keep_buffer(Arena *arena, Buffer *buffer) {
    Str kept = arena_str(arena, buffer_view(buffer));
    buffer_free(buffer);
    return kept;
}

static void close_file(void *fd) {
    close(*(int *)fd);
}

const char *memory_file(Arena *arena, Str bytes) {
    int fd = memfd_create("input", MFD_CLOEXEC);
    EXPECT(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
    arena_defer(arena, close_file, arena_copy(arena, &fd, sizeof fd));
    return arena_printf(arena, "%d", fd);
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) fuzz_fail("cannot open %s: %s", path, strerror(errno));
    return file;
}

Str read_whole_file(Arena *arena, const char *path) {
    FILE *file = open_file(path, "rb");
    Buffer bytes = {0};
    for (size_t size; (size = fread(buffer_reserve(&bytes, BUFSIZ), 1, BUFSIZ, file));)
        bytes.size += size;
    EXPECT(fclose(file) == 0);
    return keep_buffer(arena, &bytes);
}

void write_whole_file(const char *path, Str bytes) {
    FILE *file = open_file(path, "wb");
    EXPECT(fwrite(bytes.data, 1, bytes.size, file) == bytes.size);
    EXPECT(fclose(file) == 0);
}
