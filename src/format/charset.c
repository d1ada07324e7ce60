#include "format/charset.h"

#include <errno.h>

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

bool charset_exists(const char *name) {
    /* To iconv, no name means the locale's, and a slash starts instructions to drop characters. */
    if (!*name || strchr(name, '/')) return false;
    iconv_t converter = iconv_open("UTF-8", name);
    return is_open(converter) && iconv_close(converter) == 0;
}

bool charset_convert(iconv_t converter, Str text, Buffer *out) {
    enum { GREATEST_GROWTH = 12, ROOM_FOR_SHIFTS = 16 };
    size_t room = text.size * GREATEST_GROWTH + ROOM_FOR_SHIFTS;
    char *at = buffer_reserve(out, room);
    char *from = (char *)text.data;
    size_t inexact = iconv(converter, &from, &text.size, &at, &room);
    iconv(converter, NULL, NULL, &at, &room); /* Back to the initial state, for the next value. */
    buffer_commit(out, at);
    return inexact != (size_t)-1;
}

static iconv_t open_known(const char *to, const char *from) {
    iconv_t converter = iconv_open(to, from);
    if (!is_open(converter)) memory_exhausted("a converter of text"); /* It opened at plan time. */
    return converter;
}

/* The second of two newlines, since the first may come with a byte order mark. */
static size_t newline_size(const char *charset) {
    iconv_t converter = iconv_open(charset, "UTF-8");
    if (!is_open(converter)) return 1;
    char bytes[32], *end = bytes;
    for (int i = 0; i < 2; i++) {
        char *newline = "\n";
        end = bytes;
        iconv(converter, &newline, &(size_t){1}, &end, &(size_t){sizeof bytes});
    }
    iconv_close(converter);
    return MAX((size_t)(end - bytes), 1);
}

Recoder recoder_open(const char *charset) {
    return (Recoder){open_known("UTF-8", charset), .unit_size = newline_size(charset)};
}

void recoder_close(Recoder *recoder) {
    iconv_close(recoder->converter);
    buffer_free(&recoder->pending);
}

/* NULL `from` brings out a last character that was waiting for an accent. */
static int convert(Recoder *recoder, char **from, size_t *left, Buffer *out) {
    enum { SPARE_BYTES = 64 };
    size_t room = 2 * *left + SPARE_BYTES;
    char *end = buffer_reserve(out, room);
    int cause = iconv(recoder->converter, from, left, &end, &room) == (size_t)-1 ? errno : 0;
    buffer_commit(out, end);
    return cause;
}

void recoder_drain(Recoder *recoder, bool at_end, Buffer *out) {
    char *from = recoder->pending.data;
    size_t left = recoder->pending.size;
    while (left) {
        int cause = convert(recoder, &from, &left, out);
        if (cause == EINVAL && !at_end) break;
        if (cause != EILSEQ && cause != EINVAL) continue;
        buffer_add_char(out, '\xff');
        size_t skipped = MIN(left, recoder->unit_size);
        from += skipped;
        left -= skipped;
    }
    if (at_end) convert(recoder, NULL, &left, out);
    if (left) memmove(recoder->pending.data, from, left);
    recoder->pending.size = left;
}

typedef struct {
    Encoder base;
    Encoder *plain;
    const char *charset;
    iconv_t converter;
    Buffer mark; /* The byte order mark that iconv starts each text with, if any. */
    Buffer text, converted;
} CharsetEncoder;

static void begin_file(Encoder *base, Buffer *out) {
    buffer_add(out, buffer_view(&((CharsetEncoder *)base)->mark));
}

static Status encode_and_convert(CharsetEncoder *self, const Batch *in, bool *fits, Error *err) {
    self->text.size = self->converted.size = 0;
    TRY(self->plain->write(self->plain, in, (Encoded){.bytes = &self->text}, err));
    *fits = charset_convert(self->converter, buffer_view(&self->text), &self->converted);
    return OK;
}

static COLD Status blame_row(CharsetEncoder *self, const Batch *in, Error *err) {
    Arena arena = {0};
    size_t row = 0;
    for (bool fits = true; row < in->rows; row++) {
        arena_reset(&arena);
        Batch one = batch_take(&arena, in, NULL, selection_of_range(&arena, row, 1));
        if (encode_and_convert(self, &one, &fits, err) != OK || !fits) break;
    }
    arena_free(&arena);
    error_describe(err, ERR_DATA, NO_SPAN, "the row has a character that %s lacks: %s",
                   self->charset, str_excerpt(str_trim(buffer_view(&self->text))).text);
    error_hint(err, "remove 'charset' to write UTF-8, or replace the character in the query");
    error_at_row(err, row);
    return ERR_DATA;
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    CharsetEncoder *self = (CharsetEncoder *)base;
    bool fits = false;
    TRY(encode_and_convert(self, in, &fits, err));
    if (!fits) return blame_row(self, in, err);
    Str bytes = buffer_view(&self->converted);
    bool is_marked = str_starts_with(bytes, buffer_view(&self->mark));
    buffer_add(out.bytes, str_from(bytes, is_marked ? self->mark.size : 0));
    return OK;
}

static void close_encoder(Encoder *base) {
    CharsetEncoder *self = (CharsetEncoder *)base;
    self->plain->close(self->plain);
    iconv_close(self->converter);
    buffer_free(&self->mark);
    buffer_free(&self->text);
    buffer_free(&self->converted);
    free(self);
}

Encoder *charset_encoder_open(Encoder *plain, const char *charset) {
    CharsetEncoder *self = NEW(CharsetEncoder);
    *self = (CharsetEncoder){
        .base = {.begin_file = begin_file, .write = write_batch, .close = close_encoder},
        .plain = plain,
        .charset = charset,
        .converter = open_known(charset, "UTF-8"),
    };
    if (charset_convert(self->converter, STR("\n"), &self->mark))
        self->mark.size -= newline_size(charset);
    return &self->base;
}
