#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

void *checked(void *allocation) {
    if (!allocation) abort();
    return allocation;
}

weir_text text_of(const char *string) {
    return (weir_text){string, strlen(string)};
}

weir_text text_view(const Text *text) {
    return (weir_text){text->data ? text->data : "", text->size};
}

/* Gives the end of the text, with room for `size` bytes and a zero. */
static char *reserve(Text *text, size_t size) {
    if (text->capacity - text->size <= size) {
        text->capacity = 2 * (text->size + size) + 64;
        text->data = checked(realloc(text->data, text->capacity));
    }
    return text->data + text->size;
}

const char *text_string(Text *text) {
    *reserve(text, 0) = '\0';
    return text->data;
}

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}

void text_add(Text *text, weir_text more) {
    memcpy(reserve(text, more.size), more.data, more.size);
    text->size += more.size;
}

void text_put(Text *text, const char *string) {
    text_add(text, text_of(string));
}

void text_repeat(Text *text, const char *string, size_t count) {
    for (weir_text piece = text_of(string); count; count--) text_add(text, piece);
}

void text_vprintf(Text *text, const char *format, va_list args) {
    char *made = NULL;
    if (vasprintf(&made, format, args) < 0) abort();
    text_put(text, made);
    free(made);
}

void text_printf(Text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_vprintf(text, format, args);
    va_end(args);
}

static bool is_control(ucs4_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* The line and paragraph separators, and the embeddings, overrides and isolates of direction. */
static bool reorders(ucs4_t code) {
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool stays(ucs4_t code, Safety safety) {
    if (code == '\n') return safety == SAFE_LINES || safety == SAFE_JSON_LINES;
    if (code == '"' || code == '\\') return safety != SAFE_JSON_VALUE;
    return !is_control(code) && (safety == SAFE_PIPED_CELL || !reorders(code));
}

static void spell_out(Text *text, weir_text bytes, ucs4_t code, Safety safety) {
    static const char *const short_forms[] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    if (code <= '\\' && short_forms[code]) {
        text_put(text, short_forms[code]);
    } else if (safety == SAFE_JSON_LINES || safety == SAFE_JSON_VALUE || reorders(code)) {
        text_printf(text, "\\u%04x", code);
    } else {
        for (size_t i = 0; i < bytes.size; i++)
            text_printf(text, "\\x%02x", (uint8_t)bytes.data[i]);
    }
}

/* Gives the size of the character at `at`; or, negated, that of a byte which starts none. */
static int read_character(weir_text text, size_t at, ucs4_t *code) {
    *code = (uint8_t)text.data[at];
    if (*code < 0x80) return 1;
    int size = u8_mbtoucr(code, (const uint8_t *)text.data + at, text.size - at);
    return size > 0 ? size : -1;
}

void text_add_safe(Text *text, weir_text raw, Safety safety) {
    size_t added = 0;
    for (size_t at = 0; at < raw.size;) {
        ucs4_t code = 0;
        int size = read_character(raw, at, &code);
        weir_text bytes = {raw.data + at, (size_t)abs(size)};
        if (size < 0 || !stays(code, safety)) {
            text_add(text, (weir_text){raw.data + added, at - added});
            spell_out(text, bytes, code, safety);
            added = at + bytes.size;
        }
        at += bytes.size;
    }
    text_add(text, (weir_text){raw.data + added, raw.size - added});
}

/* Gives the size of the longest start that fits in *columns, and takes its width from them. */
static size_t take_columns(weir_text safe, size_t *columns) {
    size_t at = 0;
    while (at < safe.size) {
        ucs4_t code = 0;
        int size = abs(read_character(safe, at, &code));
        size_t width = code < 0x80 ? 1 : (size_t)abs(uc_width(code, "UTF-8"));
        if (width > *columns) break;
        *columns -= width;
        at += size;
    }
    return at;
}

size_t text_width(weir_text safe) {
    size_t left = SIZE_MAX;
    take_columns(safe, &left);
    return SIZE_MAX - left;
}

weir_text text_fitting(weir_text safe, size_t columns) {
    return (weir_text){safe.data, take_columns(safe, &columns)};
}
