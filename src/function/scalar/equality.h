/* equality.h: comparing columns, single values, and sets of values. */
#pragma once

#include "base/simd.h"
#include "column/column.h"

typedef enum {
    RELATION_EQUAL,
    RELATION_UNEQUAL,
    RELATION_LESS,
    RELATION_AT_MOST,
    RELATION_GREATER,
    RELATION_AT_LEAST,
} Relation;

/* Sets holds[i] for the rows of `active`, in which neither is NULL. The columns have one type,
 * except that the scales of decimals may differ. Nested types only have equality. */
void columns_compare(const Column *a, Relation relation, const Column *b, const uint64_t *active,
                     uint8_t *holds);

/* For strings in columns, which are padded. Short ones cost no call and no branch. */
static inline bool text_equal(Str a, Str b) {
    if (UNLIKELY(b.size > SIMD_BYTES)) return str_equal(a, b);
    uint64_t differing = ~simd_mask(simd_same(simd_load(a.data), simd_load(b.data)));
    return !((differing & ((UINT64_C(1) << b.size) - 1)) | (a.size ^ b.size));
}

/* The first eight bytes of a padded string, the first in the lowest, with zeros for any it lacks.
 */
static inline uint64_t text_first_word(Str text) {
    uint64_t word;
    memcpy(&word, text.data, sizeof word);
    unsigned half = 4 * (unsigned)MIN(text.size, sizeof word);
    return word & ~(UINT64_MAX << half << half);
}

/* Of a padded string, for tables in memory. Up to 16 bytes, their number costs no branch. */
uint64_t text_hash(Str text);

typedef struct {
    const Column *column;
    size_t row;
} Value;

/* Of one type. NULL equals NULL, and the order of a map's entries does not matter. */
bool values_equal(Value a, Value b);

enum { VALUE_ABSENT = -1 };

/* The first row of the range that equals `wanted`, or VALUE_ABSENT. */
ptrdiff_t values_find(const Column *values, Range range, Value wanted);

/* Distinct values, numbered from 0 in the order in which they came. The values are borrowed. */
typedef struct {
    Value *values;
    uint32_t *slots; /* A number plus one; 0 is free. */
    size_t count, slot_count, room;
} ValueSet;

/* Empties the set, which starts zeroed, and makes room for `most` values. */
void value_set_reset(ValueSet *set, Arena *arena, size_t most);
ptrdiff_t value_set_find(const ValueSet *set, Value value); /* Its number, or VALUE_ABSENT. */
/* Returns whether the value is new. `number` may be NULL. */
bool value_set_add(ValueSet *set, Value value, size_t *number);

/* Constant strings, laid out so that whether another is among them costs no branch. */
typedef struct TextSet TextSet;

/* Borrows the strings, which are padded. */
const TextSet *text_set_make(Arena *arena, const Str *texts, size_t count);
/* Sets found[i] for the rows of `active`. */
void text_set_probe(const TextSet *set, const Column *texts, const uint64_t *active,
                    uint8_t *found);
