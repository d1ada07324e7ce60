/* text.h: a line, or a part of one, as it is put together. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "random.h"

enum { MAX_TEXT_BYTES = 16384 };

/* Only `size` needs clearing. Clearing the bytes as well would take most of the time. */
typedef struct {
    size_t size;
    char bytes[MAX_TEXT_BYTES];
} Text;

typedef enum {
    PROSE_PLAIN,   /* English words. */
    PROSE_JSON,    /* With the quotes and line breaks of markup, escaped for JSON. */
    PROSE_CSV,     /* With commas, doubled quotes and a rare line break. */
    PROSE_ESCAPED, /* European words, in JSON that is all ASCII. */
    PROSE_CHINESE,
} Prose;

void put_bytes(Text *text, const char *bytes, size_t size);
void put(Text *text, const char *string);
__attribute__((format(printf, 2, 3))) void put_format(Text *text, const char *format, ...);
void put_number(Text *text, int64_t number);
void put_cents(Text *text, int64_t cents); /* 1234 as 12.34 */
void put_time(Text *text, int64_t ms);     /* 2026-01-01 00:00:00.000 */
void put_prose(Text *text, Random *random, Prose prose, int64_t least_bytes);

/* Writes the text to standard output, and empties it. */
void print(Text *text);
