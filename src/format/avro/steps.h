/* steps.h: how to read what one schema wrote into the columns of one table.
 *
 * Names, promotions, defaults and demand are settled here, once, so that reading a record only
 * follows the steps. As in Avro, a type that does not fit is an error only when a value has it.
 */
#pragma once

#include "base/report.h"
#include "column/column.h"
#include "format/avro/schema.h"

typedef enum {
    STEP_SKIP,
    STEP_SKIP_NUMBER,
    STEP_SKIP_BYTES,
    STEP_BOOLEAN,
    STEP_INT32,
    STEP_INT64,
    STEP_NUMBER, /* An int or a long that takes more than storing. */
    STEP_FLOAT,
    STEP_DOUBLE,
    STEP_FLOAT_AS_DOUBLE,
    STEP_TEXT,
    STEP_BYTES,
    STEP_DECIMAL,
    STEP_ENUM,
    STEP_RECORD,     /* A step per field written, then one per column that has no field. */
    STEP_COLLECTION, /* A step for the item; before it, in a map, one for the key. */
    STEP_UNION,      /* A step per branch. */
    STEP_DEFAULT,    /* One step, which reads `fallback` in place of the input. */
    STEP_MISFIT,     /* Skips the value, and reports `problem`. */
} StepKind;

#define NO_COLUMN SIZE_MAX

typedef struct AvroStep AvroStep;
struct AvroStep {
    StepKind kind;
    /* A union of null and one type needs no step of its own: this one takes its byte first. */
    bool is_optional;
    uint8_t null_byte;
    uint32_t field; /* Within a record: which child of the ROW it fills, if it fills one. */
    size_t count;
    const AvroStep *steps;
    const AvroSchema *schema;
    const Str *symbols;
    Str fallback;
    /* For messages: */
    size_t column; /* Of the table; NO_COLUMN above those. */
    const char *name, *problem;
};

typedef struct {
    const Type *row;
    const Demand *demand;
    const AvroSchema *declared; /* Gives aliases and defaults. May be NULL. */
    int column_depth;           /* 1 if the fields of `row` are the table's columns; 2 if theirs. */
    const char *table;
    const Reporter *reporter; /* Is told of columns that have no field. */
} AvroTarget;

/* Fails with ERR_DATA and the cause alone. */
MUST_USE Status avro_plan_steps(Arena *arena, const AvroSchema *written, const AvroTarget *target,
                                const AvroStep **out, Error *err);
