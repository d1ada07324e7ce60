/* mutation.h: seeded changes to an input. Half of them go by whole words, which leaves SQL and JSON
 * well formed often enough to reach what lies behind the parser. */
#pragma once

#include "fuzz.h"

size_t random_below(unsigned *seed, size_t bound);
Str random_input(unsigned *seed, Inputs inputs);
Str mutate(Arena *arena, unsigned *seed, const Corpus *corpus, Str input);
