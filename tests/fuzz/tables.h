/* tables.h: the schemas that the targets read into, with some rows of each. */
#pragma once

#include "format/format.h"
#include "fuzz.h"

typedef struct {
    const char *type; /* In SQL. */
    const char *rows; /* As lines of JSON, for with_double_quotes. */
} SampleTable;

/* The first FLAT_TABLES fit in CSV. */
enum { FLAT_TABLES = 6, SAMPLE_TABLES = 9 };
extern const SampleTable sample_tables[SAMPLE_TABLES];

const ValueRules *sample_rules(void); /* In a zone with summer time. */
const Type *sample_type(size_t table);
Batch sample_batch(Arena *arena, size_t table);

/* Leaves out the fields, nested ones too, that the bits of `unwanted` name in turn. */
const Demand *demand_without(Arena *arena, const Type *row, uint8_t unwanted);
/* Appends a row, which reads every value that is there. */
void batch_row_write(Buffer *out, const Batch *batch, size_t row);
