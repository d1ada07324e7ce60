/* secrets.h: finds the passwords, tokens and keys in SQL text, to keep them out of sight.
 *
 * It goes by the words rather than the tokens, since the text may be one that does not parse, and a
 * secret may stand inside a string: in a URL, or in a JAAS entry.
 */
#pragma once

#include "base/buffer.h"

#define SECRET_MASK "******"

/* Sets hidden[i - from] for each byte i of [from, to) that is part of a secret. */
void secrets_mark(Str text, size_t from, size_t to, bool *hidden);
/* Appends the text with SECRET_MASK for each. Returns whether there was any. */
bool secrets_mask(Buffer *out, Str text);
/* Whether an option's value is one, or holds one. */
bool secrets_in_option(Str key, Str value);
