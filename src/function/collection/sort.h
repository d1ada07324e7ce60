/* sort.h: the order of an array's elements. */
#pragma once

#include "column/column.h"

typedef struct {
    const Column *elements;
    bool ascending, nulls_first;
} ElementOrder;

/* The rows of the range in that order. Equal elements keep theirs. */
const uint32_t *elements_sort(Arena *arena, const ElementOrder *order, Range range);
