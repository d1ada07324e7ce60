#include "connector/filesystem/charset.h"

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
    Recoder recoder = {iconv_open("UTF-8", charset), .unit_size = newline_size(charset)};
    if (!is_open(recoder.converter)) abort(); /* It opened at plan time, so memory is out. */
    return recoder;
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
