/* node.h: the schema as a reader sees it: a tree with a function per value, picked once. */
#pragma once

#include "base/minute_cache.h"
#include "format/field_text.h"
#include "format/json/reader.h"
#include "format/json/walk.h"

typedef struct JsonNode JsonNode;

/* A value that is not null. */
typedef struct {
    const JsonToken *token; /* The one before it. */
    const char *start;
} JsonValue;

/* Leaves the row NULL if the value is bad and such errors are ignored. */
typedef Status JsonRead(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                        size_t row);

/* The types whose usual spelling plain.h knows: X(name, type of the slot). */
// clang-format off
#define JSON_PLAIN_KINDS(X)                                                                        \
    X(string, Str) X(boolean, int8_t) X(tinyint, int8_t) X(smallint, int16_t) X(int, int32_t)      \
    X(bigint, int64_t) X(double, double) X(timestamp3, int64_t)
// clang-format on

#define JSON_NAME_PLAIN(name, T) JSON_PLAIN_##name,
typedef enum { JSON_NOT_PLAIN, JSON_PLAIN_KINDS(JSON_NAME_PLAIN) } JsonPlain;

struct JsonNode {
    JsonRead *read;
    JsonRead *read_other; /* The same, for a value that is known not to be plain. */
    JsonPlain plain;
    size_t field;       /* Its index among the fields of its parent's type. */
    JsonNode *children; /* Only those in demand. */
    size_t child_count;
    JsonKeys *keys;   /* Of a ROW: place i + 1 belongs to child i. */
    uint64_t objects; /* Of a ROW: how many were read. */
    uint64_t absences;
    const char *lookalike;  /* A key of no field that was seen where this one was absent. */
    const char *unused_key; /* Any key beside it that no column has. */
    bool has_warned;
    const Type *type;
    const char *path; /* For messages: "bid.price" */
    size_t column;    /* Of the table. */
    FieldReader text;
    MinuteCache minute;
};

struct JsonReader {
    JsonWalk walk;
    JsonIndexer *index_text;
    __typeof__(json_walk_baseline) *walk_object;
    JsonNode root;
    const JsonKeys *keys;                /* Those of the outermost object. */
    const JsonToken *object, *next_line; /* Opening braces; the second may be NULL. */
    /* Of the record that is being converted. With none, a value that would be reported or counted
     * only fails, and is read again later. */
    const Record *record;
    Arena *arena;
    Error *err;

    BadRecords *bad;
    bool fail_on_missing_field;
    Buffer scratch, compacted;
    Arena nodes;
};

static inline void json_reader_begin(JsonReader *reader, const Record *record, Arena *arena,
                                     Error *err) {
    reader->record = record;
    reader->arena = arena;
    reader->err = err;
}

/* Converts the value that follows `token`. */
static ALWAYS_INLINE Status json_read_after(JsonReader *reader, JsonNode *node,
                                            const JsonToken *token, Column *column, size_t row) {
    JsonValue value = {token, json_after(reader->walk.index.text, token)};
    return *value.start == 'n' ? OK : node->read(reader, node, value, column, row);
}

/* Whether `end`, the token after an object, is a newline. If so, the reader moves past it. */
static ALWAYS_INLINE bool json_end_line(JsonReader *reader, const JsonToken *end) {
    const char *text = reader->walk.index.text;
    if (UNLIKELY(text[*end] != '\n')) return false;
    reader->next_line = end[1] == *end + 1 && text[end[1]] == '{' ? end + 1 : NULL;
    return true;
}

static inline JsonLine json_line_between(const JsonToken *object, const JsonToken *newline) {
    return (JsonLine){newline[-1] + 1 - *object, *newline + 1 - *object};
}

/* reader.c */

/* Another node like the root, for a second row in the same record. */
JsonNode *json_row_node(JsonReader *reader, const Demand *demand);
/* A node for the table's column `column` that reads it as `type`. */
JsonNode *json_column_node(JsonReader *reader, size_t column, const Type *type);
/* Converts the object that `patch` was last walked over. What that lacks comes from the object of
 * `base`, a node like it, or is NULL if there is no base. */
MUST_USE Status json_read_patched(JsonReader *reader, JsonNode *patch, JsonNode *base,
                                  Column *column, size_t row);

/* scalar.c */
void json_pick_scalar_reader(JsonNode *node);
/* Hands the cause in reader->err to the policy on bad values. */
COLD Status json_reject(JsonReader *reader, const JsonNode *node);
/* For a value of the wrong kind altogether; `wanted` is "an array", say. */
COLD Status json_reject_kind(JsonReader *reader, const JsonNode *node, JsonValue value,
                             const char *wanted);

/* missing.c */

COLD Status json_fail_missing(JsonReader *reader, const JsonNode *node);
COLD void json_study_absence(JsonReader *reader, const JsonNode *parent, JsonNode *node,
                             const JsonToken *object);
void json_warn_of_absences(JsonReader *reader, JsonNode *parent);

/* `object` is one of `count` more that lack the node's key. The parent has counted them all. */
static ALWAYS_INLINE void json_count_absences(JsonReader *reader, const JsonNode *parent,
                                              JsonNode *node, const JsonToken *object,
                                              size_t count) {
    /* Studied at each power of two, and only while it has never been there. */
    uint64_t before = node->absences;
    node->absences += count;
    if (UNLIKELY((before ^ node->absences) > before) && node->absences == parent->objects)
        json_study_absence(reader, parent, node, object);
}

static inline Status json_accept(Column *column, size_t row) {
    bitmap_set(column->validity, row);
    return OK;
}
