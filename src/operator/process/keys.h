/* keys.h: state and timers by key, for operators that handle one row or timer at a time.
 *
 * Each key has an entry: its timers, then a value that the operator lays out. An entry exists while
 * it is being visited or holds anything, which is to say any byte that is not zero. Unlike those of
 * state/timers.h, these timers can be cancelled, and a key has at most one for a clock and a time.
 */
#pragma once

#include "operator/stored_rows.h"
#include "state/timeline.h"

typedef enum { CLOCK_OF_EVENTS, CLOCK_OF_WALL, CLOCK_COUNT } Clock;

typedef struct {
    Timeline timers[CLOCK_COUNT];
    uint64_t visits; /* That have begun and not ended; none between two calls of the operator. */
} KeyHead;

typedef struct {
    Heap *heap;
    StoredColumns key;
    TableType table;
} Keys;

/* Claims the operator's state, as claim_with_layout does. `layout` describes the value, whose size
 * is a multiple of HEAP_ALIGNMENT. */
MUST_USE Status keys_claim(Keys *keys, Operator *op, IndexList columns, size_t value_size,
                           Buffer *layout, Error *err);

/* The entry of each row. Every visit ends with keys_leave, unless the job fails. */
const Ref *keys_visit(Keys *keys, Arena *arena, const Batch *in);
void keys_leave(Keys *keys, Ref entry);

static inline Ref keys_value(Ref entry) {
    return entry + sizeof(KeyHead);
}

/* The key's columns, with one row. */
const Column *keys_decode(const Keys *keys, Arena *arena, Ref entry);

/* Times lie above INT64_MIN. */
void keys_set_timer(Keys *keys, Ref entry, Clock clock, int64_t time);
void keys_cancel_timer(Keys *keys, Ref entry, Clock clock, int64_t time);
int64_t keys_next_timer(const Keys *keys, Clock clock); /* INT64_MAX if there is none. */

typedef struct {
    Ref entry;
    int64_t time;
} DueTimer;

/* Takes out the first timer up to and at `until`, and visits its key. Timers of one time come in
 * the order they were set. */
bool keys_take_timer(Keys *keys, Clock clock, int64_t until, DueTimer *out);
