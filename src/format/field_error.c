/* field_error.c: why a field cannot be read, and what would read it. */
#include "format/field_text.h"

#include "base/cursor.h"

static void hint_at_wider_type(const Type *type, const char *name, Str text, Error *err) {
    int64_t value;
    if (type->kind == TYPE_DECIMAL) {
        error_hint(err, "declare `%s` with more digits; " OVERFLOW_HINT, name);
    } else {
        error_hint(err, "declare `%s` as %s", name,
                   int_parse(text, &value) == PARSE_OK ? "BIGINT" : "DECIMAL(38, 0) or STRING");
    }
}

static void hint_at_epoch_column(const char *name, const NumberParts *number, Error *err) {
    /* Seconds have had ten digits since 2001, and each finer unit has three more. */
    size_t digits = number->whole.size;
    const char *unit = digits < 12   ? "seconds"
                       : digits < 15 ? "milliseconds"
                       : digits < 18 ? "microseconds"
                                     : "nanoseconds";
    const char *divisor = digits < 15 ? "" : digits < 18 ? " / 1000" : " / 1000000";
    error_hint(err,
               "a bare number has no unit; if it counts %s since 1970, declare `%s` %s, "
               "`%s_time` AS TO_TIMESTAMP_LTZ(`%s`%s, %d)",
               unit, name, number->fraction.size ? "DOUBLE" : "BIGINT", name, name, divisor,
               digits < 12 ? 0 : 3);
}

static void hint_at_pattern(const Type *type, const char *name, const char *lead, const char *date,
                            Error *err) {
    bool timed = type_is_timestamp(type);
    error_hint(err, "%s declare `%s` STRING and give its pattern, as in %s(`%s`, '%s%s')", lead,
               name, timed ? "TO_TIMESTAMP" : "TO_DATE", name, date, timed ? " HH:mm:ss" : "");
}

bool is_placeholder(Str text) {
    static const char *const words[] = {"n/a", "n.a.", "na", "nan", "null",   "nil",   "none",
                                        "-",   "--",   "?",  "\\N", "\u2013", "\u2014"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_nocase(text, str_of(words[i]))) return true;
    return text.size > 1 && text.data[0] == '#' && is_letter(text.data[1]);
}

static bool has_digit(Str text) {
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i])) return true;
    return false;
}

static void hint_at_number(const Type *type, const char *name, Str text, Error *err) {
    NumberParts number;
    if (type_is_integer(type) && (number_split(text, &number) || number_decimal_mark(text))) {
        error_hint(err, "declare `%s` as DOUBLE or DECIMAL", name);
    } else if (has_digit(text)) {
        error_hint(err,
                   "a number has no unit, currency sign or other text; declare `%s` STRING, and "
                   "CAST what REGEXP_EXTRACT finds in it",
                   name);
    } else {
        error_hint(err,
                   "it is no number, or its digits are not 0 to 9; declare `%s` STRING to read it "
                   "as it is",
                   name);
    }
}

static void hint_at_readings(const FieldReader *reader, const char *name, Error *err) {
    const char *prefix = reader->prefix;
    if (type_is_number(reader->type) && prefix) {
        error_hint(err,
                   "the mark may end the thousands or start a fraction: set '%sdecimal-separator' "
                   "to '.' or ','",
                   prefix);
    } else if (type_is_number(reader->type)) {
        error_hint(err, "the mark may end the thousands or start a fraction; declare `%s` STRING",
                   name);
    } else if (prefix) {
        error_hint(err,
                   "the day or the month may come first: set '%sdate-order' to 'day-first' or "
                   "'month-first'",
                   prefix);
    } else {
        hint_at_pattern(reader->type, name, "the day or the month may come first, so", "dd/MM/yyyy",
                        err);
    }
}

static void hint_at_spelling(const Type *type, const char *name, Str text, Error *err) {
    NumberParts number;
    TimeText time;
    bool is_number = number_split(text, &number);
    bool is_dated = type_is_timestamp(type) || type->kind == TYPE_DATE;
    enum { SERIAL_DIGITS = 5 };
    if (is_placeholder(text) && !type_is_binary(type)) {
        error_hint(err, "it looks like the mark of a missing value");
    } else if (is_dated && is_number && number.whole.size == SERIAL_DIGITS) {
        error_hint(err,
                   "if it is a spreadsheet's serial number of days, format the column as dates "
                   "there and save the file again");
    } else if (type_is_timestamp(type) && is_number) {
        hint_at_epoch_column(name, &number, err);
    } else if (type->kind == TYPE_DATE && timestamp_parse(text, &time) == PARSE_OK) {
        error_hint(err, "it has a time of day: declare `%s` as TIMESTAMP(3)", name);
    } else if (is_dated) {
        hint_at_pattern(type, name, "if it is a real date in another spelling,", "yyyyMMdd", err);
    } else if (type_is_number(type)) {
        hint_at_number(type, name, text, err);
    } else if (type->kind == TYPE_TIME) {
        error_hint(err, "a time reads like 23:59:59, with no zone");
    } else if (type->kind == TYPE_BOOLEAN) {
        error_hint(err, "a BOOLEAN is true or false, yes or no, or 1 or 0");
    } else if (type_is_binary(type)) {
        error_hint(err, "bytes are read as Base64; for other text, declare `%s` as STRING", name);
    }
}

Status field_error(const FieldReader *reader, FieldStatus status, const char *name, Str text,
                   Error *err) {
    const Type *type = reader->type;
    const char *problem = status == FIELD_OVERFLOW    ? "overflows"
                          : status == FIELD_AMBIGUOUS ? "is ambiguous as"
                                                      : "cannot be read as";
    error_describe(err, ERR_DATA, NO_SPAN, "column \"%s\": '%s' %s %s", name,
                   str_excerpt(text).text, problem, type_name(type).text);
    if (status == FIELD_OVERFLOW) {
        hint_at_wider_type(type, name, str_trim(text), err);
    } else if (status == FIELD_AMBIGUOUS) {
        hint_at_readings(reader, name, err);
    } else {
        hint_at_spelling(type, name, str_trim(text), err);
    }
    return ERR_DATA;
}
