#include "connector/equal_keys.h"

#include "base/hash.h"

const uint32_t *first_equals(Arena *arena, const Str *keys, Selection selection) {
    size_t mask = 1;
    while (mask < 2 * selection.count) mask = 2 * mask + 1;
    const uint32_t **seen = ARENA_ARRAY(arena, const uint32_t *, mask + 1);
    uint32_t *firsts = arena_alloc(arena, selection.count * sizeof *firsts);
    for (size_t i = 0; i < selection.count; i++) {
        Str key = keys[selection.rows[i]];
        size_t at = hash_bytes(key) & mask;
        while (seen[at] && !str_equal(keys[*seen[at]], key)) at = (at + 1) & mask;
        if (!seen[at]) seen[at] = &selection.rows[i];
        firsts[i] = *seen[at];
    }
    return firsts;
}
