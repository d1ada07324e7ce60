#include "row_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A serial of zero matches any. */
static int compare(const void *first, const void *second) {
    const SetRow *a = first, *b = second;
    if (a->cells.size != b->cells.size) return a->cells.size < b->cells.size ? -1 : 1;
    int order = memcmp(a->cells.data, b->cells.data, a->cells.size);
    if (order || !a->serial || !b->serial) return order;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

RowSet *row_set_new(void) {
    RowSet *set = checked(calloc(1, sizeof *set));
    TAILQ_INIT(&set->rows);
    return set;
}

void row_set_free(RowSet *set) {
    if (set) tdestroy(set->index, free);
    free(set);
}

static void add_row(RowSet *set, weir_text cells, SetRow *before) {
    SetRow *row = checked(malloc(sizeof *row + cells.size));
    *row = (SetRow){.serial = ++set->last_serial,
                    .cells = {memcpy(row + 1, cells.data, cells.size), cells.size}};
    checked(tsearch(row, &set->index, compare));
    if (before) {
        TAILQ_INSERT_BEFORE(before, row, order);
    } else {
        TAILQ_INSERT_TAIL(&set->rows, row, order);
    }
    set->count++;
    set->bytes += sizeof *row + cells.size;
}

/* Returns the row that followed it. */
static SetRow *remove_row(RowSet *set, weir_text cells) {
    SetRow *const *found = tfind(&(SetRow){.cells = cells}, &set->index, compare);
    if (!found) return NULL;
    SetRow *row = *found, *next = TAILQ_NEXT(row, order);
    tdelete(row, &set->index, compare);
    TAILQ_REMOVE(&set->rows, row, order);
    set->count--;
    set->bytes -= sizeof *row + cells.size;
    free(row);
    return next;
}

void row_set_apply(RowSet *set, const char *change, weir_text cells) {
    bool is_update = change[1] == 'U';
    SetRow *next = NULL;
    if (change[0] == '+') {
        add_row(set, cells, is_update ? set->after_vacancy : NULL);
    } else {
        next = remove_row(set, cells);
    }
    set->after_vacancy = is_update ? next : NULL;
}
