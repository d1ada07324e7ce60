/* search.c: finding, replacing and splitting at literal text, and telling what a string holds. */
#include "base/number_text.h"
#include "function/collection/lists.h"
#include "function/families.h"
#include "function/text/character_map.h"

#include <unictype.h>

/* The position of a byte of the text, counted from 1; 0 for NULL. */
static int32_t position_of(Str text, const char *at) {
    return at ? (int32_t)text_length(text_until(text, (size_t)(at - text.data))) + 1 : 0;
}

/* Occurrences may overlap. Two in a row that share half their bytes lie the needle's shortest
 * period apart, so another follows if the text repeats for one period more. That keeps the time
 * linear. */
static const char *find_nth(Str text, Str needle, int64_t nth) {
    const char *at = text_find(text, needle);
    for (size_t period = 0; at && --nth;) {
        Str rest = str_from(text, (size_t)(at - text.data));
        Str after = str_from(rest, needle.size);
        if (period && str_starts_with(after, (Str){after.data - period, period})) {
            at += period;
            continue;
        }
        at = text_find(str_from(rest, 1), needle);
        if (at && (size_t)(at - rest.data) <= needle.size / 2) period = (size_t)(at - rest.data);
    }
    return at;
}

/* The `nth` occurrence from position `start` on. */
static const char *find_forwards(Str text, Str needle, int64_t start, int64_t nth) {
    if (!needle.size) return text.data;
    return find_nth(str_from(text, text_offset(text, (size_t)MAX(start - 1, 0))), needle, nth);
}

static Str mirrored(char *out, Str bytes) {
    for (size_t i = 0; i < bytes.size; i++) out[i] = bytes.data[bytes.size - 1 - i];
    return (Str){out, bytes.size};
}

static const char *find_in_mirror(Buffer *room, Str text, Str needle, int64_t nth) {
    char *mirror = buffer_reserve(room, text.size + needle.size);
    const char *at = find_nth(mirrored(mirror, text), mirrored(mirror + text.size, needle), nth);
    return at ? text.data + text.size - needle.size - (at - mirror) : NULL;
}

/* The `nth` occurrence that ends at or before the character `start` from the end. */
static const char *find_backwards(Buffer *room, Str text, Str needle, int64_t start, int64_t nth) {
    text.size = text_offset_from_end(text, (size_t)start - 1);
    /* Only a short needle is quick to try at every place. */
    if (needle.size > SIMD_BYTES) return find_in_mirror(room, text, needle, nth);
    for (size_t end = text.size; end && end >= needle.size; end--) {
        const char *at = text.data + end - needle.size;
        if (text_equal((Str){at, needle.size}, needle) && --nth == 0) return at;
    }
    return NULL;
}

KERNEL(position) {
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 1, i);
        const char *at = find_forwards(text, text_arg(call, 0, i), int_arg_or(call, 2, i, 1), 1);
        COLUMN_VALUES(int32_t, out)[i] = position_of(text, at);
    }
    return OK;
}

KERNEL(instr) {
    Buffer *room = text_buffer(call);
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 0, i), needle = text_arg(call, 1, i);
        int64_t start = int_arg_or(call, 2, i, 1), nth = int_arg_or(call, 3, i, 1);
        if (nth < 1) return call_fail(err, i, "INSTR counts occurrences from 1, not %d", (int)nth);
        const char *at = start > 0   ? find_forwards(text, needle, start, nth)
                         : start < 0 ? find_backwards(room, text, needle, -start, nth)
                                     : NULL;
        COLUMN_VALUES(int32_t, out)[i] = position_of(text, at);
    }
    return OK;
}

static ALWAYS_INLINE void test_affix(const Call *call, Column *out, bool at_end) {
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 0, i), affix = text_arg(call, 1, i);
        COLUMN_VALUES(uint8_t, out)
        [i] =
            text.size >= affix.size &&
            text_equal((Str){text.data + (at_end ? text.size - affix.size : 0), affix.size}, affix);
    }
}

KERNEL(starts_with) {
    test_affix(call, out, false);
    return OK;
}

KERNEL(ends_with) {
    test_affix(call, out, true);
    return OK;
}

/* Moves the text before the next separator into *piece; an empty separator stands between any two
 * characters. Returns whether another piece follows. */
static ALWAYS_INLINE bool cut_piece(Str *rest, Str separator, Str *piece) {
    const char *at = separator.size ? text_find(*rest, separator) : NULL;
    if (!separator.size && rest->size && char_size(*rest) < rest->size)
        at = rest->data + char_size(*rest);
    *piece = at ? text_until(*rest, (size_t)(at - rest->data)) : *rest;
    if (at) *rest = str_from(*rest, piece->size + separator.size);
    return at;
}

WRITING_KERNEL(replace) {
    Str rest = text_arg(call, 0, row), old = text_arg(call, 1, row), new = text_arg(call, 2, row);
    /* As in Java, the empty string is also found at both ends. */
    if (!old.size && rest.size) text_add(out, new);
    for (bool more = true; more && out->size <= TEXT_MAX_BYTES;) {
        Str piece;
        more = cut_piece(&rest, old, &piece);
        text_add(out, piece);
        if (more || !old.size) text_add(out, new);
    }
    return true;
}

/* NULL counts as no characters. */
static Str characters_arg(const Call *call, size_t index, size_t row) {
    return column_is_valid(&call->args[index], row) ? text_arg(call, index, row) : STR("");
}

KERNEL(translate) {
    Buffer *text = text_buffer(call);
    CharacterMap *map = character_map_open(call);
    FOR_EACH_ACTIVE (i, call) {
        if (!column_is_valid(&call->args[0], i)) {
            call_set_null(call, out, i);
            continue;
        }
        character_map_load(map, characters_arg(call, 1, i), characters_arg(call, 2, i));
        for (Str rest = text_arg(call, 0, i); rest.size && text->size <= TEXT_MAX_BYTES;) {
            Str character = text_take_character(&rest);
            Str partner = character_map_find(map, character);
            if (!partner.data) partner = character;
            if (partner.size) text_add(text, partner);
        }
        TRY(text_commit(call, text, out, i, err));
    }
    return OK;
}

/* Runs the statement that follows with `at` at each place where padded text has the byte. For the
 * usual separator of one byte, this reads them off a mask instead of searching for each. */
#define FOR_EACH_PLACE_OF(at, text, byte)                                                          \
    for (size_t base = 0; base < (text).size; base += SIMD_BYTES)                                  \
        for (size_t found = simd_mask(simd_equal(simd_load((text).data + base), byte)) &           \
                            leading_bits((text).size - base),                                      \
                    (at) = 0;                                                                      \
             found && ((at) = base + (size_t)__builtin_ctzll(found), true); found &= found - 1)

static void split_at_byte(const Call *call, Column *out, size_t row, uint8_t separator) {
    Str text = text_arg(call, 0, row);
    size_t start = 0;
    FOR_EACH_PLACE_OF (end, text, separator) {
        list_add_text(call, out, row, (Str){text.data + start, end - start});
        start = end + 1;
    }
    list_add_text(call, out, row, str_from(text, start));
}

KERNEL(split) {
    lists_begin(call, out);
    FOR_EACH_ACTIVE (i, call) {
        list_start(out, i);
        Str rest = text_arg(call, 0, i), separator = text_arg(call, 1, i), piece;
        if (rest.size && separator.size == 1) {
            split_at_byte(call, out, i, *separator.data);
            continue;
        }
        for (bool more = rest.size; more;) {
            more = cut_piece(&rest, separator, &piece);
            list_add_text(call, out, i, piece);
        }
    }
    return OK;
}

static Status bind_split(Binding *binding, Error *err) {
    (void)err;
    binding->result = type_array(binding->arena, &STRING_TYPE);
    return OK;
}

static Str piece_between_bytes(Str text, uint8_t separator, int32_t index) {
    size_t start = 0;
    FOR_EACH_PLACE_OF (end, text, separator) {
        if (index-- == 0) return (Str){text.data + start, end - start};
        start = end + 1;
    }
    return index == 0 ? str_from(text, start) : TEXT_NULL;
}

static ALWAYS_INLINE Str piece_at(Str text, Str separator, int32_t index) {
    if (index < 0 || !text.size) return TEXT_NULL;
    if (separator.size <= 1)
        return piece_between_bytes(text, separator.size ? separator.data[0] : ' ', index);
    for (Str piece;; index--) {
        bool more = cut_piece(&text, separator, &piece);
        if (index == 0) return piece;
        if (!more) return TEXT_NULL;
    }
}

TEXT_KERNEL(split_index) {
    return piece_at(text_arg(call, 0, row), text_arg(call, 1, row),
                    CALL_ARG(int32_t, call, 2)[row]);
}

TEXT_KERNEL(split_index_by_code) {
    int32_t code = CALL_ARG(int32_t, call, 1)[row];
    if (code < 1 || code > UINT8_MAX) return TEXT_NULL;
    uint8_t bytes[2];
    Str separator = {(const char *)bytes, (size_t)u8_uctomb(bytes, (ucs4_t)code, sizeof bytes)};
    return piece_at(text_arg(call, 0, row), separator, CALL_ARG(int32_t, call, 2)[row]);
}

static bool is_all_in(Str text, uc_general_category_t category) {
    for (Str rest = text; rest.size;)
        if (!uc_is_general_category(text_take_code_point(&rest), category)) return false;
    return text.size;
}

static bool is_letters(Str text) {
    return is_all_in(text, UC_LETTER);
}

static bool is_digits(Str text) {
    return is_all_in(text, UC_DECIMAL_DIGIT_NUMBER);
}

static bool is_number(Str text) {
    double ignored;
    return double_parse(str_trim(text), &ignored) != PARSE_MALFORMED;
}

/* A test of text, and what it says of values that are not text. */
typedef struct {
    bool (*passes)(Str text);
    bool integers_pass, fractions_pass;
} Class;

KERNEL(is_in_class) {
    const Class *class = call->data;
    const Column *arg = &call->args[0];
    bool is_text = type_is_text(arg->type);
    bool others_pass = type_is_integer(arg->type)
                           ? class->integers_pass
                           : class->fractions_pass && type_is_number(arg->type);
    FOR_EACH_ACTIVE (i, call) COLUMN_VALUES(uint8_t, out)
    [i] = column_is_valid(arg, i) && (is_text ? class->passes(text_arg(call, 0, i)) : others_pass);
    return OK;
}

#define CLASS(...)                                                                                 \
    .signature = "(STRING|number) -> BOOLEAN", .kernel = is_in_class,                              \
    .data = &(const Class){__VA_ARGS__}, .flags = FN_SEES_NULLS | FN_NOT_NULL

const Function search_functions[] = {
    {.name = "POSITION",
     .alias = "LOCATE",
     .signature = "(needle: STRING, STRING, [start: INT]) -> INT",
     .kernel = position,
     .doc = "Where the needle first occurs, counted from 1; 0 if it does not.",
     .example = {"POSITION('an' IN 'banana')", "2"}},
    {.name = "INSTR",
     .signature = "(STRING, needle: STRING, [start: INT, occurrence: INT]) -> INT",
     .kernel = instr,
     .doc = "As POSITION. A negative start searches backwards from the end.",
     .example = {"INSTR('banana', 'an', -1)", "4"}},
    {.name = "STARTSWITH",
     .signature = "(T: STRING|BYTES, prefix: T) -> BOOLEAN",
     .kernel = starts_with,
     .doc = "Whether it starts with the prefix.",
     .example = {"STARTSWITH('sensor_1', 'sen')", "TRUE"}},
    {.name = "ENDSWITH",
     .signature = "(T: STRING|BYTES, suffix: T) -> BOOLEAN",
     .kernel = ends_with,
     .doc = "Whether it ends with the suffix.",
     .example = {"ENDSWITH('sensor_1', '2')", "FALSE"}},
    {.name = "REPLACE",
     .signature = "(STRING, old: STRING, new: STRING) -> STRING",
     .kernel = replace,
     .doc = "Replaces every occurrence of literal text.",
     .example = {"REPLACE('a.b.c', '.', '-')", "a-b-c"}},
    {.name = "TRANSLATE",
     .alias = "TRANSLATE3",
     .signature = "(STRING, from: STRING, to: STRING) -> STRING",
     .kernel = translate,
     .flags = FN_SEES_NULLS,
     .doc = "Replaces each character of `from` with the one at its place in `to`, or with nothing.",
     .example = {"TRANSLATE('hello', 'elo', 'ip')", "hipp"}},
    {.name = "SPLIT",
     .signature = "(STRING, separator: STRING) -> ARRAY<STRING>",
     .bind = bind_split,
     .kernel = split,
     .doc = "The pieces between a literal separator; the characters if it is empty.",
     .example = {"SPLIT('a,b', ',')", "[a, b]"}},
    {.name = "SPLIT_INDEX",
     .signature = "(STRING, separator: STRING, index: INT) -> STRING",
     .kernel = split_index,
     .flags = FN_NULLABLE,
     .doc = "The piece at an index counted from 0, or NULL.",
     .example = {"SPLIT_INDEX('a,b,c', ',', 1)", "b"}},
    {.name = "SPLIT_INDEX",
     .signature = "(STRING, separator: INT, index: INT) -> STRING",
     .kernel = split_index_by_code,
     .flags = FN_NULLABLE,
     .doc = "The same, with the separator given by its code, from 1 to 255.",
     .example = {"SPLIT_INDEX('a,b,c', 44, 2)", "c"}},
    {.name = "IS_ALPHA",
     CLASS(is_letters, false, false),
     .doc = "Whether it is one or more letters; never NULL.",
     .example = {"IS_ALPHA('né')", "TRUE"}},
    {.name = "IS_DIGIT",
     CLASS(is_digits, true, false),
     .doc = "Whether it is one or more digits; never NULL.",
     .example = {"IS_DIGIT('-1')", "FALSE"}},
    {.name = "IS_DECIMAL",
     CLASS(is_number, true, true),
     .doc = "Whether it reads as a number; never NULL.",
     .example = {"IS_DECIMAL('-1.5')", "TRUE"}},
    {0},
};
