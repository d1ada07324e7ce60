/* printf.c: PRINTF, which follows java.util.Formatter. A format that does not suit gives NULL. */
#include "base/cursor.h"
#include "column/value_text.h"
#include "function/families.h"
#include "function/scalar/numbers.h"
#include "function/text/text.h"

#include <inttypes.h>
#include <math.h>

/* %[index$][flags][width][.precision]conversion */
typedef struct {
    int64_t index; /* From 1; 0 if it is not given. */
    Str flags;
    int64_t width, precision; /* -1 if they are not given. */
    char conversion;          /* In lower case. */
    bool upper;
} Specifier;

static bool has_flag(const Specifier *specifier, char flag) {
    return memchr(specifier->flags.data, flag, specifier->flags.size);
}

/* Or -1. Past the size limit, one number is as good as another. */
static int64_t take_number(Str *rest) {
    int64_t number = -1;
    for (; rest->size && is_digit(rest->data[0]); *rest = str_from(*rest, 1))
        number = MIN(MAX(number, 0) * 10 + rest->data[0] - '0', TEXT_MAX_BYTES + 1);
    return number;
}

static bool take_specifier(Str *rest, Specifier *specifier) {
    Str indexed = *rest;
    *specifier = (Specifier){.index = take_number(&indexed), .precision = -1};
    if (specifier->index > 0 && cursor_take(&indexed, '$')) {
        *rest = indexed;
    } else {
        specifier->index = 0;
    }
    specifier->flags = text_until(*rest, 0);
    for (; rest->size && rest->data[0] && strchr("-#+ 0,(<", rest->data[0]);
         *rest = str_from(*rest, 1))
        specifier->flags.size++;
    specifier->width = take_number(rest);
    if (cursor_take(rest, '.') && (specifier->precision = take_number(rest)) < 0) return false;
    if (!rest->size) return false;
    char letter = rest->data[0];
    specifier->upper = letter && strchr("SBCXEG", letter);
    specifier->conversion = (char)(specifier->upper ? letter | 0x20 : letter);
    *rest = str_from(*rest, 1);
    return specifier->width >= 0 || !(has_flag(specifier, '-') || has_flag(specifier, '0'));
}

/* Opens a gap at `at` and fills it. */
static void insert_run(Buffer *out, size_t at, char filler, int64_t count) {
    if (count <= 0) return;
    buffer_reserve(out, (size_t)count);
    memmove(out->data + at + count, out->data + at, out->size - at);
    memset(out->data + at, filler, (size_t)count);
    out->size += (size_t)count;
}

/* The magnitude of a number: 0.d1d2d3... times 10^point. */
typedef struct {
    char digits[DECIMAL_TEXT_MAX];
    int64_t count, point;
} Digits;

static Digits digits_of(Decimal value) {
    Digits number;
    Decimal whole = {value.unscaled < 0 ? -value.unscaled : value.unscaled, 0};
    number.count = decimal_write_plain(number.digits, whole) - number.digits;
    number.point = value.unscaled ? number.count - value.scale : 1;
    return number;
}

/* Keeps the first `kept` digits, rounding half up. */
static void round_digits(Digits *number, int64_t kept) {
    if (kept >= number->count) return;
    bool carry = kept >= 0 && number->digits[kept] >= '5';
    number->count = MAX(kept, 0);
    if (!carry) return;
    while (number->count && number->digits[number->count - 1] == '9') number->count--;
    if (number->count) {
        number->digits[number->count - 1]++;
    } else {
        *number = (Digits){"1", 1, number->point + 1};
    }
}

static void write_digit(Buffer *out, const Digits *number, int64_t place) {
    buffer_add_char(out, (char)(place >= 0 && place < number->count ? number->digits[place] : '0'));
}

static void write_fixed(Buffer *out, Digits number, int64_t places, bool grouped) {
    round_digits(&number, number.point + places);
    if (number.point <= 0) buffer_add_char(out, '0');
    for (int64_t i = 0; i < number.point; i++) {
        if (grouped && i && (number.point - i) % 3 == 0) buffer_add_char(out, ',');
        write_digit(out, &number, i);
    }
    if (places) buffer_add_char(out, '.');
    for (int64_t i = 0; i < places; i++) write_digit(out, &number, number.point + i);
}

static void write_scientific(Buffer *out, Digits number, int64_t places) {
    round_digits(&number, places + 1);
    int64_t exponent = number.point - 1;
    number.point = 1;
    write_fixed(out, number, places, false);
    buffer_printf(out, "e%+03" PRId64, exponent);
}

static void write_magnitude(Buffer *out, const Specifier *specifier, Digits number) {
    int64_t precision = specifier->precision < 0 ? 6 : specifier->precision;
    bool scientific = specifier->conversion == 'e';
    if (specifier->conversion == 'd') precision = 0;
    if (specifier->conversion == 'g') {
        precision = MAX(precision, 1);
        round_digits(&number, precision);
        scientific = number.point < -3 || number.point > precision;
        precision -= scientific ? 1 : number.point;
    }
    if (scientific) {
        write_scientific(out, number, precision);
    } else {
        write_fixed(out, number, precision, has_flag(specifier, ','));
    }
}

static void write_signed(Buffer *out, const Specifier *specifier, const Column *column,
                         size_t row) {
    bool floating = type_is_floating(column->type);
    double x = floating ? column_floating_at(column, row) : 0;
    if (isnan(x)) {
        buffer_add_cstr(out, "NaN");
        return;
    }
    Shortest shortest = double_shortest(isinf(x) ? 0 : x);
    Decimal value =
        floating ? (Decimal){shortest.digits, -shortest.exponent} : exact_at(column, row);
    bool negative = signbit(x) || value.unscaled < 0;
    bool enclosed = negative && has_flag(specifier, '(');
    size_t start = out->size;
    if (negative) buffer_add_char(out, enclosed ? '(' : '-');
    if (!negative && (has_flag(specifier, '+') || has_flag(specifier, ' ')))
        buffer_add_char(out, has_flag(specifier, '+') ? '+' : ' ');
    size_t after_sign = out->size;
    if (isinf(x)) {
        buffer_add_cstr(out, "Infinity");
    } else {
        write_magnitude(out, specifier, digits_of(value));
    }
    if (enclosed) buffer_add_char(out, ')');
    if (has_flag(specifier, '0') && !isinf(x))
        insert_run(out, after_sign, '0', specifier->width - (int64_t)(out->size - start));
}

static void write_bits(Buffer *out, const Specifier *specifier, const Column *column, size_t row) {
    size_t unused_bits = 64 - 8 * storage_size(type_storage(column->type));
    uint64_t bits = (uint64_t)exact_at(column, row).unscaled << unused_bits >> unused_bits;
    bool hex = specifier->conversion == 'x';
    const char *prefix = !has_flag(specifier, '#') ? "" : hex ? "0x" : "0";
    size_t start = out->size;
    buffer_printf(out, hex ? "%s%" PRIx64 : "%s%" PRIo64, prefix, bits);
    if (has_flag(specifier, '0'))
        insert_run(out, start + strlen(prefix), '0',
                   specifier->width - (int64_t)(out->size - start));
}

/* Returns whether the conversion suits the value. */
static bool write_value(Buffer *out, const Specifier *specifier, const Column *column, size_t row) {
    const Type *type = column->type;
    char conversion = specifier->conversion;
    bool valid = column_is_valid(column, row), integer = type_is_integer(type);
    if (!conversion || !strchr("sbcdxoefg", conversion)) return false;
    if (strchr("cdxo", conversion) && specifier->precision >= 0) return false;
    if (conversion == 'b') {
        bool truth = valid && (type->kind != TYPE_BOOLEAN || COLUMN_VALUES(uint8_t, column)[row]);
        buffer_add_cstr(out, truth ? "true" : "false");
    } else if (conversion == 's' || !valid) {
        value_write(out, column, row);
    } else if (!type_is_number(type) || integer == (strchr("efg", conversion) != NULL)) {
        return false;
    } else if (conversion == 'c') {
        int128 code = exact_at(column, row).unscaled;
        if (code < 0 || code > 0x10ffff) return false;
        text_add_code_point(out, (uint32_t)code);
    } else if (conversion == 'x' || conversion == 'o') {
        write_bits(out, specifier, column, row);
    } else {
        write_signed(out, specifier, column, row);
    }
    return true;
}

/* Applies the precision of text, the case and the width to what was written from `start` on. */
static void finish_field(Buffer *out, const Specifier *specifier, size_t start) {
    Str field = str_from(buffer_view(out), start);
    if (field.size && specifier->precision >= 0 && strchr("sb", specifier->conversion))
        out->size = start + (field.size = text_offset(field, (size_t)specifier->precision));
    for (size_t i = start; specifier->upper && i < out->size; i++)
        if (out->data[i] >= 'a' && out->data[i] <= 'z') out->data[i] ^= 0x20;
    insert_run(out, has_flag(specifier, '-') ? out->size : start, ' ',
               specifier->width - (int64_t)text_length(field));
}

WRITING_KERNEL(format) {
    if (!column_is_valid(&call->args[0], row)) return false;
    size_t in_turn = 0, index = 0;
    for (Str rest = text_arg(call, 0, row); rest.size && out->size <= TEXT_MAX_BYTES;) {
        if (!cursor_take(&rest, '%')) {
            buffer_add_char(out, rest.data[0]);
            rest = str_from(rest, 1);
            continue;
        }
        Specifier specifier;
        size_t start = out->size;
        if (!take_specifier(&rest, &specifier)) return false;
        if (specifier.conversion == '%' || specifier.conversion == 'n') {
            buffer_add_char(out, specifier.conversion == 'n' ? '\n' : '%');
        } else {
            if (!has_flag(&specifier, '<'))
                index = specifier.index ? (size_t)specifier.index : ++in_turn;
            if (!index || index >= call->arg_count) return false;
            if (!write_value(out, &specifier, &call->args[index], row)) return false;
        }
        finish_field(out, &specifier, start);
    }
    return true;
}

const Function printf_functions[] = {
    {.name = "PRINTF",
     .signature = "(format: STRING, [any, ...]) -> STRING",
     .kernel = format,
     .flags = FN_SEES_NULLS | FN_NULLABLE,
     .doc = "Formats with Java's %s, %b, %c, %d, %x, %o, %f, %e and %g; NULL if one does not suit "
            "its argument.",
     .example = {"PRINTF('%s: %05.1f', 'a', 2.25e0)", "a: 002.3"}},
    {0},
};
