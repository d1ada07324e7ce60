/* node.h: the schema as a reader sees it: a tree with a function per value, picked once. */
#pragma once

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

struct JsonNode {
    JsonRead *read;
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
};

struct JsonReader {
    JsonWalk walk;
    JsonIndexer *index_text;
    __typeof__(json_walk_baseline) *walk_object;
    JsonNode root;
    const JsonKeys *keys;                /* Those of the outermost object. */
    const JsonToken *object, *next_line; /* Opening braces; the second may be NULL. */
    /* Of the record that is being converted. */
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
JsonRead *json_scalar_reader(const Type *type);
/* For a fraction whose strings have a decimal comma. Bare numbers have a point all the same. */
JsonRead json_read_with_commas;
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

static inline Status json_accept(Column *column, size_t row) {
    bitmap_set(column->validity, row);
    return OK;
}
