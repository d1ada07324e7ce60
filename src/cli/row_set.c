#include "row_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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

static size_t size_of(weir_text cells, weir_text sort_key) {
    return sizeof(SetRow) + cells.size + sort_key.size;
}

static void add_row(RowSet *set, weir_text cells, weir_text key, SetRow *before) {
    SetRow *row = checked(malloc(size_of(cells, key)));
    char *bytes = (char *)(row + 1);
    *row = (SetRow){.serial = ++set->last_serial,
                    .cells = {memcpy(bytes, cells.data, cells.size), cells.size},
                    .sort_key = {memcpy(bytes + cells.size, key.data, key.size), key.size}};
    checked(tsearch(row, &set->index, compare));
    if (before) {
        TAILQ_INSERT_BEFORE(before, row, order);
    } else {
        TAILQ_INSERT_TAIL(&set->rows, row, order);
    }
    set->count++;
    set->bytes += size_of(cells, key);
    set->needs_sorting |= key.size > 0;
}

/* Returns the row that followed it. */
static SetRow *remove_row(RowSet *set, weir_text cells) {
    SetRow *const *found = tfind(&(SetRow){.cells = cells}, &set->index, compare);
    if (!found) return NULL;
    SetRow *row = *found, *next = TAILQ_NEXT(row, order);
    tdelete(row, &set->index, compare);
    TAILQ_REMOVE(&set->rows, row, order);
    set->count--;
    set->bytes -= size_of(cells, row->sort_key);
    free(row);
    return next;
}

void row_set_apply(RowSet *set, const char *change, weir_text cells, weir_text sort_key) {
    bool is_update = change[1] == 'U';
    SetRow *next = NULL;
    if (change[0] == '+') {
        add_row(set, cells, sort_key, is_update ? set->after_vacancy : NULL);
    } else {
        next = remove_row(set, cells);
    }
    set->after_vacancy = is_update ? next : NULL;
}

/* No key is the start of another. */
static int by_sort_key(const void *first, const void *second) {
    const SetRow *a = *(SetRow *const *)first, *b = *(SetRow *const *)second;
    int order = memcmp(a->sort_key.data, b->sort_key.data, MIN(a->sort_key.size, b->sort_key.size));
    return order ? order : (a->serial > b->serial) - (a->serial < b->serial);
}

void row_set_sort(RowSet *set) {
    if (!set->needs_sorting) return;
    set->needs_sorting = false;
    SetRow **rows = (SetRow **)checked(calloc(set->count + 1, sizeof(SetRow *)));
    size_t count = 0;
    for (SetRow *row = TAILQ_FIRST(&set->rows); row; row = TAILQ_NEXT(row, order))
        rows[count++] = row;
    qsort((void *)rows, count, sizeof(SetRow *), by_sort_key);
    TAILQ_INIT(&set->rows);
    for (size_t i = 0; i < count; i++) TAILQ_INSERT_TAIL(&set->rows, rows[i], order);
    free((void *)rows);
}
