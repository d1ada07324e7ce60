/* cells.h: a value, a list and a map of plain bytes, as a process function keeps them per key.
 *
 * Each lies at a Ref in the heap, and is all zeros exactly when it is empty. Bytes that are read
 * are aligned, stay where they are until they are replaced, and have NULL data if there are none.
 */
#pragma once

#include "state/table.h"

typedef enum { CELL_VALUE, CELL_LIST, CELL_MAP } CellKind;

enum { CELL_MAX_BYTES = 1 << 30 }; /* Of one value, item or name. */

size_t cell_size(CellKind kind);

Str value_cell_get(const Heap *heap, Ref cell);
void value_cell_set(Heap *heap, Ref cell, Str value);
/* An empty cell gets `size` zeros. Any other has that size. */
void *value_cell_edit(Heap *heap, Ref cell, size_t size);
void value_cell_clear(Heap *heap, Ref cell);

void list_cell_add(Heap *heap, Ref cell, Str item);
size_t list_cell_count(const Heap *heap, Ref cell);
Str list_cell_get(const Heap *heap, Ref cell, size_t index);
void list_cell_clear(Heap *heap, Ref cell);

typedef struct {
    Heap *heap;
    const TableType *type;
    Ref cell;
    Arena *scratch;
} MapCell;

typedef struct {
    Str name, value;
} MapEntry;

const TableType *map_cell_type(Arena *arena);
void map_cell_put(MapCell map, Str name, Str value);
Str map_cell_get(MapCell map, Str name);
void map_cell_remove(MapCell map, Str name);
size_t map_cell_count(MapCell map);
const MapEntry *map_cell_copy(MapCell map); /* Into the scratch arena. */
void map_cell_clear(MapCell map);
