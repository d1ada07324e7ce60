/* import.h: reads Arrow arrays as columns. */
#pragma once

#include "base/error.h"
#include "column/column.h"
#include "weir/arrow.h"

typedef enum {
    LAYOUT_NULL,
    LAYOUT_BITS,
    LAYOUT_PLAIN,    /* As the column stores it. */
    LAYOUT_INTEGERS, /* Of another width, sign or unit, or of a range that must be checked. */
    LAYOUT_HALVES,
    LAYOUT_DAY_TIMES,
    LAYOUT_MONTH_DAY_NANOS,
    LAYOUT_FIXED_BYTES,
    LAYOUT_BYTES,
    LAYOUT_BYTE_VIEWS,
    LAYOUT_FIXED_LISTS,
    LAYOUT_LISTS, /* A map is a list of structs. */
    LAYOUT_LIST_VIEWS,
    LAYOUT_STRUCTS,
    LAYOUT_DICTIONARY, /* Its child is the dictionary. */
    LAYOUT_RUNS,       /* Its children are the runs' ends, and their values. */
} ArrowLayout;

/* How one array is read. */
typedef struct ArrowReader ArrowReader;
struct ArrowReader {
    ArrowLayout layout;
    const Type *type; /* That of a timestamp may be changed to any other timestamp. */
    size_t width;     /* Bytes of a value, an offset or an index; items of a fixed list. */
    bool is_unsigned;
    int64_t per_second; /* The unit of a time, or zero. */
    size_t child_count;
    ArrowReader *children;
};

/* Refuses a type that SQL lacks. */
MUST_USE Status arrow_reader_make(Arena *arena, const struct ArrowSchema *schema, ArrowReader *out,
                                  Error *err);
/* Refuses an array that lacks buffers or children that its type must have. */
MUST_USE Status arrow_check(const ArrowReader *reader, const struct ArrowArray *array, Error *err);
/* Rows of a checked array. The column points into it. An error names a row, from `start`. */
MUST_USE Status arrow_read(Arena *arena, const ArrowReader *reader, const struct ArrowArray *array,
                           size_t start, size_t count, const Demand *demand, Column *out,
                           Error *err);
