#include "api/arrow/export.h"

#include "api/error_report.h"
#include "api/rows.h"
#include "base/calendar.h"
#include "base/utf8.h"

enum { SHORT_TEXT = 32 };

/* One Arrow array, as it grows. */
typedef struct Node Node;
struct Node {
    const Type *type;
    size_t rows, nulls;
    Buffer validity;
    Buffer values;                            /* Or the offsets, of strings and collections. */
    Buffer bytes;                             /* Of strings. */
    size_t last_values_size, last_bytes_size; /* The next array is likely to need as much. */
    Node *children;                           /* One per field: a MAP's entries have no node. */
};

struct Exporter {
    Arena arena, scratch;
    bool updates;
    Node root;
};

static void make_node(Arena *arena, const Type *type, Node *out) {
    *out = (Node){.type = type, .children = ARENA_ARRAY(arena, Node, type->field_count)};
    for (size_t i = 0; i < type->field_count; i++)
        make_node(arena, type->fields[i].type, &out->children[i]);
}

Exporter *exporter_new(const ResultShape *shape) {
    Exporter *exporter = NEW(Exporter);
    Arena *arena = &exporter->arena;
    exporter->updates = shape->updates;
    make_node(arena, shape->updates ? with_change_field(arena, shape->row) : shape->row,
              &exporter->root);
    return exporter;
}

static void drop_rows(Exporter *exporter) {
    struct ArrowArray dropped;
    exporter_take(exporter, &dropped);
    dropped.release(&dropped);
}

void exporter_free(Exporter *exporter) {
    drop_rows(exporter);
    arena_free(&exporter->arena);
    arena_free(&exporter->scratch);
    free(exporter);
}

/* Appending ----------------------------------------------------------------------------------- */

static void *extend(Buffer *buffer, size_t size) {
    char *room = buffer_reserve(buffer, size);
    buffer->size += size;
    return room;
}

/* The bitmap has `at` bits so far, and zeros after them. Returns how many of the new ones are set.
 */
static size_t append_bits(Buffer *bitmap, size_t at, const uint64_t *bits, size_t count) {
    size_t missing = (bitmap_words(at + count) + 1) * sizeof(uint64_t) - bitmap->size, set = 0;
    memset(extend(bitmap, missing), 0, missing);
    uint64_t *words = (uint64_t *)bitmap->data + at / 64;
    for (size_t i = 0; i < bitmap_words(count); i++) {
        uint64_t word = bitmap_word(bits, i, count);
        words[i] |= word << (at % 64);
        if (at % 64) words[i + 1] = word >> (64 - at % 64);
        set += (size_t)__builtin_popcountll(word);
    }
    return set;
}

static COLD Status refuse(size_t row, const char *why, const char *hint, Error *err) {
    error_describe(err, ERR_DATA, NO_SPAN, "%s", why);
    error_hint(err, "%s", hint);
    error_at_row(err, row);
    return ERR_DATA;
}

static void append_booleans(Arena *scratch, Node *node, const Column *column) {
    uint64_t *bits = bitmap_make(scratch, column->rows, false);
    FOR_EACH_VALID (row, column) bitmap_put(bits, row, COLUMN_VALUES(uint8_t, column)[row]);
    append_bits(&node->values, node->rows, bits, column->rows);
}

static void append_plain(Node *node, const Column *column) {
    size_t size = storage_size(type_storage(column->type));
    char *values =
        memcpy(extend(&node->values, size * column->rows), column->values, size * column->rows);
    for (size_t row = 0; column->validity && row < column->rows; row++)
        if (!column_is_valid(column, row)) memset(values + row * size, 0, size);
}

static void append_months(Node *node, const Column *column) {
    ArrowInterval *values = extend(&node->values, column->rows * sizeof *values);
    memset(values, 0, column->rows * sizeof *values);
    FOR_EACH_VALID (row, column) values[row].months = COLUMN_VALUES(int32_t, column)[row];
}

static Status append_fine_timestamps(Node *node, const Column *column, Error *err) {
    int32_t nanos_per_unit = node->type->precision > 6 ? 1 : 1000;
    int64_t *values = extend(&node->values, column->rows * sizeof *values);
    memset(values, 0, column->rows * sizeof *values);
    FOR_EACH_VALID (row, column) {
        Timestamp time = timestamp_at(column, row);
        int128 units =
            (int128)time.millis * (NANOS_PER_MILLI / nanos_per_unit) + time.nanos / nanos_per_unit;
        values[row] = (int64_t)units;
        if (values[row] != units)
            return refuse(row, "the timestamp is outside the range of its unit in Arrow",
                          "nanoseconds reach from 1677 to 2262; CAST it to a lower precision", err);
    }
    return OK;
}

/* Gives the place for each new row's end. */
static int32_t *extend_offsets(Node *node, size_t rows) {
    if (!node->values.size) buffer_append(&node->values, &(int32_t){0}, sizeof(int32_t));
    return extend(&node->values, rows * sizeof(int32_t));
}

static bool is_ascii(const char *text, size_t size) {
    unsigned char seen = 0;
    for (size_t i = 0; i < size; i++) seen |= (unsigned char)text[i];
    return seen < 0x80;
}

static Status append_strings(Node *node, const Column *column, Error *err) {
    const Str *texts = column->values;
    size_t size = 0;
    FOR_EACH_VALID (row, column) size += texts[row].size;
    if (node->bytes.size + size > INT32_MAX)
        return refuse(0, "one batch has more than 2 GB of it", "lower 'weir.batch-size'", err);
    int32_t *ends = extend_offsets(node, column->rows);
    char *start = extend(&node->bytes, size), *at = start;
    const char *base = node->bytes.data;
    for (size_t row = 0, rows = column->rows; row < rows; row++) {
        if (column_is_valid(column, row)) {
            Str text = texts[row];
            /* Both sides are padded, and a copy of a fixed size needs no call. */
            memcpy(at, text.data, SHORT_TEXT);
            if (text.size > SHORT_TEXT) memcpy(at, text.data, text.size);
            at += text.size;
        }
        ends[row] = (int32_t)(at - base);
    }
    if (!type_is_text(node->type) || is_ascii(start, size)) return OK;
    FOR_EACH_VALID (row, column)
        if (!text_is_utf8(texts[row]))
            return refuse(row, "the string is not UTF-8", "CAST it to BYTES", err);
    return OK;
}

static Status append(Arena *scratch, Node *node, const Column *column, Error *err);

static Status append_items(Arena *scratch, Node *node, const Column *column, Selection items,
                           Error *err) {
    for (size_t i = 0; i < node->type->field_count; i++) {
        Column part = column_take(scratch, &column->children[i], NULL, items);
        bool is_key = i == 0 && node->type->kind != TYPE_ARRAY;
        for (size_t k = 0; is_key && k < items.count; k++)
            if (!column_is_valid(&part, k))
                return refuse(k, "a key is NULL", "use MAP_ENTRIES, or leave that key out", err);
        TRY(append(scratch, &node->children[i], &part, err));
    }
    return OK;
}

static Status append_collections(Arena *scratch, Node *node, const Column *column, Error *err) {
    size_t before = node->children->rows;
    int32_t *ends = extend_offsets(node, column->rows);
    LIST(uint32_t) items = {0};
    for (size_t row = 0; row < column->rows; row++) {
        Range range = column_is_valid(column, row) ? COLUMN_VALUES(Range, column)[row] : (Range){0};
        if (before + items.count + range.count > INT32_MAX)
            return refuse(row, "one batch has more than 2^31 items", "lower 'weir.batch-size'",
                          err);
        for (uint32_t k = 0; k < range.count; k++) LIST_PUSH(scratch, &items, range.start + k);
        ends[row] = (int32_t)(before + items.count);
    }
    Status status = append_items(scratch, node, column, (Selection){items.items, items.count}, err);
    if (status == OK) return OK;
    size_t row = 0;
    while ((size_t)ends[row] <= before + err->row) row++;
    error_at_row(err, row);
    return status;
}

static Status append_values(Arena *scratch, Node *node, const Column *column, Error *err) {
    const Type *type = node->type;
    Storage storage = type_storage(type);
    if (storage == STORAGE_STR) return append_strings(node, column, err);
    if (storage == STORAGE_RANGE) return append_collections(scratch, node, column, err);
    if (type_is_timestamp(type) && type->precision > 3)
        return append_fine_timestamps(node, column, err);
    if (storage == STORAGE_ROW) {
        for (size_t i = 0; i < type->field_count; i++) {
            Column field = column_field(scratch, column, i);
            TRY(append(scratch, &node->children[i], &field, err));
        }
    } else if (type->kind == TYPE_BOOLEAN) {
        append_booleans(scratch, node, column);
    } else if (type->kind == TYPE_INTERVAL_MONTHS) {
        append_months(node, column);
    } else if (type->kind != TYPE_NULL) {
        append_plain(node, column);
    }
    return OK;
}

static Status append(Arena *scratch, Node *node, const Column *column, Error *err) {
    if (!column->rows) return OK;
    if (!node->rows) {
        buffer_reserve(&node->values, node->last_values_size);
        buffer_reserve(&node->bytes, node->last_bytes_size);
    }
    TRY(append_values(scratch, node, column, err));
    node->nulls +=
        column->rows - append_bits(&node->validity, node->rows, column->validity, column->rows);
    node->rows += column->rows;
    return OK;
}

Status exporter_add(Exporter *exporter, const Batch *batch, Error *err) {
    Arena *scratch = &exporter->scratch;
    Node *root = &exporter->root;
    arena_reset(scratch);
    Batch rows = exporter->updates ? with_change_column(scratch, batch) : *batch;
    for (size_t i = 0; i < root->type->field_count; i++) {
        Column column = rows.columns[i];
        column.rows = rows.rows;
        if (append(scratch, &root->children[i], &column, err) == OK) continue;
        error_context(err, "Arrow cannot hold the column `%s`", root->type->fields[i].name);
        drop_rows(exporter);
        return err->status;
    }
    root->rows += rows.rows;
    return OK;
}

size_t exporter_rows(const Exporter *exporter) {
    return exporter->root.rows;
}

static size_t node_bytes(const Node *node) {
    size_t total = node->values.size + node->bytes.size;
    for (size_t i = 0; i < node->type->field_count; i++) total += node_bytes(&node->children[i]);
    return total;
}

size_t exporter_bytes(const Exporter *exporter) {
    return node_bytes(&exporter->root);
}

/* Handing over -------------------------------------------------------------------------------- */

/* A consumer may move a child out, so each array owns its memory. */
typedef struct {
    Buffer owned[3];
    const void *buffers[3];
    struct ArrowArray *children, *child_pointers[];
} Holdings;

static void release_array(struct ArrowArray *array) {
    Holdings *holdings = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (holdings->children[i].release) holdings->children[i].release(&holdings->children[i]);
    for (size_t i = 0; i < COUNT_OF(holdings->owned); i++) buffer_free(&holdings->owned[i]);
    free(holdings->children);
    free(holdings);
    array->release = NULL;
}

static Holdings *start_array(size_t rows, size_t child_count, struct ArrowArray *out) {
    Holdings *holdings = memory_zeroed(1, sizeof *holdings + child_count * sizeof(void *));
    if (child_count) holdings->children = NEW_ARRAY(struct ArrowArray, child_count);
    for (size_t i = 0; i < child_count; i++) holdings->child_pointers[i] = &holdings->children[i];
    *out = (struct ArrowArray){.length = (int64_t)rows,
                               .n_buffers = 1,
                               .n_children = (int64_t)child_count,
                               .buffers = holdings->buffers,
                               .children = holdings->child_pointers,
                               .release = release_array,
                               .private_data = holdings};
    return holdings;
}

static void take_node(Node *node, struct ArrowArray *out) {
    const Type *type = node->type;
    Storage storage = type_storage(type);
    if (storage == STORAGE_STR || storage == STORAGE_RANGE) extend_offsets(node, 0);
    buffer_reserve(&node->values, 0); /* Some consumers refuse a NULL buffer, even an empty one. */
    buffer_reserve(&node->bytes, 0);
    Holdings *holdings =
        start_array(node->rows, storage == STORAGE_RANGE ? 1 : type->field_count, out);
    out->null_count = (int64_t)(type->kind == TYPE_NULL ? node->rows : node->nulls);
    out->n_buffers = type->kind == TYPE_NULL  ? 0
                     : storage == STORAGE_ROW ? 1
                     : storage == STORAGE_STR ? 3
                                              : 2;
    *holdings =
        (Holdings){{node->validity, node->values, node->bytes},
                   {node->nulls ? node->validity.data : NULL, node->values.data, node->bytes.data},
                   holdings->children};
    if (type->kind == TYPE_MAP || type->kind == TYPE_MULTISET)
        holdings = start_array(node->children->rows, 2, holdings->children);
    for (size_t i = 0; i < type->field_count; i++)
        take_node(&node->children[i], &holdings->children[i]);
    *node = (Node){.type = type,
                   .last_values_size = node->values.size,
                   .last_bytes_size = node->bytes.size,
                   .children = node->children};
}

void exporter_take(Exporter *exporter, struct ArrowArray *out) {
    take_node(&exporter->root, out);
}

weir_status weir_rows_to_arrow(weir_rows *rows, struct ArrowSchema *schema,
                               struct ArrowArray *array) {
    if (schema) schema->release = NULL;
    if (array) array->release = NULL;
    if (!rows || !rows->shape) return WEIR_ERROR_DATA;
    if (array && rows->status == OK) {
        Exporter *exporter = exporter_new(rows->shape);
        if (rows->batch) rows->status = exporter_add(exporter, rows->batch, rows->error);
        if (rows->status == OK) exporter_take(exporter, array);
        exporter_free(exporter);
    }
    if (schema && rows->status == OK) export_schema(rows->shape, schema);
    return public_status(rows->status);
}
