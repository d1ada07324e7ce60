#include "operator/dead_letters.h"

#include "base/clock.h"
#include "operator/diversion.h"

#include <inttypes.h>
#include <unistr.h>

const char *const letter_kind_names[] = {"undecodable", "expression", "late"};

enum {
    SOURCE_TABLE,
    SOURCE_NAME,
    SOURCE_PARTITION,
    SOURCE_POSITION,
    RECORD,
    RECORD_KEY,
    RECORD_HEADERS,
    ROW_VALUES,
    KIND,
    REASON,
    ERROR_TIME,
    COLUMN_COUNT,
};

static const Field HEADER_FIELDS[] = {{"key", &STRING_TYPE}, {"value", &BYTES_TYPE}};
static const Type HEADERS_TYPE = {TYPE_MAP, .field_count = 2, .fields = HEADER_FIELDS};
static const Field TEXT_HEADER_FIELDS[] = {{"key", &STRING_TYPE}, {"value", &STRING_TYPE}};
static const Type TEXT_HEADERS_TYPE = {TYPE_MAP, .field_count = 2, .fields = TEXT_HEADER_FIELDS};

static const Field LETTER_FIELDS[] = {
    [SOURCE_TABLE] = {"source_table", &STRING_TYPE},
    [SOURCE_NAME] = {"source_name", &STRING_TYPE},
    [SOURCE_PARTITION] = {"source_partition", &INT_TYPE},
    [SOURCE_POSITION] = {"source_position", &BIGINT_TYPE},
    [RECORD] = {"record", &BYTES_TYPE},
    [RECORD_KEY] = {"record_key", &BYTES_TYPE},
    [RECORD_HEADERS] = {"record_headers", &HEADERS_TYPE},
    [ROW_VALUES] = {"row_values", &STRING_TYPE},
    [KIND] = {"kind", &STRING_TYPE},
    [REASON] = {"reason", &STRING_TYPE},
    [ERROR_TIME] = {"error_time", &TIMESTAMP_LTZ3_TYPE},
};

const Type LETTER_TYPE = {TYPE_ROW, .field_count = COLUMN_COUNT, .fields = LETTER_FIELDS};

const Type *letter_field_type(size_t field, const Type *declared) {
    const Type *type = LETTER_FIELDS[field].type;
    if (field == RECORD_HEADERS &&
        type_is_text(declared->field_count ? declared->fields[1].type : declared))
        return &TEXT_HEADERS_TYPE;
    return type_is_binary(type) && type_is_text(declared) ? &STRING_TYPE : type;
}

typedef struct {
    Operator base;
    LIST(Letterbox *) boxes;
} LetterWriter;

static void report_totals(const Letterbox *box) {
    static const char *const subjects[] = {"undecodable record", "failed row", "late row"};
    Buffer counts = {0};
    for (size_t kind = 0; kind < LETTER_KINDS; kind++)
        if (box->counts[kind])
            buffer_printf(&counts, "%s%" PRIu64 " %s%s", counts.size ? ", " : "", box->counts[kind],
                          subjects[kind], plural(box->counts[kind]));
    if (counts.size)
        report_warning(box->writer->context.reporter, "table %s: sent to `%s` in all: %s",
                       box->route.source_table, box->route.errors_table, buffer_cstr(&counts));
    buffer_free(&counts);
}

static void writer_close(Operator *op) {
    LetterWriter *writer = (LetterWriter *)op;
    for (size_t i = 0; i < writer->boxes.count; i++) {
        report_totals(writer->boxes.items[i]);
        arena_free(&writer->boxes.items[i]->arena);
    }
}

Operator *dead_letters_open(const OperatorContext *context) {
    static const OperatorType type = {.push = ignore_rows, .close = writer_close};
    Operator *op = operator_new(&type, sizeof(LetterWriter), context);
    op->satisfied = true; /* It is no reason to read on once a LIMIT is reached. */
    return op;
}

Letterbox *letterbox_new(Operator *writer, LetterRoute route) {
    Letterbox *box = ARENA_NEW(&writer->arena, Letterbox);
    *box = (Letterbox){.route = route, .writer = writer};
    LIST_PUSH(&writer->arena, &((LetterWriter *)writer)->boxes, box);
    return box;
}

void letterbox_put(Letterbox *box, Letter letter) {
    Arena *arena = &box->arena;
    letter.reason = arena_str(arena, letter.reason);
    if (letter.values.data) letter.values = arena_str(arena, letter.values);
    LIST_PUSH(arena, &box->unsent, letter);
    box->counts[letter.kind]++;
    if (tally_add(&box->tally))
        report_warning(box->writer->context.reporter, "sent to `%s` (%" PRIu64 " so far): %s%s%.*s",
                       box->route.errors_table, box->tally.count,
                       origin_place(letter.origin, letter.position).text, letter.origin ? ": " : "",
                       STR_ARGS(letter.reason));
}

#define PUT(T, column, row, value)                                                                 \
    (COLUMN_VALUES(T, column)[row] = (value), bitmap_set((column)->validity, (row)))

static Str escape_non_text(Arena *arena, Str bytes) {
    if (!memchr(bytes.data, 0, bytes.size) && !u8_check((const uint8_t *)bytes.data, bytes.size))
        return bytes;
    Buffer text = {0};
    while (bytes.size) {
        int size = bytes.data[0] ? u8_mblen((const uint8_t *)bytes.data, bytes.size) : 0;
        if (size > 0) {
            buffer_append(&text, bytes.data, (size_t)size);
        } else {
            buffer_printf(&text, "\\x%02x", (unsigned char)bytes.data[0]);
        }
        bytes = str_from(bytes, (size_t)MAX(size, 1));
    }
    Str escaped = arena_str(arena, buffer_view(&text));
    buffer_free(&text);
    return escaped;
}

static void put_text(Arena *arena, Column *column, size_t row, Str text) {
    if (!text.data) return;
    PUT(Str, column, row, type_is_text(column->type) ? escape_non_text(arena, text) : text);
}

static void put_name(Arena *arena, Column *column, size_t row, const char *name) {
    put_text(arena, column, row, arena_str(arena, str_of(name)));
}

/* Of headers with one name, the last counts. */
static void put_headers(Arena *arena, Column *map, size_t row, const Original *record) {
    Column *names = &map->children[0], *values = &map->children[1];
    size_t start = names->rows;
    for (size_t i = 0; i < record->header_count; i++) {
        size_t at = start;
        while (at < names->rows &&
               !str_equal(COLUMN_VALUES(Str, names)[at], record->headers[i].name))
            at++;
        column_resize(arena, names, MAX(names->rows, at + 1));
        column_resize(arena, values, names->rows);
        put_text(arena, names, at, record->headers[i].name);
        bitmap_clear(values->validity, at);
        put_text(arena, values, at, record->headers[i].value);
    }
    PUT(Range, map, row, ((Range){start, names->rows - start}));
}

static void put_source(Arena *arena, Column *columns, size_t row, const Letter *letter) {
    const Original *record = letter->record;
    bool is_message = record && record->topic;
    put_name(arena, &columns[SOURCE_NAME], row, is_message ? record->topic : letter->origin->name);
    PUT(int64_t, &columns[SOURCE_POSITION], row, letter->position);
    if (record) put_text(arena, &columns[RECORD], row, record->bytes);
    if (!is_message) return;
    PUT(int32_t, &columns[SOURCE_PARTITION], row, record->partition);
    put_text(arena, &columns[RECORD_KEY], row, record->key);
    put_headers(arena, &columns[RECORD_HEADERS], row, record);
}

Status letterbox_send(Letterbox *box, Error *err) {
    Arena *arena = &box->arena;
    size_t rows = box->unsent.count;
    if (!rows) return OK;
    Column all = column_builder(arena, box->writer->context.output, NULL, rows);
    column_resize(arena, &all, rows);
    Column *columns = all.children;
    int64_t now_ms = clock_wall_ms();
    for (size_t row = 0; row < rows; row++) {
        const Letter *letter = &box->unsent.items[row];
        put_name(arena, &columns[SOURCE_TABLE], row, box->route.source_table);
        if (letter->origin) put_source(arena, columns, row, letter);
        put_text(arena, &columns[ROW_VALUES], row, letter->values);
        put_name(arena, &columns[KIND], row, letter_kind_names[letter->kind]);
        put_text(arena, &columns[REASON], row, letter->reason);
        PUT(int64_t, &columns[ERROR_TIME], row, now_ms);
    }
    Status status =
        operator_emit(box->writer, &(Batch){rows, COLUMN_COUNT, .columns = columns}, err);
    if (status != OK) error_context(err, "cannot write to the errors table");
    memset(&box->unsent, 0, sizeof box->unsent);
    arena_reset(arena);
    return status;
}

const uint64_t *dead_letter_counts(const Operator *head) {
    return head->diversions && head->diversions->boxes.count
               ? head->diversions->boxes.items[0]->counts
               : NULL;
}
