/* inference.h: what the steps of an inference share.
 *
 *   sample            takes bytes through the table's own connector
 *   json, csv, avro   suggest columns and options for them
 *   trial             reads the sample with the format's own decoder, as the table will
 *   event_time        watches those rows for a column that can carry a watermark
 *   definition        writes the statement
 */
#pragma once

#include "format/format.h"
#include "plan/infer/infer.h"

/* Deeper than this, a value is read as text. */
enum { INFER_MAX_DEPTH = 32 };
enum { INFER_MAX_COLUMNS = 2000 };

/* The start of a file, as one piece, or of a partition, as a piece per message. */
typedef struct {
    Origin origin;
    LIST(Str) pieces;
    LIST(int64_t) offsets, timestamps; /* Of the messages. */
    bool is_cut;                       /* The piece may end in the middle of a record. */
} SamplePart;

typedef struct {
    const char *name;
    const char *definition; /* What follows the name of a column that is added for it; or NULL. */
    int64_t disorder_ms;
} EventTime;

typedef struct {
    Arena *arena;
    const InferRequest *request;
    Error *err;
    bool is_topic;
    Properties options;
    LIST(SamplePart) parts;

    const char *format;
    LIST(Field) columns;
    StringList partition_keys;
    StringList comments;
    size_t rows;          /* That the sample gave. */
    EventTime event_time; /* Its name is NULL if there is none. */
} Inference;

/* infer.c */
const char *format_option(const Inference *inference, const char *key); /* Its value, or NULL. */
/* Sets an option of the format, unless the user has. */
void suggest_option(Inference *inference, const char *key, const char *value);
/* Whether it can be printed in backticks, and is the same when it is read back. */
bool is_usable_name(Str name);
/* The name, or a variant that no column has yet. */
const char *unused_name(const Inference *inference, const char *name);
/* Completes `spec`, which needs its row and options. */
MUST_USE Status configure_as_source(const Inference *inference, TableSpec *spec,
                                    const Connector **connector, const void **config);
/* Of a table with this row and these options. */
MUST_USE Status configure_format(const Inference *inference, const Type *row, Properties *options,
                                 const FormatSpec **out);

MUST_USE Status sample_files(Inference *inference);
MUST_USE Status sample_topic(Inference *inference);

/* Each may change `format` to a relative of its own. */
MUST_USE Status infer_json(Inference *inference);
MUST_USE Status infer_csv(Inference *inference);
MUST_USE Status infer_avro_file(Inference *inference);
MUST_USE Status infer_avro_messages(Inference *inference);

MUST_USE Status try_sample(Inference *inference);
void write_definition(const Inference *inference, Buffer *out);
