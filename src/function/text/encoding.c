/* encoding.c: character codes, hexadecimal, Base64 and character sets. */
#include "base/base64.h"
#include "base/utf8.h"
#include "function/families.h"
#include "function/text/text.h"

#include <errno.h>
#include <iconv.h>

KERNEL(first_code_point) {
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 0, i);
        COLUMN_VALUES(uint32_t, out)[i] = text.size ? text_take_code_point(&text) : 0;
    }
    return OK;
}

WRITING_KERNEL(character) {
    int64_t code = CALL_ARG(int64_t, call, 0)[row];
    if (code >= 0) text_add_code_point(out, code % 256);
    return true;
}

/* Of the two's complement, with no zeros in front. */
static ALWAYS_INLINE Str integer_digits(const Call *call, size_t row, unsigned bits_per_digit) {
    uint64_t value = CALL_ARG(uint64_t, call, 0)[row];
    size_t count = (63 - (size_t)__builtin_clzll(value | 1)) / bits_per_digit + 1;
    char *digits = arena_alloc(call->scratch, count);
    for (size_t i = count; i--; value >>= bits_per_digit)
        digits[i] = HEX_UPPER[value % (1U << bits_per_digit)];
    return (Str){digits, count};
}

TEXT_KERNEL(binary_digits) {
    return integer_digits(call, row, 1);
}

TEXT_KERNEL(hex_digits) {
    return integer_digits(call, row, 4);
}

TEXT_KERNEL(hex) {
    Str bytes = text_arg(call, 0, row);
    return bytes.size * 2 > TEXT_MAX_BYTES ? TEXT_TOO_LONG
                                           : text_hex(call->scratch, bytes, HEX_UPPER);
}

WRITING_KERNEL(unhex) {
    Str text = text_arg(call, 0, row);
    if (text.size % 2) {
        if (hex_digit_value(text.data[0]) < 0) return false;
        buffer_add_char(out, 0);
    }
    for (size_t i = text.size % 2; i < text.size; i += 2) {
        int high = hex_digit_value(text.data[i]), low = hex_digit_value(text.data[i + 1]);
        if (high < 0 || low < 0) return false;
        buffer_add_char(out, (char)(high << 4 | low));
    }
    return true;
}

TEXT_KERNEL(to_base64) {
    Str bytes = text_arg(call, 0, row);
    size_t size = base64_size(bytes.size);
    if (size > TEXT_MAX_BYTES) return TEXT_TOO_LONG;
    char *text = arena_alloc(call->scratch, size);
    base64_write(text, bytes);
    return (Str){text, size};
}

KERNEL(from_base64) {
    FOR_EACH_ACTIVE (i, call)
        if (!base64_parse(call->scratch, text_arg(call, 0, i), &COLUMN_VALUES(Str, out)[i]))
            return call_fail(err, i, "\"%s\" is not Base64",
                             str_excerpt(text_arg(call, 0, i)).text);
    return OK;
}

/* A conversion between UTF-8 and the character set that was last asked for. */
typedef struct {
    bool encoding;
    iconv_t handle; /* NULL while none is open. */
    Str name;
    bool is_utf8;
    bool marks_order; /* It is UTF-16, which Java takes as big-endian after a byte order mark. */
} Converter;

static void close_converter(void *resource) {
    Converter *converter = resource;
    if (converter->handle) iconv_close(converter->handle);
    converter->handle = NULL;
}

static bool open_converter(Converter *converter, Str name) {
    if (converter->handle && str_equal(name, converter->name)) return true;
    close_converter(converter);
    char text[32] = {0};
    if (!name.size || name.size >= sizeof text || memchr(name.data, '/', name.size)) return false;
    memcpy(text, name.data, name.size);
    converter->name = name;
    converter->is_utf8 = str_equal_nocase(name, STR("UTF-8"));
    converter->marks_order = str_equal_nocase(name, STR("UTF-16"));
    const char *other = converter->marks_order ? "UTF-16BE" : text;
    iconv_t handle = converter->encoding ? iconv_open(other, "UTF-8") : iconv_open("UTF-8", other);
    if ((intptr_t)handle != -1) converter->handle = handle;
    return converter->handle;
}

/* Converts as much as it can, and returns what is left from the first unit that it cannot. */
static Str convert_some(iconv_t handle, Str from, Buffer *out) {
    /* iconv works through all that it is given before it reports the first failure. */
    enum { SLICE_BYTES = 128 };
    for (;;) {
        size_t given = MIN(from.size, SLICE_BYTES), left = given, room = given * 2 + 16;
        bool is_last = given == from.size;
        char *at = buffer_reserve(out, room);
        int problem = iconv(handle, (char **)&from.data, &left, &at, &room) == SIZE_MAX ? errno : 0;
        buffer_commit(out, at);
        from.size -= given - left;
        if (problem == EILSEQ || (problem != E2BIG && (is_last || left == given))) return from;
    }
}

static void encode(const Converter *converter, Str text, Buffer *out) {
    if (converter->marks_order && text.size) buffer_add(out, STR("\xfe\xff"));
    while ((text = convert_some(converter->handle, text, out)).size) {
        convert_some(converter->handle, STR("?"), out);
        text = str_from(text, char_size(text));
    }
    convert_some(converter->handle, TEXT_NULL, out); /* Back to the initial shift state. */
}

static void decode(const Converter *converter, Str bytes, Arena *arena, Buffer *out) {
    if (converter->marks_order && str_starts_with(bytes, STR("\xff\xfe"))) {
        char *swapped = arena_copy(arena, bytes.data, bytes.size);
        for (size_t i = 0; i < (bytes.size & ~(size_t)1); i++) swapped[i] = bytes.data[i ^ 1];
        bytes.data = swapped;
    }
    if (converter->marks_order && str_starts_with(bytes, STR("\xfe\xff")))
        bytes = str_from(bytes, 2);
    bool wide = converter->name.size >= 6 &&
                str_equal_nocase(text_until(converter->name, 6), STR("UTF-16"));
    while ((bytes = convert_some(converter->handle, bytes, out)).size) {
        text_add_code_point(out, 0xfffd);
        bytes = str_from(bytes, wide && bytes.size > 1 ? 2 : 1);
    }
    convert_some(converter->handle, TEXT_NULL, out);
}

static Status refuse_charset(Status status, Span span, Str name, Error *err) {
    error_describe(err, status, span, "\"%s\" is not a known character set",
                   str_excerpt(name).text);
    error_hint(err, "common ones are 'UTF-8', 'UTF-16', 'ISO-8859-1', 'US-ASCII' and 'GBK'");
    return status;
}

KERNEL(convert) {
    Converter *converter = ARENA_NEW(call->scratch, Converter);
    converter->encoding = type_is_binary(out->type);
    arena_defer(call->scratch, close_converter, converter);
    Buffer *text = text_buffer(call);
    FOR_EACH_ACTIVE (i, call) {
        if (!open_converter(converter, text_arg(call, 1, i))) {
            Status status = refuse_charset(ERR_DATA, NO_SPAN, text_arg(call, 1, i), err);
            error_at_row(err, i);
            return status;
        }
        if (converter->encoding && !(converter->is_utf8 && text_is_utf8(text_arg(call, 0, i)))) {
            encode(converter, text_arg(call, 0, i), text);
        } else if (converter->is_utf8) {
            text_add_repaired(text, text_arg(call, 0, i));
        } else {
            decode(converter, text_arg(call, 0, i), call->scratch, text);
        }
        TRY(text_commit(call, text, out, i, err));
    }
    return OK;
}

static Status bind_convert(Binding *binding, Error *err) {
    const Column *name = binding_constant(binding, 1);
    Converter trial = {0};
    bool known = !name || open_converter(&trial, *COLUMN_VALUES(Str, name));
    close_converter(&trial);
    return known ? OK
                 : refuse_charset(ERR_SQL, binding->args[1].span, *COLUMN_VALUES(Str, name), err);
}

const Function encoding_functions[] = {
    {.name = "ASCII",
     .signature = "(STRING) -> INT",
     .kernel = first_code_point,
     .doc = "The first code point; 0 for an empty string.",
     .example = {"ASCII('abc')", "97"}},
    {.name = "CHR",
     .signature = "(BIGINT) -> STRING",
     .kernel = character,
     .flags = FN_NULLABLE,
     .doc = "The character with that code, modulo 256; empty for a negative one.",
     .example = {"CHR(97)", "a"}},
    {.name = "BIN",
     .signature = "(BIGINT) -> STRING",
     .kernel = binary_digits,
     .doc = "An integer in binary.",
     .example = {"BIN(12)", "1100"}},
    {.name = "HEX",
     .signature = "(BIGINT) -> STRING",
     .kernel = hex_digits,
     .doc = "An integer in hexadecimal.",
     .example = {"HEX(255)", "FF"}},
    {.name = "HEX",
     .signature = "(STRING|BYTES) -> STRING",
     .kernel = hex,
     .doc = "The bytes in hexadecimal.",
     .example = {"HEX('az')", "617A"}},
    {.name = "UNHEX",
     .signature = "(STRING) -> BYTES",
     .kernel = unhex,
     .flags = FN_NULLABLE,
     .doc =
         "The bytes that hexadecimal text spells, or NULL. An odd first digit gives a zero byte.",
     .example = {"DECODE(UNHEX('617A'), 'UTF-8')", "az"}},
    {.name = "TO_BASE64",
     .signature = "(STRING|BYTES) -> STRING",
     .kernel = to_base64,
     .doc = "The bytes in Base64.",
     .example = {"TO_BASE64('weir')", "d2Vpcg=="}},
    {.name = "FROM_BASE64",
     .signature = "(STRING|BYTES) -> STRING",
     .kernel = from_base64,
     .doc = "The text that Base64 spells. Anything else stops the job.",
     .example = {"FROM_BASE64('d2Vpcg==')", "weir"}},
    {.name = "ENCODE",
     .signature = "(STRING, charset: STRING) -> BYTES",
     .bind = bind_convert,
     .kernel = convert,
     .doc = "The text in a character set, with '?' for what that lacks.",
     .example = {"HEX(ENCODE('é', 'ISO-8859-1'))", "E9"}},
    {.name = "DECODE",
     .signature = "(BYTES, charset: STRING) -> STRING",
     .bind = bind_convert,
     .kernel = convert,
     .doc = "The text that bytes spell in a character set.",
     .example = {"DECODE(x'D6D0', 'GBK')", "中"}},
    {0},
};
