#include "format/json/broken.h"

BrokenEnd json_broken_block(Str text) {
    size_t inner = 0; /* The indentation of its members. */
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at)));) {
        const char *newline = at++;
        while (at < end && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
        if (at == end || *at == '\n') continue;
        size_t indent = (size_t)(at - newline - 1);
        if (!inner && !indent) return (BrokenEnd){0};
        if (!inner) inner = indent;
        if (indent < inner)
            return (BrokenEnd){.size = (size_t)((*at == '}' ? at + 1 : newline) - text.data)};
    }
    return (BrokenEnd){inner ? str_trim(text).size : 0, .needs_more = true};
}

BrokenEnd json_broken_element(Str text) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t at = 0; at < text.size; at++) {
        char c = text.data[at];
        if (c == '\n') return (BrokenEnd){.size = depth || in_string ? 0 : at};
        if (in_string && c == '\\' && at + 1 < text.size && text.data[at + 1] != '\n') at++;
        in_string ^= c == '"';
        if (in_string) continue;
        if (!depth && (c == ',' || c == ']' || c == '}')) return (BrokenEnd){.size = at};
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
    }
    return (BrokenEnd){.needs_more = true};
}

void json_describe_broken(const char *problem, size_t offset, Str near, Error *err) {
    enum { EXCERPT_BYTES = 24 };
    near.size = MIN(near.size, EXCERPT_BYTES);
    if (near.size && offset) {
        error_describe(err, ERR_DATA, NO_SPAN, "invalid JSON: %s, at '%s'", problem,
                       str_excerpt(near).text);
    } else {
        error_describe(err, ERR_DATA, NO_SPAN, "invalid JSON: %s", problem);
    }
}
