/* completion.h: the words that could stand at a place in a statement that is being typed.
 *
 * Such a statement does not parse, so the tokens around the place decide.
 */
#pragma once

#include "plan/planner.h"

typedef struct {
    size_t start;     /* Each word replaces the text from here to the cursor. */
    StringList words; /* Sorted, and quoted where they must be. */
} Completions;

Completions planner_complete(Planner *planner, Arena *arena, const Script *script, size_t cursor);
