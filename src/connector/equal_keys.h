/* equal_keys.h: which of many keys are the same, for asking or writing each only once. */
#pragma once

#include "column/column.h"

/* For each selected key, the index in `keys` of the first selected one that is equal to it. */
const uint32_t *first_equals(Arena *arena, const Str *keys, Selection selection);
