/* string.c: joining, cutting, trimming and padding strings, and changing their case. */
#include "base/cursor.h"
#include "function/families.h"
#include "function/text/character_map.h"
#include "function/text/letter_case.h"

static Str join(const Call *call, const Str *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    if (size > TEXT_MAX_BYTES) return TEXT_TOO_LONG;
    char *start = arena_alloc(call->scratch, size), *at = start;
    for (size_t i = 0; i < count; i++) at = text_put(at, parts[i]);
    return (Str){start, size};
}

KERNEL(concat) {
    Str *parts = ARENA_ARRAY(call->scratch, Str, call->arg_count);
    FOR_EACH_ACTIVE (i, call) {
        for (size_t k = 0; k < call->arg_count; k++) parts[k] = text_arg(call, k, i);
        Str joined = COLUMN_VALUES(Str, out)[i] = join(call, parts, call->arg_count);
        if (!joined.data) return text_fail_too_long(i, err);
    }
    return OK;
}

/* The lengths of the first two arguments add up. */
static Status bind_pair(Binding *binding, Error *err) {
    (void)err;
    const Type *a = binding->types[0], *b = binding->types[1];
    int64_t length = (int64_t)a->precision + b->precision;
    binding->result = length < TYPE_MAX_LENGTH
                          ? type_sized(binding->arena, MAX(a->kind, b->kind), (int32_t)length)
                          : &STRING_TYPE;
    return OK;
}

WRITING_KERNEL(concat_with_separator) {
    if (!column_is_valid(&call->args[0], row)) return false;
    size_t written = 0;
    for (size_t k = 1; k < call->arg_count && out->size <= TEXT_MAX_BYTES; k++) {
        if (!column_is_valid(&call->args[k], row)) continue;
        if (written++) text_add(out, text_arg(call, 0, row));
        text_add(out, text_arg(call, k, row));
    }
    return true;
}

KERNEL(char_length) {
    FOR_EACH_ACTIVE (i, call)
        COLUMN_VALUES(int32_t, out)[i] = (int32_t)text_length(text_arg(call, 0, i));
    return OK;
}

static Status bind_same_type(Binding *binding, Error *err) {
    (void)err;
    binding->result = binding->types[0];
    return OK;
}

TEXT_KERNEL(upper) {
    return text_in_case(call->scratch, text_arg(call, 0, row), CASE_UPPER);
}

TEXT_KERNEL(lower) {
    return text_in_case(call->scratch, text_arg(call, 0, row), CASE_LOWER);
}

TEXT_KERNEL(initcap) {
    Str text = text_arg(call, 0, row);
    char *changed = arena_alloc(call->scratch, text.size);
    bool in_word = false;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        bool letter = is_letter(byte);
        changed[i] = (char)((byte & ~(letter << 5)) | (letter & in_word) << 5);
        in_word = letter | is_digit(byte);
    }
    return (Str){changed, text.size};
}

TEXT_KERNEL(substring) {
    Str text = text_arg(call, 0, row);
    int64_t start = int_arg_or(call, 1, row, 1), length = int_arg_or(call, 2, row, INT64_MAX);
    if (length < 0) return TEXT_NULL;
    if (start < 0) {
        start += (int64_t)text_length(text) + 1;
        if (start < 1) return text_until(text, 0);
    }
    text = str_from(text, text_offset(text, (size_t)MAX(start - 1, 0)));
    return text_until(text, text_offset(text, (size_t)length));
}

static size_t count_arg(const Call *call, size_t index, size_t row) {
    int32_t count = CALL_ARG(int32_t, call, index)[row];
    return (size_t)MAX(count, 0);
}

TEXT_KERNEL(left) {
    Str text = text_arg(call, 0, row);
    return text_until(text, text_offset(text, count_arg(call, 1, row)));
}

TEXT_KERNEL(right) {
    Str text = text_arg(call, 0, row);
    return str_from(text, text_offset_from_end(text, count_arg(call, 1, row)));
}

TEXT_KERNEL(overlay) {
    Str text = text_arg(call, 0, row), patch = text_arg(call, 1, row);
    int64_t start = int_arg_or(call, 2, row, 1);
    int64_t length = int_arg_or(call, 3, row, (int64_t)text_length(patch));
    size_t cut = start < 1 ? text.size : text_offset(text, (size_t)start - 1);
    if (cut == text.size) return text;
    Str tail = str_from(text, cut);
    tail = str_from(tail, length > 0 ? text_offset(tail, (size_t)length) : tail.size);
    return join(call, (Str[]){text_until(text, cut), patch, tail}, 3);
}

/* Which ends to trim, and which arguments are the text and the characters. */
typedef struct {
    bool start, end;
    size_t text, characters;
} Trim;

static Str without_leading(Str text, const CharacterMap *set) {
    for (Str rest = text; rest.size && character_map_find(set, text_take_character(&rest)).data;)
        text = rest;
    return text;
}

static Str without_trailing(Str text, const CharacterMap *set) {
    while (text.size) {
        size_t last = text_offset_from_end(text, 1);
        if (!character_map_find(set, str_from(text, last)).data) break;
        text.size = last;
    }
    return text;
}

KERNEL(trim) {
    const Trim *how = call->data;
    CharacterMap *set = character_map_open(call);
    bool is_given = how->characters < call->arg_count;
    Str space = STR(" ");
    FOR_EACH_ACTIVE (i, call) {
        Str characters = is_given ? text_arg(call, how->characters, i) : space;
        character_map_load(set, characters, characters);
        Str text = text_arg(call, how->text, i);
        if (how->start) text = without_leading(text, set);
        COLUMN_VALUES(Str, out)[i] = how->end ? without_trailing(text, set) : text;
    }
    return OK;
}

static Status bind_trim(Binding *binding, Error *err) {
    static const char *const sides[] = {"BOTH", "LEADING", "TRAILING", NULL};
    static const Trim trims[] = {{true, true, 2, 1}, {true, false, 2, 1}, {false, true, 2, 1}};
    int side;
    TRY(binding_keyword(binding, 0, sides, &side, err));
    binding->data = &trims[side];
    binding->result = type_sized(binding->arena, TYPE_VARCHAR, binding->types[2]->precision);
    return OK;
}

/* Fills `size` bytes with copies of `unit`, the last one cut short. */
static char *fill(char *at, Str unit, size_t size) {
    if (unit.size == 1) return (char *)memset(at, *unit.data, size) + size;
    size_t done = MIN(unit.size, size);
    memcpy(at, unit.data, done);
    for (size_t step; done < size; done += step) {
        step = MIN(done, size - done);
        memcpy(at + done, at, step);
    }
    return at + size;
}

static size_t size_of_repeats(Str unit, size_t characters) {
    if (unit.size == 1) return characters;
    size_t length = text_length(unit);
    return characters / length * unit.size + text_offset(unit, characters % length);
}

static Str pad(const Call *call, size_t row, bool in_front) {
    Str text = text_arg(call, 0, row), unit = text_arg(call, 2, row);
    int32_t wanted = CALL_ARG(int32_t, call, 1)[row];
    if (wanted < 0 || !unit.size) return TEXT_NULL;
    size_t length = text_length(text);
    if (length >= (size_t)wanted) return text_until(text, text_offset(text, (size_t)wanted));
    size_t filler = size_of_repeats(unit, (size_t)wanted - length);
    if (text.size + filler > TEXT_MAX_BYTES) return TEXT_TOO_LONG;
    char *padded = arena_alloc(call->scratch, text.size + filler);
    if (in_front) {
        text_put(fill(padded, unit, filler), text);
    } else {
        fill(text_put(padded, text), unit, filler);
    }
    return (Str){padded, text.size + filler};
}

TEXT_KERNEL(pad_left) {
    return pad(call, row, true);
}

TEXT_KERNEL(pad_right) {
    return pad(call, row, false);
}

TEXT_KERNEL(repeat) {
    Str text = text_arg(call, 0, row);
    size_t size = text.size * count_arg(call, 1, row);
    if (size > TEXT_MAX_BYTES) return TEXT_TOO_LONG;
    char *repeated = arena_alloc(call->scratch, size);
    fill(repeated, text, size);
    return (Str){repeated, size};
}

TEXT_KERNEL(reverse) {
    Str text = text_arg(call, 0, row);
    char *reversed = arena_alloc(call->scratch, text.size);
    char *at = reversed;
    for (size_t start = text.size, end = start; start--;) {
        if (start && is_continuation(text.data[start])) continue;
        at = text_put(at, (Str){text.data + start, end - start});
        end = start;
    }
    return (Str){reversed, text.size};
}

TEXT_KERNEL(choose) {
    if (!column_is_valid(&call->args[0], row)) return TEXT_NULL;
    int64_t index = CALL_ARG(int64_t, call, 0)[row];
    if (index < 1 || (uint64_t)index >= call->arg_count) return TEXT_NULL;
    return column_is_valid(&call->args[index], row) ? text_arg(call, (size_t)index, row)
                                                    : TEXT_NULL;
}

#define TRIM(start, end)                                                                           \
    .kernel = trim, .data = &(const Trim){start, end, 0, 1}, .bind = text_bind_part

const Function string_functions[] = {
    {.name = "||",
     .signature = "(STRING, STRING) -> STRING",
     .bind = bind_pair,
     .kernel = concat,
     .doc = "The two strings, joined.",
     .example = {"'a' || 'b'", "ab"}},
    {.name = "CONCAT",
     .signature = "(STRING, ...) -> STRING",
     .kernel = concat,
     .doc = "The strings, joined; NULL if any is NULL.",
     .example = {"CONCAT('a', 'b', 'c')", "abc"}},
    {.name = "CONCAT_WS",
     .signature = "(separator: STRING, [STRING, ...]) -> STRING",
     .kernel = concat_with_separator,
     .flags = FN_SEES_NULLS,
     .doc = "The strings that are not NULL, joined by the separator.",
     .example = {"CONCAT_WS('-', 'a', CAST(NULL AS STRING), 'b')", "a-b"}},
    {.name = "CHAR_LENGTH",
     .alias = "CHARACTER_LENGTH",
     .signature = "(STRING) -> INT",
     .kernel = char_length,
     .doc = "The number of code points.",
     .example = {"CHAR_LENGTH('né')", "2"}},
    {.name = "UPPER",
     .signature = "(STRING) -> STRING",
     .bind = bind_same_type,
     .kernel = upper,
     .doc = "In upper case, by the rules of Unicode.",
     .example = {"UPPER('straße')", "STRASSE"}},
    {.name = "LOWER",
     .signature = "(STRING) -> STRING",
     .bind = bind_same_type,
     .kernel = lower,
     .doc = "In lower case, by the rules of Unicode.",
     .example = {"LOWER('Weir')", "weir"}},
    {.name = "INITCAP",
     .signature = "(STRING) -> STRING",
     .bind = bind_same_type,
     .kernel = initcap,
     .doc = "Each run of ASCII letters and digits starts in upper case and goes on in lower.",
     .example = {"INITCAP('new YORK')", "New York"}},
    {.name = "SUBSTRING",
     .alias = "SUBSTR",
     .signature = "(STRING, start: INT, [length: INT]) -> STRING",
     .bind = text_bind_part,
     .kernel = substring,
     .flags = FN_NULLABLE,
     .doc = "The part from a position counted from 1, or from the end if it is negative.",
     .example = {"SUBSTRING('stream' FROM 2 FOR 3)", "tre"}},
    {.name = "LEFT",
     .signature = "(STRING, length: INT) -> STRING",
     .bind = text_bind_part,
     .kernel = left,
     .flags = FN_NULLABLE,
     .doc = "The first characters.",
     .example = {"LEFT('stream', 3)", "str"}},
    {.name = "RIGHT",
     .signature = "(STRING, length: INT) -> STRING",
     .bind = text_bind_part,
     .kernel = right,
     .flags = FN_NULLABLE,
     .doc = "The last characters.",
     .example = {"RIGHT('stream', 3)", "eam"}},
    {.name = "OVERLAY",
     .signature = "(STRING, replacement: STRING, start: INT, [length: INT]) -> STRING",
     .bind = bind_pair,
     .kernel = overlay,
     .doc = "Replaces `length` characters: by default as many as the replacement has, and all the "
            "rest if it is less than 1.",
     .example = {"OVERLAY('stream' PLACING 'cr' FROM 2)", "scream"}},
    {.name = "TRIM",
     .signature = "(side: keyword, characters: STRING, STRING) -> STRING",
     .bind = bind_trim,
     .kernel = trim,
     .doc = "Drops any of the characters, by default spaces, from BOTH ends or the LEADING or "
            "TRAILING one.",
     .example = {"TRIM(LEADING '0' FROM '00120')", "120"}},
    {.name = "LTRIM",
     .signature = "(STRING, [characters: STRING]) -> STRING",
     TRIM(true, false),
     .doc = "Trims the start.",
     .example = {"LTRIM('xyaxy', 'yx')", "axy"}},
    {.name = "RTRIM",
     .signature = "(STRING, [characters: STRING]) -> STRING",
     TRIM(false, true),
     .doc = "Trims the end.",
     .example = {"RTRIM('xyaxy', 'yx')", "xya"}},
    {.name = "BTRIM",
     .signature = "(STRING, [characters: STRING]) -> STRING",
     TRIM(true, true),
     .doc = "Trims both ends.",
     .example = {"BTRIM('  a b ')", "a b"}},
    {.name = "LPAD",
     .signature = "(STRING, length: INT, pad: STRING) -> STRING",
     .kernel = pad_left,
     .doc =
         "Pads in front to the length, or cuts to it. NULL for a negative length or an empty pad.",
     .example = {"LPAD('7', 3, '0')", "007"}},
    {.name = "RPAD",
     .signature = "(STRING, length: INT, pad: STRING) -> STRING",
     .kernel = pad_right,
     .doc = "As LPAD, but pads at the end.",
     .example = {"RPAD('a', 4, 'xy')", "axyx"}},
    {.name = "REPEAT",
     .signature = "(STRING, times: INT) -> STRING",
     .kernel = repeat,
     .doc = "The string, so many times.",
     .example = {"REPEAT('ab', 3)", "ababab"}},
    {.name = "REVERSE",
     .signature = "(STRING) -> STRING",
     .kernel = reverse,
     .flags = FN_NULLABLE,
     .doc = "The code points in reverse order.",
     .example = {"REVERSE('né')", "én"}},
    {.name = "ELT",
     .signature = "(index: BIGINT, T: STRING|BYTES, ...) -> T",
     .kernel = choose,
     .flags = FN_SEES_NULLS | FN_NULLABLE,
     .doc = "The string at an index counted from 1, or NULL.",
     .example = {"ELT(2, 'a', 'b')", "b"}},
    {0},
};
