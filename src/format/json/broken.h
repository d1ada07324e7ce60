/* broken.h: where a value that is not valid JSON ends, so that its neighbours can be read. */
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef struct {
    size_t size;     /* Zero if there is no telling. */
    bool needs_more; /* The size holds only if nothing follows the text. */
} BrokenEnd;

/* For an object whose opening brace ends its line. It goes by indentation. */
BrokenEnd json_broken_block(Str text);
/* For an element of an array. It goes by brackets, within one line. */
BrokenEnd json_broken_element(Str text);

/* As the cause for bad_record. `near` starts at the problem, `offset` bytes into the value. */
void json_describe_broken(const char *problem, size_t offset, Str near, Error *err);
