/* name_map.h: a number for each name, found in a time that does not grow with their count.
 *
 * A zeroed NameMap is empty. It grows in an arena, and borrows its names.
 */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name;
    int value;
} NameSlot;

typedef struct {
    NameSlot *slots;
    size_t count, capacity;
} NameMap;

int name_map_get(const NameMap *map, const char *name); /* Or -1. */
/* Returns the value that the name had, or -1. A value of -1 takes the name away. */
int name_map_put(Arena *arena, NameMap *map, const char *name, int value);
