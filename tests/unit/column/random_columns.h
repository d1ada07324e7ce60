/* random_columns.h: seeded columns of every type, for the tests of encodings. */
#pragma once

#include "column/column.h"
#include "state/support.h"

static inline const Type *random_type(Arena *arena, uint64_t *seed, int depth) {
    const Type *const flat[] = {&BOOLEAN_TYPE, &SMALLINT_TYPE, &INT_TYPE,
                                &BIGINT_TYPE,  &FLOAT_TYPE,    &DOUBLE_TYPE,
                                &STRING_TYPE,  &BYTES_TYPE,    type_decimal(arena, 20, 2)};
    if (!depth || draw(seed, 4)) return flat[draw(seed, COUNT_OF(flat))];
    Field fields[2];
    for (size_t i = 0; i < 2; i++) fields[i] = (Field){"f", random_type(arena, seed, depth - 1)};
    switch (draw(seed, 3)) {
    case 0: return type_array(arena, fields[0].type);
    case 1: return type_map(arena, fields[0].type, fields[1].type);
    default: return type_row(arena, fields, 2);
    }
}

/* Values are few, so that rows repeat. The slots of NULLs hold garbage. */
static inline Column random_column(Arena *arena, uint64_t *seed, const Type *type, size_t rows) {
    Column column = column_flat(arena, type, rows);
    column.validity = bitmap_make(arena, rows, true);
    size_t size = storage_size(type_storage(type));
    for (size_t i = 0; i < type->field_count; i++)
        column.children[i] = random_column(arena, seed, type->fields[i].type, rows);
    for (size_t row = 0; row < rows; row++) {
        int64_t choice = draw(seed, 4);
        memset((char *)column.values + row * size, (int)(choice < 3 ? choice : draw(seed, 256)),
               size);
        if (type->kind == TYPE_BOOLEAN && choice == 2) COLUMN_VALUES(uint8_t, &column)[row] = 1;
        if (choice == 3) {
            bitmap_clear(column.validity, row);
        } else if (type_storage(type) == STORAGE_STR) {
            COLUMN_VALUES(Str, &column)
            [row] = (Str){arena_printf(arena, "%024d%d", 0, (int)row), (size_t)choice * 12};
        } else if (type_storage(type) == STORAGE_RANGE) {
            COLUMN_VALUES(Range, &column)[row] = (Range){draw(seed, (int64_t)rows - 2), choice};
        }
    }
    return column;
}
