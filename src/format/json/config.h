/* config.h: the options of the json format, and the codecs that are opened from them. */
#pragma once

#include "base/simd.h"
#include "format/format.h"
#include "format/spelling.h"

typedef enum { TIMESTAMPS_SQL, TIMESTAMPS_ISO_8601 } TimestampStandard;
typedef enum { NULL_KEY_FAIL, NULL_KEY_DROP, NULL_KEY_LITERAL } NullKeyMode;

/* What is written before and after a row's object. */
typedef struct {
    Str opening, closing;
} JsonWrapper;

typedef struct {
    bool fail_on_missing_field;
    bool ignore_parse_errors;
    SpellingOptions spelling;
    TimestampStandard timestamp_standard;
    NullKeyMode null_key_mode;
    const char *null_key_literal;
    bool plain_decimals;
    bool ignore_null_fields;
    const JsonWrapper *wrappers; /* NULL, or two: for rows that come, and rows that go. */
} JsonConfig;

/* The rows of an option table for any configuration that starts with a JsonConfig. */
/* clang-format off */
#define JSON_COMMON_OPTIONS                                                                        \
    {.key = "ignore-parse-errors",                                                                 \
     OPT_BOOL(JsonConfig, ignore_parse_errors),                                                    \
     .fallback = "false",                                                                          \
     .doc = "Skip broken records and read bad values as NULL; both are counted and reported."},    \
    SPELLING_OPTIONS(JsonConfig),                                                                  \
    {.key = "timestamp-format.standard",                                                           \
     OPT_CHOICE(JsonConfig, timestamp_standard, "SQL", "ISO-8601"),                                \
     .fallback = "SQL",                                                                            \
     .doc = "Write a space (SQL) or a T (ISO-8601) between date and time. Both are always read."}, \
    {.key = "map-null-key.mode",                                                                   \
     OPT_CHOICE(JsonConfig, null_key_mode, "FAIL", "DROP", "LITERAL"),                             \
     .fallback = "FAIL",                                                                           \
     .doc = "What to do on writing a map entry whose key is NULL."},                               \
    {.key = "map-null-key.literal",                                                                \
     OPT_STRING(JsonConfig, null_key_literal),                                                     \
     .fallback = "null",                                                                           \
     .doc = "The key that is written for NULL in LITERAL mode."},                                  \
    {.key = "encode.decimal-as-plain-number",                                                      \
     OPT_BOOL(JsonConfig, plain_decimals),                                                         \
     .fallback = "false",                                                                          \
     .doc = "Write a DECIMAL with its full scale and no exponent: 100.00 instead of 1E+2."},       \
    {.key = "encode.ignore-null-fields",                                                           \
     OPT_BOOL(JsonConfig, ignore_null_fields),                                                     \
     .fallback = "false",                                                                          \
     .doc = "Leave out the fields of a row that are NULL."}
/* clang-format on */

MUST_USE Status json_check(Arena *arena, const FormatSpec *spec, void *config,
                           const Properties *options, Error *err);
Decoder *json_open_decoder(const FormatSpec *spec, const Demand *demand, const Reporter *reporter);
Encoder *json_open_encoder(const FormatSpec *spec);
SIMD_DECLARE(Encoder *, json_build_encoder, (const FormatSpec *spec));
