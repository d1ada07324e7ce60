#include "connector/kafka/originals.h"

static Original original_of(const Partition *partition, const Records *records, size_t index) {
    return (Original){
        .bytes = records->values[index],
        .key = records->keys[index],
        .headers = records->envelopes[index].headers,
        .header_count = records->envelopes[index].header_count,
        .topic = partition->topic,
        .partition = partition->id,
    };
}

const Original *const *originals_of_rows(Arena *arena, const Partition *partition,
                                         const Records *records, const int64_t *indices,
                                         size_t rows) {
    Original *originals = arena_alloc(arena, rows * sizeof *originals);
    const Original **of_row = ARENA_ARRAY(arena, const Original *, rows);
    for (size_t row = 0; row < rows; row++) {
        originals[row] = original_of(partition, records, (size_t)indices[row]);
        of_row[row] = &originals[row];
    }
    return of_row;
}

/* Takes the first reason of the list if it is that of this record. */
static const Str *take_reason(Rejections *list, size_t index) {
    if (!list->count || (size_t)list->items->position != index) return NULL;
    list->count--;
    return &list->items++->reason;
}

Rejections originals_rejected(Arena *arena, const Partition *partition, const Records *records,
                              size_t count, Rejections keys, Rejections values) {
    Rejections all = {0};
    for (size_t i = 0; i < count && (keys.count || values.count); i++) {
        const Str *of_key = take_reason(&keys, i), *of_value = take_reason(&values, i);
        if (!of_key && !of_value) continue;
        Str reason =
            of_key ? str_of(arena_printf(arena, "cannot read the key: %.*s", STR_ARGS(*of_key)))
                   : *of_value;
        LIST_PUSH(arena, &all,
                  (Rejection){original_of(partition, records, i), records->offsets[i], reason});
    }
    return all;
}
