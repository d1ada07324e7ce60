/* arena.h: memory that is freed all at once.
 *
 * A zeroed Arena is ready for use. Every allocation is aligned for any type and may be read up to
 * READ_PADDING bytes past its end. A reset keeps the blocks, so an arena that serves one batch
 * after another stops calling the allocator once it has seen its largest batch.
 */
#pragma once

#include "base/memory.h"
#include "base/str.h"

typedef struct ArenaBlock ArenaBlock;
typedef struct ArenaCleanup ArenaCleanup;

typedef struct {
    char *next, *end;
    ArenaBlock *blocks; /* Newest first. */
    ArenaCleanup *cleanups;
} Arena;

enum { ARENA_ALIGNMENT = 16 };

__attribute__((returns_nonnull)) void *arena_alloc_block(Arena *arena, size_t size);

/* Uninitialised memory. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (UNLIKELY(!arena->next || size > (size_t)(arena->end - arena->next)))
        return arena_alloc_block(arena, size);
    arena->next += size;
    return arena->next - size;
}

static inline void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size);
Str arena_str(Arena *arena, Str text);
char *arena_cstr(Arena *arena, Str text); /* With a zero byte at its end. */
PRINTF_LIKE(2) char *arena_printf(Arena *arena, const char *format, ...);

/* Calls release(resource) at the next reset or free, newest first. */
void arena_defer(Arena *arena, void (*release)(void *), void *resource);
void arena_attach(Arena *arena, Arena *inner); /* Has `inner` freed in that way. */
size_t arena_used_bytes(const Arena *arena);   /* Since the last reset. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, T) ((T *)arena_zeroed((arena), sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_zeroed((arena), sizeof(T) * (count)))

/* A list that grows in an arena. A zeroed one is empty. */
#define LIST(T)                                                                                    \
    struct {                                                                                       \
        __typeof__(T) *items;                                                                      \
        size_t count, capacity;                                                                    \
    }

/* LIST_PUSH(arena, &list, value). `list` is evaluated more than once. */
#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->items) list_item = __VA_ARGS__;                                        \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items = arena_grow((arena), (list)->items, &(list)->capacity,                  \
                                       sizeof(__typeof__(list_item)));                             \
        (list)->items[(list)->count++] = list_item;                                                \
    } while (0)

__attribute__((returns_nonnull)) void *arena_grow(Arena *arena, const void *items, size_t *capacity,
                                                  size_t item_size);
