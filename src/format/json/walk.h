/* walk.h: the second pass over a JSON object, which checks its nesting and finds the wanted keys.
 *
 * It reads no value and writes to no column, so a broken record leaves nothing to undo.
 */
#pragma once

#include "base/buffer.h"
#include "format/json/index.h"
#include "format/json/keys.h"

enum { JSON_MAX_DEPTH = 1000 };

typedef struct {
    JsonIndex index;
    Buffer unescaped_key;
    /* After a failure: the token that does not fit, which may lie past the index's last. */
    const JsonToken *failed_at;
    const char *problem;
} JsonWalk;

/* Walks the object that opens at `token`, filling the places of `keys` and of those nested in it.
 * Returns the token after its closing brace, or NULL if it is broken. */
SIMD_DECLARE(const JsonToken *, json_walk,
             (JsonWalk * walk, const JsonKeys *keys, const JsonToken *token));
/* The same for an array, in which no key is wanted, that lies inside `depth` objects. */
SIMD_DECLARE(const JsonToken *, json_walk_array,
             (JsonWalk * walk, const JsonKeys *none, const JsonToken *token, unsigned depth));
