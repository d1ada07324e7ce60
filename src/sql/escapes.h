/* escapes.h: what the text of a string literal with a prefix stands for.
 *
 * Each call replaces *text with bytes in the arena, or gives false if it is malformed.
 */
#pragma once

#include "base/arena.h"

bool escapes_undo_c(Arena *arena, Str *text);                    /* E'...' */
bool escapes_undo_unicode(Arena *arena, char escape, Str *text); /* U&'...' */
bool escapes_undo_hex(Arena *arena, Str *text);                  /* X'...' */
