/* decoding.h: drives a format's decoder as the connectors do, and tells what it gave as text. */
#pragma once

#include "format/format.h"
#include "fuzz.h"

Properties properties_of(Arena *arena, const char *lines); /* Each is key=value. */
/* `options` are such lines, with the format among them. The caller has set the row of
 * `spec`, and whether it is for files or a sink. False if the format refuses. */
bool configure(Arena *arena, const char *options, FormatSpec *spec);

typedef struct {
    FormatSpec spec;
    const Demand *demand;
    /* Or NULL: is shown each batch, and what its positions count from. */
    void (*inspect)(void *context, const Decoded *rows, int64_t first_position);
    void *context;
} Decoding;

typedef struct {
    Str rows, rejections, error; /* With their positions. */
} Outcome;

/* How a file reaches its decoder. */
typedef struct {
    size_t step_bytes, max_rows;
    bool resumes; /* After each call a new decoder takes over from what the last one saved. */
} Pace;

#define ALL_AT_ONCE ((Pace){SIZE_MAX, BATCH_DEFAULT_ROWS, false})

Pace take_pace(Str *input);
Outcome decode_file(Arena *arena, const Decoding *decoding, Str bytes, Pace pace);
/* Gives one decoder the messages, so many at a time. Their offsets start at 1. */
Outcome decode_messages(Arena *arena, const Decoding *decoding, Inputs messages, size_t per_call);
/* Views into the bytes. A lone ~ stands for a null message. */
Inputs split_messages(Arena *arena, Str bytes, Str separator);
void expect_same_outcome(const char *what, Outcome got, Outcome expected);

#define AVRO_MARKER STR("sixteen__letters")

/* A file of the rows, or their messages, each followed by the separator. */
Str encode(Arena *arena, const FormatSpec *sink, const Batch *rows, Str separator);
