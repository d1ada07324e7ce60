#include "format/spelling.h"

#include "base/cursor.h"

LoneMarks lone_marks(DecimalMark stated, SpellingClues clues, bool is_integer) {
    DecimalMark known = stated ? stated : clues.decimal_mark;
    LoneMarks usual = {is_integer ? MARK_IN_DOUBT : MARK_STARTS_FRACTION,
                       clues.delimiter == ';' && !is_integer ? MARK_STARTS_FRACTION
                                                             : MARK_IN_DOUBT};
    if (!known) return usual;
    /* Text between tabs or bars is often put together from several places. */
    bool is_mixed = clues.delimiter != ',' && known == DECIMAL_POINT;
    /* A clue is too little to make a number a thousand times what it would usually be. */
    MarkMeaning of_other = known == DECIMAL_POINT ? usual.comma : usual.point;
    of_other =
        stated || (of_other == MARK_IN_DOUBT && !is_mixed) ? MARK_ENDS_THOUSANDS : MARK_IN_DOUBT;
    return known == DECIMAL_POINT ? (LoneMarks){MARK_STARTS_FRACTION, of_other}
                                  : (LoneMarks){of_other, MARK_STARTS_FRACTION};
}

static bool take_text(Str *rest, Str text) {
    if (!text.size || !str_starts_with(*rest, text)) return false;
    *rest = str_from(*rest, text.size);
    return true;
}

/* Also the typographic minus, a minus at the end, and an accountant's brackets. */
static bool take_minus(Str *text) {
    if (cursor_take(text, '-') || take_text(text, STR("\u2212"))) return true;
    if (cursor_take(text, '+') || text->size < 2) return false;
    char last = text->data[text->size - 1];
    if (last != '-' && !(last == ')' && cursor_take(text, '('))) return false;
    text->size--;
    return true;
}

static Str separator_at(Str text) {
    static const char *const separators[] = {",",      ".",      " ",      "'",
                                             "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (str_starts_with(text, str_of(separators[i]))) return str_of(separators[i]);
    return (Str){0};
}

/* A number, cut where its thousands end if it can be read as having any. */
typedef struct {
    bool negative;
    Str first_group;
    Str separator, groups; /* Both empty without thousands. */
    Str rest;              /* Empty, or a mark and what follows it. */
} Grouped;

/* Groups have three digits. In India all but the last have two. */
static Str take_groups(Str *rest, Str separator) {
    Str groups = {rest->data, 0};
    size_t width = 0, digits = 3;
    for (Str ahead = *rest; take_text(&ahead, separator); *rest = ahead) {
        if (width && digits != width) return (Str){0};
        digits = cursor_take_digits(&ahead).size;
        if (!width) width = digits == 2 && *separator.data == ',' ? 2 : 3;
    }
    groups.size = (size_t)(rest->data - groups.data);
    return digits == 3 ? groups : (Str){0};
}

static bool split(Str text, Grouped *out) {
    *out = (Grouped){.negative = take_minus(&text)};
    out->first_group = cursor_take_digits(&text);
    out->rest = text;
    if (out->first_group.size - 1 < 3 && *out->first_group.data != '0') {
        Str separator = separator_at(text);
        Str groups = take_groups(&text, separator);
        if (groups.size && (!text.size || *text.data == ',' || *text.data == '.'))
            *out = (Grouped){out->negative, out->first_group, separator, groups, text};
    }
    if (!out->rest.size) return out->first_group.size;
    return *out->rest.data == ',' || *out->rest.data == '.';
}

/* The comma or point of 1,234 or 1.234, or zero. */
static char lone_mark(const Grouped *number) {
    bool is_lone = number->groups.size == 4 && !number->rest.size;
    return is_lone && strchr(",.", *number->separator.data) ? *number->separator.data : '\0';
}

bool number_respell(Str *text, LoneMarks marks, Arena *arena) {
    Grouped number;
    if (!split(*text, &number)) return true;
    char mark = lone_mark(&number);
    MarkMeaning meaning = !mark ? MARK_ENDS_THOUSANDS : mark == '.' ? marks.point : marks.comma;
    if (meaning == MARK_IN_DOUBT) return false;
    if (meaning == MARK_STARTS_FRACTION) {
        number.rest = number.groups;
        number.groups.size = 0;
    }
    char *plain = arena_alloc(arena, text->size), *end = plain;
    if (number.negative) *end++ = '-';
    end = mempcpy(end, number.first_group.data, number.first_group.size);
    for (size_t i = 0; i < number.groups.size; i++)
        if (is_digit(number.groups.data[i])) *end++ = number.groups.data[i];
    if (number.rest.size) {
        *end++ = '.';
        end = mempcpy(end, number.rest.data + 1, number.rest.size - 1);
    }
    *text = (Str){plain, (size_t)(end - plain)};
    return true;
}

DecimalMark number_decimal_mark(Str text) {
    Grouped number;
    if (!split(str_trim(text), &number) || lone_mark(&number)) return DECIMAL_UNKNOWN;
    if (number.rest.size > 1 && is_digit(number.rest.data[1]))
        return *number.rest.data == '.' ? DECIMAL_POINT : DECIMAL_COMMA;
    return str_equal(number.separator, STR(","))   ? DECIMAL_POINT
           : str_equal(number.separator, STR(".")) ? DECIMAL_COMMA
                                                   : DECIMAL_UNKNOWN;
}

bool is_total_label(Str text) {
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum",
                                         "summe", "gesamt", "合计",        "总计"};
    text = str_trim(text);
    text.size -= text.size && text.data[text.size - 1] == ':';
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (str_equal_nocase(text, str_of(labels[i]))) return true;
    return false;
}
