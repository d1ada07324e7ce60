#include "base/name_map.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 16 };

/* The name's slot, or the free one where it would go. */
static NameSlot *slot_of(const NameMap *map, const char *name) {
    for (size_t at = hash_bytes(str_of(name));; at++) {
        NameSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0) return slot;
    }
}

static void grow(Arena *arena, NameMap *map) {
    NameMap old = *map;
    map->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    map->slots = ARENA_ARRAY(arena, NameSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name) *slot_of(map, old.slots[i].name) = old.slots[i];
}

int name_map_get(const NameMap *map, const char *name) {
    const NameSlot *slot = map->count ? slot_of(map, name) : NULL;
    return slot && slot->name ? slot->value : -1;
}

int name_map_put(Arena *arena, NameMap *map, const char *name, int value) {
    if (2 * map->count >= map->capacity) grow(arena, map);
    NameSlot *slot = slot_of(map, name);
    int before = slot->name ? slot->value : -1;
    map->count += !slot->name;
    *slot = (NameSlot){name, value};
    return before;
}
