/* charset.h: text in some other encoding, to and from UTF-8. */
#pragma once

#include "format/format.h"

#include <iconv.h>

bool charset_exists(const char *name);

/* Appends one whole text, converted. False at a character that either side lacks. */
bool charset_convert(iconv_t converter, Str text, Buffer *out);

/* Writes the files of a text format in a charset, which must exist. It owns `plain`. */
Encoder *charset_encoder_open(Encoder *plain, const char *charset);

/* A stream that is turned into UTF-8 as it comes. */
typedef struct {
    iconv_t converter;
    size_t unit_size; /* Of a newline: how far to skip over what is no character. */
    Buffer pending;   /* The caller appends what it reads. */
} Recoder;

Recoder recoder_open(const char *charset); /* Which must exist. */
void recoder_close(Recoder *recoder);

/* Moves the pending text to `out`, but for an unfinished character when more may come. What is no
 * character becomes the byte 0xFF, which is no UTF-8 either, so that just its record is bad. */
void recoder_drain(Recoder *recoder, bool at_end, Buffer *out);
