#include "function/text/character_map.h"

#include "function/scalar/equality.h"

enum { FIRST_CAPACITY = 16 };

struct CharacterPair {
    Str character, partner; /* With no data in a free slot. */
};

CharacterMap *character_map_open(const Call *call) {
    CharacterMap *map = ARENA_NEW(call->scratch, CharacterMap);
    arena_attach(call->scratch, &map->arena);
    return map;
}

static CharacterPair *find_slot(const CharacterMap *map, Str character) {
    for (uint64_t hash = text_hash(character);; hash++) {
        CharacterPair *slot = &map->others[hash & (map->capacity - 1)];
        if (!slot->character.data || text_equal(slot->character, character)) return slot;
    }
}

static void grow(CharacterMap *map) {
    const CharacterPair *old = map->others;
    size_t old_capacity = map->capacity;
    map->capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
    map->others = ARENA_ARRAY(&map->arena, CharacterPair, map->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].character.data) *find_slot(map, old[i].character) = old[i];
}

static void add(CharacterMap *map, Str character, Str partner) {
    if (character_map_find(map, character).data) return;
    if (is_ascii_character(character)) {
        map->ascii[(uint8_t)*character.data] = partner;
        return;
    }
    if (2 * map->count++ >= map->capacity) grow(map);
    *find_slot(map, character) = (CharacterPair){character, partner};
}

/* The texts may change from row to row, so this clears only what they filled. */
static void empty(CharacterMap *map) {
    for (size_t i = 0; i < map->from.size; i++) map->ascii[map->from.data[i] & 0x7f] = TEXT_NULL;
    map->count = map->capacity = 0;
    arena_reset(&map->arena);
}

void character_map_refill(CharacterMap *map, Str from, Str to) {
    empty(map);
    map->from = from;
    map->to = to;
    while (from.size) add(map, text_take_character(&from), text_take_character(&to));
}

Str character_map_find_other(const CharacterMap *map, Str character) {
    return map->count ? find_slot(map, character)->partner : TEXT_NULL;
}
