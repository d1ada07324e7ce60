/* row_set.h: the rows that a changelog leaves, in the order of their arrival or their keys.
 *
 * The new form of an updated row takes the place of the old, so that it stays put on the screen.
 */
#pragma once

#include "text.h"

#include <stdint.h>
#include <sys/queue.h>

typedef struct SetRow {
    TAILQ_ENTRY(SetRow) order;
    uint64_t serial; /* Tells equal rows apart. */
    weir_text cells, sort_key;
} SetRow;

typedef struct {
    TAILQ_HEAD(SetRows, SetRow) rows;
    size_t count, bytes;
    void *index; /* A tree of search.h. */
    uint64_t last_serial;
    SetRow *after_vacancy; /* If the last change was a -U, the row that followed it. */
    bool needs_sorting;
} RowSet;

RowSet *row_set_new(void);
void row_set_free(RowSet *set); /* Accepts NULL. */
/* `change` is "+I", "-U", "+U" or "-D". Taking back a row that is not there does nothing. */
void row_set_apply(RowSet *set, const char *change, weir_text cells, weir_text sort_key);
/* Puts the rows in the order of their sort keys, unless those are empty. */
void row_set_sort(RowSet *set);
