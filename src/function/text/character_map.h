/* character_map.h: the characters of one text, each paired with the one at its place in another.
 *
 * Loading takes time in step with the texts, and a search no longer for their being long.
 */
#pragma once

#include "function/text/text.h"

typedef struct CharacterPair CharacterPair;

typedef struct {
    Str from, to;
    Str ascii[128]; /* The partner of each, or TEXT_NULL. */
    CharacterPair *others;
    size_t count, capacity;
    Arena arena;
} CharacterMap;

/* An empty one that is freed with the batch. */
CharacterMap *character_map_open(const Call *call);

void character_map_refill(CharacterMap *map, Str from, Str to);

/* The texts must last as long as the batch. The rows of a constant are all one view, so that is
 * read once. */
static inline void character_map_load(CharacterMap *map, Str from, Str to) {
    if (from.data != map->from.data || from.size != map->from.size || to.data != map->to.data ||
        to.size != map->to.size)
        character_map_refill(map, from, to);
}

Str character_map_find_other(const CharacterMap *map, Str character);

static inline bool is_ascii_character(Str character) {
    return character.size == 1 && (uint8_t)*character.data < 0x80;
}

/* The partner of the character's first occurrence, which is empty if `to` ends before that.
 * TEXT_NULL if it does not occur. */
static inline Str character_map_find(const CharacterMap *map, Str character) {
    return is_ascii_character(character) ? map->ascii[(uint8_t)*character.data]
                                         : character_map_find_other(map, character);
}
