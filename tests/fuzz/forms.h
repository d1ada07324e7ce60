/* forms.h: runs the text decoders in each of their forms (plain, AVX2, AVX-512), which must agree.
 *
 * The forms are picked from what glibc says of the processor. The programs that use this are linked
 * so that the question comes here first, and are then told of fewer features than there are.
 */
#pragma once

#include "decoding.h"

/* Reads the bytes as a file or, as the spec has it, as one message to a line. It also reads them at
 * the given pace, and expects the same. */
Outcome decode_in_every_form(Arena *arena, const Decoding *decoding, Str bytes, Pace pace);

/* The text, or for one choice in eight the same over and over: vector code takes long runs in ways
 * of its own, and decoders learn from earlier records. */
Str take_repeated(Arena *arena, Str *input);
