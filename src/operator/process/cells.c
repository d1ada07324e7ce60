#include "operator/process/cells.h"

/* A value cell is the Ref of one of these. So is each item of a list and each value of a map. */
typedef struct {
    uint64_t size;
    char bytes[];
} Blob;

typedef struct {
    Ref items; /* An array of value cells. */
    uint64_t count, capacity;
} ListCell;

size_t cell_size(CellKind kind) {
    return kind == CELL_VALUE ? sizeof(Ref) : kind == CELL_LIST ? sizeof(ListCell) : sizeof(Table);
}

Str value_cell_get(const Heap *heap, Ref cell) {
    Ref ref = *HEAP_READ(Ref, heap, cell);
    if (!ref) return (Str){0};
    const Blob *blob = heap_read(heap, ref);
    return (Str){blob->bytes, blob->size};
}

void value_cell_clear(Heap *heap, Ref cell) {
    Ref ref = *HEAP_READ(Ref, heap, cell);
    if (!ref) return;
    heap_free(heap, ref, sizeof(Blob) + HEAP_READ(Blob, heap, ref)->size);
    *HEAP_EDIT(Ref, heap, cell) = 0;
}

void *value_cell_edit(Heap *heap, Ref cell, size_t size) {
    Ref ref = *HEAP_READ(Ref, heap, cell);
    Blob *blob = ref ? heap_edit(heap, ref, sizeof(Blob) + size)
                     : heap_new(heap, sizeof(Blob) + size, HEAP_EDIT(Ref, heap, cell));
    blob->size = size;
    return blob->bytes;
}

/* The new value may be a part of the old one, which is therefore freed last. */
void value_cell_set(Heap *heap, Ref cell, Str value) {
    Str old = value_cell_get(heap, cell);
    bool moves = old.data && old.size != value.size;
    Ref old_ref = *HEAP_READ(Ref, heap, cell);
    if (moves) *HEAP_EDIT(Ref, heap, cell) = 0;
    memmove(value_cell_edit(heap, cell, value.size), value.data, value.size);
    if (moves) heap_free(heap, old_ref, sizeof(Blob) + old.size);
}

static void grow_list(Heap *heap, ListCell *list) {
    size_t old_size = list->capacity * sizeof(Ref);
    Ref old = list->items;
    list->capacity = MAX(2 * list->capacity, 4);
    void *items = heap_new(heap, list->capacity * sizeof(Ref), &list->items);
    if (!old) return;
    memcpy(items, heap_read(heap, old), old_size);
    heap_free(heap, old, old_size);
}

void list_cell_add(Heap *heap, Ref cell, Str item) {
    ListCell *list = HEAP_EDIT(ListCell, heap, cell);
    if (list->count == list->capacity) grow_list(heap, list);
    value_cell_set(heap, list->items + list->count++ * sizeof(Ref), item);
}

size_t list_cell_count(const Heap *heap, Ref cell) {
    return HEAP_READ(ListCell, heap, cell)->count;
}

Str list_cell_get(const Heap *heap, Ref cell, size_t index) {
    const ListCell *list = heap_read(heap, cell);
    return index < list->count ? value_cell_get(heap, list->items + index * sizeof(Ref)) : (Str){0};
}

void list_cell_clear(Heap *heap, Ref cell) {
    ListCell *list = HEAP_EDIT(ListCell, heap, cell);
    for (size_t i = 0; i < list->count; i++) value_cell_clear(heap, list->items + i * sizeof(Ref));
    if (list->items) heap_free(heap, list->items, list->capacity * sizeof(Ref));
    *list = (ListCell){0};
}

const TableType *map_cell_type(Arena *arena) {
    RowCodec name = row_codec(arena, &(const Type *){&BYTES_TYPE}, 1, false);
    TableType type = {arena_copy(arena, &name, sizeof name), sizeof(Ref), .removable = true};
    return arena_copy(arena, &type, sizeof type);
}

static Table *edit_table(MapCell map) {
    return HEAP_EDIT(Table, map.heap, map.cell);
}

static Str encode_name(MapCell map, Str name) {
    Str padded = arena_str(map.scratch, name);
    Column column = {.type = &BYTES_TYPE, .rows = 1, .values = &padded};
    return *row_encode(map.scratch, map.type->key, &column, (Selection){&(uint32_t){0}, 1});
}

static Ref find_entry(MapCell map, Str name) {
    return table_find(map.heap, map.type, heap_read(map.heap, map.cell), encode_name(map, name));
}

void map_cell_put(MapCell map, Str name, Str value) {
    Ref entry = table_ensure(map.heap, map.type, edit_table(map), encode_name(map, name));
    value_cell_set(map.heap, entry, value);
}

Str map_cell_get(MapCell map, Str name) {
    Ref entry = find_entry(map, name);
    return entry ? value_cell_get(map.heap, entry) : (Str){0};
}

size_t map_cell_count(MapCell map) {
    return table_count(heap_read(map.heap, map.cell));
}

void map_cell_remove(MapCell map, Str name) {
    Ref entry = find_entry(map, name);
    if (!entry) return;
    value_cell_clear(map.heap, entry);
    table_remove(map.heap, map.type, edit_table(map), entry);
    if (!map_cell_count(map)) map_cell_clear(map);
}

static RefList list_entries(MapCell map) {
    const Table *table = heap_read(map.heap, map.cell);
    RefList entries = {0};
    for (size_t part = 0; part < table_part_count(table); part++)
        table_list_part(map.scratch, map.heap, table, part, &entries);
    return entries;
}

const MapEntry *map_cell_copy(MapCell map) {
    RefList entries = list_entries(map);
    MapEntry *copies = ARENA_ARRAY(map.scratch, MapEntry, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        const char *key = table_key(map.type, heap_read(map.heap, entries.items[i]));
        copies[i] = (MapEntry){arena_str(map.scratch, row_only_string(map.type->key, key)),
                               arena_str(map.scratch, value_cell_get(map.heap, entries.items[i]))};
    }
    return copies;
}

void map_cell_clear(MapCell map) {
    RefList entries = list_entries(map);
    for (size_t i = 0; i < entries.count; i++) value_cell_clear(map.heap, entries.items[i]);
    table_free(map.heap, map.type, edit_table(map));
    *edit_table(map) = (Table){0};
}
