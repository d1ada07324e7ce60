/* text.h: growing text, and the one way in which names and data become safe to show. */
#pragma once

#include "weir/weir.h"

#include <stdarg.h>

/* A zeroed one is empty. Running out of memory aborts. */
typedef struct {
    char *data;
    size_t size, capacity;
} Text;

void *checked(void *allocation); /* Aborts if it is NULL. */

weir_text text_of(const char *string);
weir_text text_view(const Text *text);
const char *text_string(Text *text); /* Valid until the text changes. */
void text_free(Text *text);          /* Leaves it empty. */

void text_add(Text *text, weir_text more);
void text_put(Text *text, const char *string);
void text_repeat(Text *text, const char *string, size_t count);
__attribute__((format(printf, 2, 3))) void text_printf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(Text *text, const char *format,
                                                        va_list args);

typedef enum {
    SAFE_LINE,       /* \n, \t, \x1b, \u202e */
    SAFE_LINES,      /* The same, but line ends stay. */
    SAFE_JSON_LINES, /* For lines that are JSON already, and stay so: \u009b */
    SAFE_JSON_VALUE, /* For what stands between the quotes of a JSON string. */
    SAFE_PIPED_CELL, /* As SAFE_LINE, but the marks that reorder text stay. */
} Safety;

/* Adds `raw` with all that a terminal would obey spelt out: control characters, bytes that are not
 * UTF-8, and the marks that reorder text. */
void text_add_safe(Text *text, weir_text raw, Safety safety);

/* The terminal columns that safe text takes. */
size_t text_width(weir_text safe);
/* Its longest start that takes at most `columns`. */
weir_text text_fitting(weir_text safe, size_t columns);
