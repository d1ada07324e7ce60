/* like.c: LIKE, which needs no regular expression, and SIMILAR TO, which becomes one. */
#include "base/cursor.h"
#include "function/families.h"
#include "function/scalar/equality.h"
#include "function/text/regex.h"

/* How a pattern marks a wildcard as literal. */
typedef struct {
    Str character; /* Empty if it cannot. */
    bool implied;  /* No ESCAPE was written, so a stray one stands for itself. */
} Escape;

/* Takes one character of a pattern, and says whether an escape made it literal. */
static Status take_symbol(Str *rest, Escape escape, const char *special, Str *symbol, bool *literal,
                          Error *err) {
    *symbol = text_take_character(rest);
    *literal = str_equal(*symbol, escape.character);
    if (!*literal) return OK;
    Str next = text_until(*rest, rest->size ? char_size(*rest) : 0);
    if (str_equal(next, escape.character) || (next.size == 1 && strchr(special, next.data[0]))) {
        *symbol = next;
        *rest = str_from(*rest, next.size);
    } else if (!escape.implied) {
        return error_set(err, ERR_DATA, NO_SPAN,
                         "in the pattern, \"%.*s\" must be followed by itself or one of %s",
                         STR_ARGS(escape.character), special);
    }
    return OK;
}

/* The text between two % signs. */
typedef struct {
    Str text;        /* With ANY_CHARACTER for each _. */
    bool has_blanks; /* Whether there is one. */
} Piece;

#define ANY_CHARACTER '\xff' /* No UTF-8 holds it. */

typedef struct {
    LIST(Piece) pieces; /* Of a LIKE: one more than it has % signs. */
    const Regex *regex; /* Of a SIMILAR TO. */
} Pattern;

static Status compile_like(Arena *arena, Str rest, Escape escape, Pattern *pattern, Error *err) {
    char *at = arena_alloc(arena, rest.size);
    Piece piece = {.text.data = at};
    while (rest.size) {
        Str symbol;
        bool literal;
        TRY(take_symbol(&rest, escape, "%_", &symbol, &literal, err));
        if (!literal && symbol.data[0] == '%') {
            LIST_PUSH(arena, &pattern->pieces, piece);
            piece = (Piece){.text.data = at};
            continue;
        }
        memcpy(at, symbol.data, symbol.size);
        if (!literal && symbol.data[0] == '_') {
            *at = ANY_CHARACTER;
            piece.has_blanks = true;
        }
        at += symbol.size;
        piece.text.size += symbol.size;
    }
    LIST_PUSH(arena, &pattern->pieces, piece);
    return OK;
}

/* Takes a piece off the front of the text, if it is there. */
static bool take_piece(Str *text, Piece piece) {
    if (text->size < piece.text.size) return false;
    size_t size = piece.text.size;
    if (piece.has_blanks) {
        size = 0;
        for (size_t i = 0; i < piece.text.size; i++) {
            bool blank = piece.text.data[i] == ANY_CHARACTER;
            if (size == text->size || (!blank && text->data[size] != piece.text.data[i]))
                return false;
            size += blank ? char_size(str_from(*text, size)) : 1;
        }
    } else if (!text_equal(text_until(*text, size), piece.text)) {
        return false;
    }
    *text = str_from(*text, size);
    return true;
}

/* Drops the text up to the end of the piece's first occurrence. */
static bool skip_past_piece(Str *text, Piece piece) {
    if (!piece.has_blanks) {
        const char *at = text_find(*text, piece.text);
        if (at) *text = str_from(*text, (size_t)(at - text->data) + piece.text.size);
        return at;
    }
    char first = *piece.text.data;
    bool can_skip = first != ANY_CHARACTER && !is_continuation(first);
    for (; text->size; *text = str_from(*text, char_size(*text))) {
        const char *at = can_skip ? text_find_byte(*text, first) : text->data;
        if (!at) return false;
        *text = str_from(*text, (size_t)(at - text->data));
        if (take_piece(text, piece)) return true;
    }
    return false;
}

/* The first piece must start the text and the last end it; the earliest place does for the rest. */
static bool is_like(Str text, const Pattern *pattern) {
    const Piece *pieces = pattern->pieces.items, *last = pieces + pattern->pieces.count - 1;
    if (pieces->text.size && !take_piece(&text, *pieces)) return false;
    if (pieces == last) return !text.size;
    for (const Piece *piece = pieces + 1; piece < last; piece++)
        if (!skip_past_piece(&text, *piece)) return false;
    if (!last->text.size) return true;
    if (text.size < last->text.size) return false;
    text = str_from(text, last->has_blanks ? text_offset_from_end(text, text_length(last->text))
                                           : text.size - last->text.size);
    return take_piece(&text, *last);
}

/* Within brackets, [:ALPHA:] and its kind. */
static bool translate_named_set(Str *rest, Buffer *out) {
    static const char *const sets[][2] = {{"[:ALPHA:]", "a-zA-Z"},  {"[:UPPER:]", "A-Z"},
                                          {"[:LOWER:]", "a-z"},     {"[:DIGIT:]", "0-9"},
                                          {"[:SPACE:]", " "},       {"[:ALNUM:]", "a-zA-Z0-9"},
                                          {"[:WHITESPACE:]", "\\s"}};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (!cursor_take_word(rest, str_of(sets[i][0]))) continue;
        buffer_add_cstr(out, sets[i][1]);
        return true;
    }
    return false;
}

static Status translate_similar(Str rest, Escape escape, Buffer *out, Error *err) {
    bool in_set = false;
    buffer_add_cstr(out, "(?s)\\A(?:");
    while (rest.size) {
        if (in_set && translate_named_set(&rest, out)) continue;
        Str symbol;
        bool literal;
        TRY(take_symbol(&rest, escape, "[]()|^-+*_%?{}", &symbol, &literal, err));
        char first = symbol.data[0];
        if (literal || first == '\\' || first == '$' || first == '&') {
            buffer_printf(out, "\\x{%x}", text_take_code_point(&symbol));
        } else if (!in_set && (first == '%' || first == '_')) {
            buffer_add_cstr(out, first == '%' ? "(?:.*)" : ".");
        } else {
            if (first == '[' || first == ']') in_set = first == '[';
            buffer_add(out, symbol);
        }
    }
    buffer_add_cstr(out, ")\\z");
    return OK;
}

static Status compile_similar(Arena *arena, Str text, Escape escape, Pattern *pattern, Error *err) {
    Buffer regex = {0};
    Status status = translate_similar(text, escape, &regex, err);
    if (status == OK) status = regex_compile(arena, buffer_view(&regex), &pattern->regex, err);
    buffer_free(&regex);
    if (status != OK || pattern->regex) return status;
    return error_set(err, ERR_DATA, NO_SPAN, "the pattern \"%s\" is malformed",
                     str_excerpt(text).text);
}

typedef struct {
    Status (*compile)(Arena *arena, Str text, Escape escape, Pattern *pattern, Error *err);
    bool implies_backslash;
    const Pattern *constant;
} Dialect;

/* `escape` is NULL if none was written. */
static Status compile(const Dialect *dialect, Arena *arena, Str text, const Str *escape,
                      Pattern *pattern, Error *err) {
    if (escape && text_length(*escape) != 1)
        return error_set(err, ERR_DATA, NO_SPAN, "ESCAPE takes one character, not \"%s\"",
                         str_excerpt(*escape).text);
    Escape implied = {dialect->implies_backslash ? STR("\\") : STR(""), true};
    *pattern = (Pattern){0};
    return dialect->compile(arena, text, escape ? (Escape){*escape, false} : implied, pattern, err);
}

static Status bind_pattern(Binding *binding, Error *err) {
    const Column *text = binding_constant(binding, 1);
    const Column *escape = binding->arg_count > 2 ? binding_constant(binding, 2) : NULL;
    binding->state_size = sizeof(Memo);
    if (!text || (binding->arg_count > 2 && !escape)) return OK;
    Dialect *dialect = arena_copy(binding->arena, binding->data, sizeof *dialect);
    Pattern *pattern = ARENA_NEW(binding->arena, Pattern);
    Str written = *COLUMN_VALUES(Str, text);
    /* In Flink, a constant pattern with no _ takes backslashes literally. */
    dialect->implies_backslash &= memchr(written.data, '_', written.size) != NULL;
    Status status =
        compile(dialect, binding->arena, written, escape ? escape->values : NULL, pattern, err);
    TRY(binding_blame(binding, 1, status, err));
    dialect->constant = pattern;
    binding->data = dialect;
    binding->kernel_arg_count = 1;
    return OK;
}

/* With an ESCAPE, a pattern is known by the size of that, the escape, and its own text. */
static Str pattern_key(const Call *call, size_t row) {
    Str text = text_arg(call, 1, row);
    if (call->arg_count == 2) return text;
    Str escape = text_arg(call, 2, row);
    size_t size = sizeof escape.size + escape.size + text.size;
    char *key = arena_alloc(call->scratch, size);
    text_put(text_put(mempcpy(key, &escape.size, sizeof escape.size), escape), text);
    return (Str){key, size};
}

static Status make_pattern(const Call *call, Arena *arena, Str key, void **out, Error *err) {
    *out = ARENA_NEW(arena, Pattern);
    if (call->arg_count == 2) return compile(call->data, arena, key, NULL, *out, err);
    Reader reader = {.rest = key};
    Str escape = reader_str(&reader);
    return compile(call->data, arena, reader.rest, &escape, *out, err);
}

static Status pattern_at(const Call *call, size_t row, const Pattern **out, Error *err) {
    void *pattern = (void *)((const Dialect *)call->data)->constant;
    if (!pattern)
        TRY(memo_find(call->state, call, row, pattern_key(call, row), make_pattern, &pattern, err));
    *out = pattern;
    return OK;
}

KERNEL(like) {
    FOR_EACH_ACTIVE (i, call) {
        const Pattern *pattern;
        TRY(pattern_at(call, i, &pattern, err));
        COLUMN_VALUES(uint8_t, out)[i] = is_like(text_arg(call, 0, i), pattern);
    }
    return OK;
}

KERNEL(similar) {
    Matcher *matcher = matcher_open(call, NULL, NULL);
    FOR_EACH_ACTIVE (i, call) {
        const Pattern *pattern;
        bool found;
        TRY(pattern_at(call, i, &pattern, err));
        matcher_start_with(matcher, i, pattern->regex, text_arg(call, 0, i));
        TRY(matcher_find(matcher, &found, err));
        COLUMN_VALUES(uint8_t, out)[i] = found;
    }
    return OK;
}

const Function like_functions[] = {
    {.name = "LIKE",
     .signature = "(STRING, pattern: STRING, [escape: STRING]) -> BOOLEAN",
     .bind = bind_pattern,
     .kernel = like,
     .data = &(const Dialect){compile_like, true, NULL},
     .doc = "Whether the whole text matches a pattern in which % is any text and _ any character.",
     .example = {"'50%' LIKE '_0!%' ESCAPE '!'", "TRUE"}},
    {.name = "SIMILAR TO",
     .signature = "(STRING, pattern: STRING, [escape: STRING]) -> BOOLEAN",
     .bind = bind_pattern,
     .kernel = similar,
     .data = &(const Dialect){compile_similar, false, NULL},
     .doc = "As LIKE, with the alternatives, classes and repeats of regular expressions.",
     .example = {"'ab12' SIMILAR TO '%[0-9]{2}'", "TRUE"}},
    {0},
};
