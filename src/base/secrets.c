#include "base/secrets.h"

#include "base/option.h"

#include <ctype.h>

typedef struct {
    Str text;
    size_t from, to;
    bool *hidden;
} Search;

static bool is_key_byte(char c) {
    return isalnum((unsigned char)c) || c == '.' || c == '-' || c == '_';
}

static bool is_at(Str text, size_t at, const char *characters) {
    return at < text.size && text.data[at] && strchr(characters, text.data[at]);
}

static size_t skip_past(Str text, size_t at, Str closer) {
    const char *end = memmem(text.data + at, text.size - at, closer.data, closer.size);
    return end ? (size_t)(end - text.data) + closer.size : text.size;
}

static size_t skip_blanks(Str text, size_t at, bool comments_too) {
    for (;;) {
        while (is_at(text, at, " \t\r\n")) at++;
        bool is_block = str_starts_with(str_from(text, at), STR("/*"));
        if (!comments_too || (!is_block && !str_starts_with(str_from(text, at), STR("--"))))
            return at;
        at = skip_past(text, at + 2, is_block ? STR("*/") : STR("\n"));
    }
}

static void hide(const Search *search, size_t start, size_t end) {
    for (size_t at = MAX(start, search->from); at < MIN(end, search->to); at++)
        search->hidden[at - search->from] = true;
}

/* Where a string ends, or one of `stops` comes. A quote before a letter was meant to be doubled. */
static size_t find_end(Str text, size_t at, char quote, const char *stops) {
    for (; at < text.size && !is_at(text, at, stops); at++) {
        if (text.data[at] != quote) continue;
        char next = at + 1 < text.size ? text.data[at + 1] : ' ';
        if (next != quote && !isalnum((unsigned char)next)) break;
        at++;
    }
    return at;
}

/* A semicolon ends a statement or a JAAS entry, but with more straight after it, it may be part of
 * a password. */
static size_t find_bare_end(Str text, size_t at) {
    for (;; at++) {
        at = find_end(text, at, '\'', "\n;");
        if (!is_at(text, at, ";") || at + 1 == text.size || is_at(text, at + 1, " \t\r\n'"))
            return at;
    }
}

static bool leads_expression(Str word) {
    static const char *const words[] = {"AND", "HAVING", "NOT", "ON", "OR", "WHEN", "WHERE"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_nocase(word, str_of(words[i]))) return true;
    return false;
}

/* Hides the value after a secret key that ends at `at`, and returns where that value ends. In a
 * condition, as `passengers = 3` is, only a string can be a secret. */
static size_t hide_value(const Search *search, size_t at, bool in_condition) {
    Str text = search->text;
    bool key_is_quoted = is_at(text, at, "'\"`");
    at = skip_blanks(text, at + key_is_quoted, key_is_quoted);
    bool assigned = is_at(text, at, "=:");
    at = skip_blanks(text, at + assigned, key_is_quoted);
    bool is_quoted = is_at(text, at, "'\"");
    if (!is_quoted && in_condition) return at;
    if (!assigned && !(key_is_quoted && is_quoted)) return at;
    if (key_is_quoted && str_starts_with(str_from(text, at), STR("U&'"))) {
        at += strlen("U&");
        is_quoted = true;
    }
    size_t end = is_quoted       ? find_end(text, at + 1, text.data[at], "")
                 : key_is_quoted ? find_end(text, at, '\'', "\n")
                                 : find_bare_end(text, at);
    hide(search, at + is_quoted, end);
    return end;
}

/* Hides what stands between `start` and the URL's last "@". */
static void hide_user_info(const Search *search, size_t start) {
    enum { LONGEST_LOGIN = 4096 };
    Str text = {search->text.data, MIN(search->text.size, start + LONGEST_LOGIN)};
    const char *sign = memrchr(text.data + start, '@', find_end(text, start, '\'', "\n") - start);
    if (sign) hide(search, start, (size_t)(sign - text.data));
}

/* Azure's storage has a container's name before the "@". */
static bool may_have_login(Str scheme) {
    return !str_starts_with(scheme, STR("abfs")) && !str_starts_with(scheme, STR("wasb"));
}

/* Whether the word from `start` to `end` opens a string such as 'user:password@host'. */
static bool opens_login(Str text, size_t start, size_t end) {
    if (start == end || (start && !is_at(text, start - 1, "',")) || !is_at(text, end, ":"))
        return false;
    return is_at(text, find_end(text, end + 1, '\'', "@:/ \n"), "@");
}

void secrets_mark(Str text, size_t from, size_t to, bool *hidden) {
    Search search = {text, from, to, NULL};
    search.hidden = hidden;
    Str previous = {0};
    for (size_t at = 0; at < to;) {
        size_t start = at;
        while (at < text.size && is_key_byte(text.data[at])) at++;
        Str word = {text.data + start, at - start};
        if (property_is_secret(word)) {
            at = hide_value(&search, at, leads_expression(previous));
        } else if (str_starts_with(str_from(text, at), STR("://"))) {
            at += strlen("://");
            if (may_have_login(word) && !is_at(text, at, "/")) hide_user_info(&search, at);
        } else if (str_starts_with(str_from(text, at), STR(":thin:"))) { /* Oracle's JDBC URLs */
            hide_user_info(&search, at += strlen(":thin:"));
        } else if (opens_login(text, start, at)) {
            hide_user_info(&search, ++at);
        } else if (at == start) {
            at++;
        }
        if (word.size) previous = word;
    }
}

bool secrets_mask(Buffer *out, Str text) {
    Arena arena = {0};
    bool *hidden = ARENA_ARRAY(&arena, bool, text.size + 1);
    bool found = false;
    secrets_mark(text, 0, text.size, hidden);
    for (size_t at = 0; at < text.size; at++) {
        if (!hidden[at]) buffer_add_char(out, text.data[at]);
        if (hidden[at] && !hidden[at + 1]) buffer_add(out, STR(SECRET_MASK));
        found |= hidden[at];
    }
    arena_free(&arena);
    return found;
}

bool secrets_in_option(Str key, Str value) {
    Buffer unused = {0};
    bool found = property_is_secret(key) || secrets_mask(&unused, value);
    buffer_free(&unused);
    return found;
}
