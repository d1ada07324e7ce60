#include "sql/escapes.h"

#include "base/cursor.h"

#include <ctype.h>
#include <unistr.h>

/* Takes `least` to `most` digits off the front of `text`. */
static bool take_digits(Str *text, int base, size_t least, size_t most, ucs4_t *value) {
    size_t count = 0;
    for (*value = 0; count < most && count < text->size; count++) {
        int c = tolower((unsigned char)text->data[count]);
        int digit = isdigit(c) ? c - '0' : isxdigit(c) ? c - 'a' + 10 : base;
        if (digit >= base) break;
        *value = *value * base + digit;
    }
    *text = str_from(*text, count);
    return count >= least;
}

typedef bool EscapeReader(Str *text, ucs4_t *character);

/* In U&'...': \00E9 and \+01F600. */
static bool take_unicode_escape(Str *text, ucs4_t *character) {
    size_t digits = cursor_take(text, '+') ? 6 : 4;
    return take_digits(text, 16, digits, digits, character);
}

/* In E'...': as in C. */
static bool take_c_escape(Str *text, ucs4_t *character) {
    static const char pairs[] = "b\bf\fn\nr\rt\t''\"\"";
    if (cursor_take(text, 'u')) return take_digits(text, 16, 4, 4, character);
    if (cursor_take(text, 'U')) return take_digits(text, 16, 8, 8, character);
    if (cursor_take(text, 'x')) return take_digits(text, 16, 1, 2, character);
    for (const char *pair = pairs; *pair; pair += 2) {
        *character = (ucs4_t)pair[1];
        if (cursor_take(text, pair[0])) return true;
    }
    return take_digits(text, 8, 1, 3, character);
}

static bool take_escape(Str *text, char escape, EscapeReader *read, ucs4_t *character) {
    if (!read(text, character)) return false;
    if (*character < 0xD800 || *character > 0xDBFF) return true;
    ucs4_t low;
    if (!cursor_take(text, escape) || !read(text, &low) || low < 0xDC00 || low > 0xDFFF)
        return false;
    *character = 0x10000 + ((*character - 0xD800) << 10) + (low - 0xDC00);
    return true;
}

static bool undo(Arena *arena, char escape, EscapeReader *read, Str *text) {
    uint8_t *bytes = arena_alloc(arena, text->size + 4);
    size_t size = 0;
    for (Str todo = *text; todo.size;) {
        ucs4_t character;
        int written = 1;
        if (!cursor_take(&todo, escape) || (todo.size && todo.data[0] == escape)) {
            bytes[size] = (uint8_t)todo.data[0];
            todo = str_from(todo, 1);
        } else if (!take_escape(&todo, escape, read, &character) ||
                   (written = u8_uctomb(bytes + size, character, 4)) < 0) {
            return false;
        }
        size += (size_t)written;
    }
    *text = (Str){(const char *)bytes, size};
    return true;
}

bool escapes_undo_c(Arena *arena, Str *text) {
    return undo(arena, '\\', take_c_escape, text);
}

bool escapes_undo_unicode(Arena *arena, char escape, Str *text) {
    return undo(arena, escape, take_unicode_escape, text);
}

bool escapes_undo_hex(Arena *arena, Str *text) {
    char *bytes = arena_alloc(arena, text->size / 2 + 1);
    size_t size = 0;
    for (ucs4_t byte; text->size; bytes[size++] = (char)byte)
        if (!take_digits(text, 16, 2, 2, &byte)) return false;
    *text = (Str){bytes, size};
    return true;
}
