#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>

/* For the fuzzers each allocation has a block of its own, and a reset keeps none, so that a
 * sanitizer sees where it ends and when. */
#ifdef WEIR_FUZZ
enum { FIRST_BLOCK_BYTES = 0, LARGEST_DOUBLED_BYTES = 0, KEEPS_BLOCKS = false };
#else
enum { FIRST_BLOCK_BYTES = 4096, LARGEST_DOUBLED_BYTES = 4 << 20, KEEPS_BLOCKS = true };
#endif

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    alignas(ARENA_ALIGNMENT) char data[];
};

struct ArenaCleanup {
    ArenaCleanup *older;
    void (*release)(void *);
    void *resource;
};

static void add_block(Arena *arena, size_t size) {
    ArenaBlock *block = memory_alloc(sizeof *block + size + READ_PADDING);
    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->next = block->data;
    arena->end = block->data + size;
}

void *arena_alloc_block(Arena *arena, size_t size) {
    size_t usual =
        arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_DOUBLED_BYTES) : FIRST_BLOCK_BYTES;
    add_block(arena, MAX(size, usual));
    arena->next += size;
    return arena->blocks->data;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    if (size) memcpy(copy, data, size);
    return copy;
}

Str arena_str(Arena *arena, Str text) {
    return (Str){arena_copy(arena, text.data, text.size), text.size};
}

char *arena_cstr(Arena *arena, Str text) {
    char *copy = arena_alloc(arena, text.size + 1);
    if (text.size) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size) {
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 4;
    void *grown = arena_alloc(arena, *capacity * item_size);
    if (old_size) memcpy(grown, items, old_size);
    return grown;
}

void arena_defer(Arena *arena, void (*release)(void *), void *resource) {
    ArenaCleanup *cleanup = ARENA_NEW(arena, ArenaCleanup);
    *cleanup = (ArenaCleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
}

static void run_cleanups(Arena *arena) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->older)
        arena->cleanups->release(arena->cleanups->resource);
}

/* Returns the bytes that the blocks held. */
static size_t free_blocks(Arena *arena) {
    size_t total = 0;
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->older;
        total += block->size;
        free(block);
    }
    *arena = (Arena){0};
    return total;
}

static void free_inner(void *inner) {
    arena_free(inner);
}

void arena_attach(Arena *arena, Arena *inner) {
    arena_defer(arena, free_inner, inner);
}

size_t arena_used_bytes(const Arena *arena) {
    size_t total = 0;
    for (const ArenaBlock *block = arena->blocks; block; block = block->older) total += block->size;
    return total - (size_t)(arena->end - arena->next);
}

void arena_reset(Arena *arena) {
    run_cleanups(arena);
    if (!KEEPS_BLOCKS) free_blocks(arena);
    if (!arena->blocks) return;
    if (arena->blocks->older) add_block(arena, free_blocks(arena));
    arena->next = arena->blocks->data;
}

void arena_free(Arena *arena) {
    run_cleanups(arena);
    free_blocks(arena);
}
