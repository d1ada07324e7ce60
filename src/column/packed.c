#include "column/packed.h"

enum { ABSENT = 0, HAS_NULLS = 128 };

_Static_assert(STORAGE_I64 == 3 && STORAGE_STR == 7 && STORAGE_ROW == 9 &&
                   CHANGE_UPDATE_BEFORE == 1 && CHANGE_DELETE == 3,
               "these numbers are stored");

static void pack_column(Arena *scratch, const Column *column, const Demand *demand, Selection rows,
                        Buffer *out);

size_t packed_begin_string(Buffer *out) {
    buffer_put_int(out, 0);
    return out->size;
}

void packed_end_string(Buffer *out, size_t start) {
    uint64_t size = out->size - start;
    memcpy(out->data + start - sizeof size, &size, sizeof size);
}

static void pack_values(Arena *scratch, const void *values, size_t size, Selection rows,
                        Buffer *out) {
    buffer_append(out, selection_gather(scratch, values, size, rows), rows.count * size);
}

static void pack_strings(const Str *strings, Selection rows, Buffer *out) {
    char *at = buffer_reserve(out, rows.count * sizeof(uint32_t));
    size_t total = 0;
    for (size_t i = 0; i < rows.count; i++, at += sizeof(uint32_t)) {
        uint32_t size = (uint32_t)strings[rows.rows[i]].size;
        memcpy(at, &size, sizeof size);
        total += size;
    }
    buffer_commit(out, at);
    at = buffer_reserve(out, total);
    for (size_t i = 0; i < rows.count; i++)
        at = mempcpy(at, strings[rows.rows[i]].data, strings[rows.rows[i]].size);
    buffer_commit(out, at);
}

static void pack_collections(Arena *scratch, const Column *column, Selection rows, Buffer *out) {
    LIST(uint32_t) elements = {0};
    for (size_t i = 0; i < rows.count; i++) {
        Range range = COLUMN_VALUES(Range, column)[rows.rows[i]];
        buffer_append(out, &range.count, sizeof range.count);
        for (uint32_t k = 0; k < range.count; k++) LIST_PUSH(scratch, &elements, range.start + k);
    }
    for (size_t i = 0; i < column->type->field_count; i++)
        pack_column(scratch, &column->children[i], NULL,
                    (Selection){elements.items, elements.count}, out);
}

static void pack_fields(Arena *scratch, const Column *columns, size_t count, const Demand *demand,
                        Selection rows, Buffer *out) {
    for (size_t i = 0; i < count; i++)
        if (demand_needed(demand_field(demand, i)))
            pack_column(scratch, &columns[i], demand_field(demand, i), rows, out);
}

/* Writes the column's first byte and its NULLs, and gives the other rows. */
static Selection pack_nulls(Arena *scratch, const Column *column, Selection rows, Buffer *out) {
    bool has_nulls = rows.count && !bitmap_all(column->validity, column->rows);
    buffer_add_char(out, (char)(1 + type_storage(column->type) + (has_nulls ? HAS_NULLS : 0)));
    if (!has_nulls) return rows;
    uint64_t *bits = bitmap_make(scratch, rows.count, false);
    for (size_t i = 0; i < rows.count; i++)
        bitmap_put(bits, i, column_is_valid(column, rows.rows[i]));
    buffer_append(out, bits, (rows.count + 7) / 8);
    return selection_within(scratch, rows, selection_of_bits(scratch, bits, rows.count));
}

static void pack_column(Arena *scratch, const Column *column, const Demand *demand, Selection rows,
                        Buffer *out) {
    if (column_is_absent(column)) {
        buffer_add_char(out, ABSENT);
        return;
    }
    rows = pack_nulls(scratch, column, rows, out);
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) {
        pack_strings(column->values, rows, out);
    } else if (storage == STORAGE_RANGE) {
        pack_collections(scratch, column, rows, out);
    } else if (storage == STORAGE_ROW) {
        pack_fields(scratch, column->children, column->type->field_count, demand, rows, out);
    } else {
        pack_values(scratch, column->values, storage_size(storage), rows, out);
    }
}

void batch_pack(Arena *scratch, const Batch *in, const PackedForm *form, Selection rows,
                Buffer *out) {
    buffer_put_int(out, (int64_t)rows.count);
    buffer_add_char(out, in->changes ? 1 : 0);
    if (in->changes) pack_values(scratch, in->changes, sizeof *in->changes, rows, out);
    buffer_add_char(out, in->origin ? 1 : 0);
    if (in->origin) {
        buffer_put_str(out, str_of(in->origin->name));
        buffer_put_str(out, str_of(in->origin->unit));
        pack_values(scratch, in->positions, sizeof *in->positions, rows, out);
    }
    for (size_t i = 0; i < form->row->field_count; i++) {
        const Demand *demand = demand_field(form->demand, i);
        if (!demand_needed(demand)) continue;
        buffer_put_int(out, (int64_t)form->tags[i]);
        size_t start = packed_begin_string(out);
        pack_column(scratch, &in->columns[i], demand, rows, out);
        packed_end_string(out, start);
    }
}

/* Unpacking. Nothing is allocated for rows before their bytes are known to be there. */

static bool unpack_column(Arena *arena, Str *rest, const Type *type, const Demand *demand,
                          size_t rows, Column *out);

static const char *take_bytes(Str *rest, size_t size) {
    if (size > rest->size) return NULL;
    *rest = str_from(*rest, size);
    return rest->data - size;
}

/* An aligned copy, or NULL. */
static void *take_values(Arena *arena, Str *rest, size_t rows, size_t size) {
    const char *bytes = take_bytes(rest, rows * size);
    return bytes ? arena_copy(arena, bytes, rows * size) : NULL;
}

static bool all_at_most(const uint8_t *values, size_t count, uint8_t most) {
    for (size_t i = 0; i < count; i++)
        if (values[i] > most) return false;
    return true;
}

static bool unpack_strings(Arena *arena, Str *rest, Column *column) {
    const uint32_t *sizes = take_values(arena, rest, column->rows, sizeof *sizes);
    if (!sizes) return false;
    Str *strings = column->values = arena_alloc(arena, column->rows * sizeof *strings);
    for (size_t row = 0; row < column->rows; row++) {
        strings[row] = (Str){take_bytes(rest, sizes[row]), sizes[row]};
        if (!strings[row].data) return false;
    }
    return true;
}

static Column *unpack_fields(Arena *arena, Str *rest, const Type *type, const Demand *demand,
                             size_t rows) {
    Column *columns = ARENA_ARRAY(arena, Column, type->field_count);
    for (size_t i = 0; i < type->field_count; i++)
        if (demand_needed(demand_field(demand, i)) &&
            !unpack_column(arena, rest, type->fields[i].type, demand_field(demand, i), rows,
                           &columns[i]))
            return NULL;
    return columns;
}

static bool unpack_collections(Arena *arena, Str *rest, Column *column) {
    const uint32_t *counts = take_values(arena, rest, column->rows, sizeof *counts);
    if (!counts) return false;
    Range *ranges = column->values = arena_alloc(arena, column->rows * sizeof *ranges);
    uint32_t elements = 0;
    for (size_t row = 0; row < column->rows; row++) {
        ranges[row] = (Range){elements, counts[row]};
        if (__builtin_add_overflow(elements, counts[row], &elements)) return false;
    }
    column->children = unpack_fields(arena, rest, column->type, NULL, elements);
    return column->children;
}

static bool unpack_dense(Arena *arena, Str *rest, const Demand *demand, Column *column) {
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) return unpack_strings(arena, rest, column);
    if (storage == STORAGE_RANGE) return unpack_collections(arena, rest, column);
    column->values = take_values(arena, rest, column->rows, storage_size(storage));
    if (storage == STORAGE_ROW) {
        column->children = unpack_fields(arena, rest, column->type, demand, column->rows);
        return column->children;
    }
    return column->values &&
           (column->type->kind != TYPE_BOOLEAN || all_at_most(column->values, column->rows, 1));
}

static bool unpack_sparse(Arena *arena, Str *rest, const Demand *demand, Column *column) {
    size_t rows = column->rows;
    const char *bits = take_bytes(rest, (rows + 7) / 8);
    if (!bits) return false;
    uint64_t *validity = memcpy(bitmap_make(arena, rows, false), bits, (rows + 7) / 8);
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, rows);
    Column dense = {.type = column->type};
    FOR_EACH_BIT (row, validity, rows) places[row] = (uint32_t)dense.rows++;
    if (!unpack_dense(arena, rest, demand, &dense)) return false;
    *column = dense.rows ? column_take(arena, &dense, NULL, (Selection){places, rows})
                         : column_nulls(arena, dense.type, rows);
    column->validity = validity;
    return true;
}

static bool unpack_column(Arena *arena, Str *rest, const Type *type, const Demand *demand,
                          size_t rows, Column *out) {
    const uint8_t *head = (const uint8_t *)take_bytes(rest, 1);
    if (!head) return false;
    if (*head == ABSENT) return !rows; /* It is in demand, so any row would be read. */
    if (*head % HAS_NULLS != 1 + type_storage(type)) return false;
    *out = (Column){.type = type, .rows = rows};
    return (*head & HAS_NULLS ? unpack_sparse : unpack_dense)(arena, rest, demand, out);
}

static bool unpack_changes(Arena *arena, Str *rest, Batch *out) {
    const char *present = take_bytes(rest, 1);
    if (!present || !*present) return present;
    out->changes = take_values(arena, rest, out->rows, sizeof *out->changes);
    return out->changes && all_at_most(out->changes, out->rows, CHANGE_DELETE);
}

static bool unpack_origin(Arena *arena, Reader *reader, Batch *out) {
    const char *present = take_bytes(&reader->rest, 1);
    if (!present || !*present) return present;
    Origin *origin = ARENA_NEW(arena, Origin);
    origin->name = arena_cstr(arena, reader_str(reader));
    origin->unit = arena_cstr(arena, reader_str(reader));
    out->origin = origin;
    out->positions = take_values(arena, &reader->rest, out->rows, sizeof *out->positions);
    return !reader->damaged && out->positions;
}

typedef struct {
    uint64_t tag;
    Str bytes;
} TaggedColumn;

typedef LIST(TaggedColumn) TaggedColumns;

static bool match_in_order(TaggedColumns packed, const PackedForm *form) {
    size_t count = 0;
    for (size_t i = 0; i < form->row->field_count; i++)
        if (demand_needed(demand_field(form->demand, i)) &&
            (count == packed.count || packed.items[count++].tag != form->tags[i]))
            return false;
    return true;
}

static const TaggedColumn *find_tagged(TaggedColumns packed, const PackedForm *form, size_t field) {
    size_t taken = 0;
    for (size_t i = 0; i < field; i++)
        taken += form->tags[i] == form->tags[field] && demand_needed(demand_field(form->demand, i));
    const TaggedColumn *found = NULL;
    for (size_t i = 0, seen = 0; i < packed.count && seen <= taken; i++) {
        if (packed.items[i].tag != form->tags[field]) continue;
        found = &packed.items[i];
        seen++;
    }
    return found;
}

/* The type that was packed, where that may be an integer of another width. */
static const Type *packed_type(Str bytes, const Type *wanted) {
    static const Type *const integers[] = {&TINYINT_TYPE, &SMALLINT_TYPE, &INT_TYPE, &BIGINT_TYPE};
    size_t storage = bytes.size ? (size_t)((uint8_t)bytes.data[0] % HAS_NULLS - 1) : SIZE_MAX;
    bool differs = storage < COUNT_OF(integers) && storage != type_storage(wanted);
    return differs && type_is_integer(wanted) ? integers[storage] : wanted;
}

static void resize_integers(Arena *arena, const Type *type, Column *column) {
    size_t from = storage_size(type_storage(column->type)), to = storage_size(type_storage(type));
    const int8_t *values = column->values;
    int8_t *resized = arena_alloc(arena, column->rows * to);
    for (size_t row = 0; row < column->rows; row++, values += from) {
        memset(resized + row * to, values[from - 1] < 0 ? -1 : 0, to);
        memcpy(resized + row * to, values, MIN(from, to));
    }
    column->type = type;
    column->values = resized;
}

static Unpacking unpack_tagged(Arena *arena, TaggedColumns packed, const PackedForm *form,
                               Batch *out) {
    Column *columns = ARENA_ARRAY(arena, Column, out->column_count);
    out->columns = columns;
    bool in_order = match_in_order(packed, form);
    for (size_t i = 0, count = 0; i < out->column_count; i++) {
        const Demand *demand = demand_field(form->demand, i);
        if (!demand_needed(demand)) continue;
        const TaggedColumn *found =
            in_order ? &packed.items[count++] : find_tagged(packed, form, i);
        if (!found) return LACKS_COLUMN;
        Str rest = found->bytes;
        const Type *wanted = form->row->fields[i].type, *type = packed_type(rest, wanted);
        if (!unpack_column(arena, &rest, type, demand, out->rows, &columns[i]) || rest.size)
            return NOT_A_BATCH;
        if (type != wanted) resize_integers(arena, wanted, &columns[i]);
    }
    return UNPACKED;
}

Unpacking batch_unpack(Arena *arena, Str bytes, const PackedForm *form, Batch *out) {
    Reader reader = {.rest = bytes};
    *out = (Batch){.rows = (size_t)reader_int(&reader), .column_count = form->row->field_count};
    if (reader.damaged || out->rows > UINT32_MAX || !unpack_changes(arena, &reader.rest, out) ||
        !unpack_origin(arena, &reader, out))
        return NOT_A_BATCH;
    TaggedColumns packed = {0};
    while (reader.rest.size && !reader.damaged) {
        uint64_t tag = (uint64_t)reader_int(&reader);
        LIST_PUSH(arena, &packed, {tag, reader_str(&reader)});
    }
    return reader.damaged ? NOT_A_BATCH : unpack_tagged(arena, packed, form, out);
}
