/* charset.h: a stream of text in some other encoding, turned into UTF-8 as it comes. */
#pragma once

#include "base/buffer.h"

#include <iconv.h>

typedef struct {
    iconv_t converter;
    size_t unit_size; /* Of a newline: how far to skip over what is no character. */
    Buffer pending;   /* The caller appends what it reads. */
} Recoder;

bool charset_exists(const char *name);
Recoder recoder_open(const char *charset); /* Which must exist. */
void recoder_close(Recoder *recoder);

/* Moves the pending text to `out`, but for an unfinished character when more may come. What is no
 * character becomes the byte 0xFF, which is no UTF-8 either, so that just its record is bad. */
void recoder_drain(Recoder *recoder, bool at_end, Buffer *out);
