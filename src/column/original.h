/* original.h: records as their source held them, for a table that has an errors table.
 *
 * These are borrowed as a batch is. READ_PADDING bytes past each string are readable.
 */
#pragma once

#include "base/arena.h"

struct Header {
    Str name, value;
};

/* A line of a file, or a message. NULL data in a Str means that it has no such part. */
typedef struct Original {
    Str bytes;
    /* Of a message: */
    Str key;
    const struct Header *headers;
    size_t header_count;
    const char *topic;
    int32_t partition;
} Original;

/* A record that could not be decoded, and gave no row. */
typedef struct {
    Original record;
    int64_t position; /* Counted as that of the rows it comes with. */
    Str reason;       /* It does not name the place. */
} Rejection;

typedef LIST(Rejection) Rejections;
