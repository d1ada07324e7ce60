/* format.h: bytes to batches and back.
 *
 * A format is one Format row. Its options are checked at plan time, into a configuration that never
 * changes; decoders and encoders are opened from that at run time, each for one thread.
 */
#pragma once

#include "base/option.h"
#include "base/report.h"
#include "column/batch.h"
#include "column/original.h"
#include "column/value_rules.h"
#include "format/metadata.h"

/* A file's line or a message may be this long. */
enum { FORMAT_MAX_RECORD_BYTES = 256 << 20 };

typedef struct Format Format;

/* A format, configured for the columns of one table. */
typedef struct FormatSpec {
    const Format *format;
    const void *config;
    const Type *row;
    /* The last fields of the row may be metadata: for each, its index in Format.metadata. */
    LIST(size_t) metadata;
    bool is_sink;
    struct Uncounted *uncounted; /* Or NULL. See bad_records.h. */
    bool diverts; /* The table has an errors table, which takes the records that cannot be read. */
    bool for_files;    /* Otherwise for messages. */
    const char *topic; /* Of a table that has exactly one; else NULL. */
    const ValueRules *rules;
    const char *table;  /* For messages. */
    const char *prefix; /* How this table spells the format's options: "json.", "value.json." */
} FormatSpec;

/* What is left of a file's read buffer. READ_PADDING bytes past the end are readable. */
typedef struct {
    const Origin *origin;
    Str bytes;    /* The decoder moves this past what it has used. */
    int64_t line; /* Of the first byte, from 1; likewise moved on. */
    bool at_end;  /* Nothing follows these bytes. */
} FileInput;

/* Whole messages. Each is followed by READ_PADDING readable bytes; NULL data is a null message. */
typedef struct {
    const Origin *origin;
    const Str *messages;
    const int64_t *positions;
    size_t count;
} MessageInput;

typedef struct {
    size_t rows;
    Column *columns;    /* One per field of the row; absent unless in demand. */
    uint8_t *changes;   /* As in Batch. */
    int64_t *positions; /* From a file: each row's line. From messages: its message's index. */
    /* Only where FormatSpec.diverts: */
    const Original *const *originals; /* From a file: each row's record. May be NULL. */
    Rejections rejected;              /* In the order of the input. */
} Decoded;

/* Strings in the result are views into the input or live in `arena`, as does all the rest. When a
 * record is bad, the error names its place and *out still holds the rows before it. */
typedef struct Decoder Decoder;
struct Decoder {
    /* Starts a file: at its top if `saved` is empty, or where save_file wrote it. May be NULL. */
    void (*begin_file)(Decoder *decoder, Str saved);
    /* Appends what it has learnt of this file's layout. May be NULL. */
    void (*save_file)(const Decoder *decoder, Buffer *out);
    /* Decodes whole records until it has `max_rows` or they run out; the last record gives all its
     * rows, even past that. Using no bytes asks for more; with at_end it always makes progress. */
    Status (*read_file)(Decoder *decoder, FileInput *in, size_t max_rows, Arena *arena,
                        Decoded *out, Error *err);
    Status (*read_messages)(Decoder *decoder, const MessageInput *in, Arena *arena, Decoded *out,
                            Error *err);
    /* Reports the totals of skipped records and nulled values, and frees the decoder. */
    void (*close)(Decoder *decoder);
    /* For a decoder that waits for a server. Its connector sets it; it may stay NULL. */
    const _Atomic bool *stopping;
};

typedef struct {
    Buffer *bytes; /* Appended to. */
    /* NULL for a file, where each row ends with a newline. For messages: room for one entry per
     * row, which receives the buffer's size after that row, or ENCODED_NULL for a null message. */
    size_t *ends;
} Encoded;

#define ENCODED_NULL SIZE_MAX

typedef struct Encoder Encoder;
struct Encoder {
    /* Appends what a file starts with. May be NULL. */
    void (*begin_file)(Encoder *encoder, Buffer *out);
    /* For an encoder that waits for a server. Its connector sets them; either may stay NULL. */
    const Reporter *reporter;
    const _Atomic bool *stopping;
    /* The batch starts with one column per field of the row. A failure names its row. */
    Status (*write)(Encoder *encoder, const Batch *in, Encoded out, Error *err);
    void (*close)(Encoder *encoder);
};

struct Format {
    const char *name;
    const char *doc;
    const Option *options;
    const Metadata *metadata; /* Ends in {0}; may be NULL. */
    bool holds_changes;       /* It reads and writes all four kinds of change. */
    /* What a position in its files counts, if they are binary and have no lines; else NULL. */
    const char *record_unit;
    bool waits_for_server; /* Its decoders may, so they run on the job's own thread alone. */
    size_t config_size;
    /* Checks the parsed options against each other and the row, and may complete `config`. */
    Status (*check)(Arena *arena, const FormatSpec *spec, void *config, const Properties *options,
                    Error *err);
    /* `demand` is that of the row, and outlives the decoder. */
    Decoder *(*open_decoder)(const FormatSpec *spec, const Demand *demand,
                             const Reporter *reporter);
    Encoder *(*open_encoder)(const FormatSpec *spec);
    Status (*probe)(const FormatSpec *spec, Error *err); /* Tries its server, once. May be NULL. */
};

extern const Format *const formats[]; /* NULL-terminated. */

MUST_USE Status format_find(const Property *name, const Format **out, Error *err);
/* Configures the format that the option `key` names ("format", "value.format", "key.format"), from
 * the options that go with that spelling. The caller has set all of `spec` but format, config and
 * prefix. */
MUST_USE Status format_configure(Arena *arena, Properties *options, const char *key,
                                 FormatSpec *spec, Error *err);
