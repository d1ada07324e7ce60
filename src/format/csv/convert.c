#include "format/csv/convert.h"

#include "base/cursor.h"
#include "format/text_input.h"

/* One column of a batch, on its way from text to values. */
typedef struct {
    CsvConverter *converter;
    const CsvRows *rows;
    size_t index;
    const Str *texts; /* NULL data is a NULL. */
    size_t count;     /* A failure lowers it to the bad row. */
    Column column;
    Arena *arena;
} Work;

CsvConverter csv_converter(Arena *arena, const FormatSpec *spec, const Demand *demand,
                           const Reporter *reporter) {
    const CsvConfig *config = spec->config;
    FieldReader **readers = ARENA_ARRAY(arena, FieldReader *, spec->row->field_count);
    for (size_t i = 0; i < spec->row->field_count; i++) {
        const Type *type = spec->row->fields[i].type;
        readers[i] = ARENA_ARRAY(arena, FieldReader, MAX(type->field_count, 1));
        if (!type_is_nested(type)) *readers[i] = field_reader(type, spec->rules);
        for (size_t k = 0; k < type->field_count; k++)
            readers[i][k] = field_reader(type->fields[k].type, spec->rules);
    }
    return (CsvConverter){.config = config,
                          .row = spec->row,
                          .demand = demand,
                          .kernels = csv_pick_kernels(),
                          .bad = bad_records_open(spec, reporter, config->ignores_errors),
                          .readers = readers};
}

void csv_converter_spell(CsvConverter *converter, SpellingClues clues) {
    for (size_t i = 0; i < converter->row->field_count; i++) {
        const Type *type = converter->row->fields[i].type;
        for (size_t k = 0; k < MAX(type->field_count, 1); k++)
            field_reader_spell(&converter->readers[i][k], converter->config->spelling, clues,
                               converter->bad.spec.prefix);
    }
}

bool csv_is_total_row(Str record) {
    cursor_take(&record, '"');
    size_t size = 0;
    while (size < record.size && !strchr(",;\t|\"", record.data[size])) size++;
    return is_total_label((Str){record.data, size});
}

Status csv_blame(CsvConverter *converter, Str record, int64_t position, int column, Error *err) {
    if (csv_is_total_row(record))
        error_hint(err, "this looks like a row of totals: remove it from the file");
    if (converter->doubtful_line && position == converter->doubtful_line) {
        Error cause = *err;
        error_hint(err, "%s%sif this line is a header, set '%signore-first-line' = 'true'",
                   cause.hint, cause.hint[0] ? "; " : "", converter->bad.spec.prefix);
    }
    Record place = {converter->origin, csv_position(converter, position), record};
    return column == CSV_WHOLE_RECORD ? bad_record(&converter->bad, place, err)
                                      : bad_value(&converter->bad, place, (size_t)column, err);
}

static inline bool means_null(const CsvConfig *config, Str text) {
    return !text.data || (config->empty_is_null && !text.size) ||
           (config->null_literal && str_equal(text, str_of(config->null_literal)));
}

static FieldStatus read_text(const CsvConverter *converter, FieldReader *reader, Str text,
                             Arena *arena, void *slot) {
    if (means_null(converter->config, text)) return FIELD_NULL;
    return reader->read(reader, text, arena, slot);
}

bool csv_field_is_readable(CsvConverter *converter, size_t column, Str text, Arena *arena) {
    if (type_is_nested(converter->row->fields[column].type)) return true;
    int128 slot;
    FieldStatus status = read_text(converter, converter->readers[column], text, arena, &slot);
    return status == FIELD_OK || status == FIELD_NULL || status == FIELD_AMBIGUOUS;
}

static Status blame_value(Work *work, size_t row, Error *err) {
    const CsvRows *rows = work->rows;
    Status status =
        csv_blame(work->converter, rows->records[row], rows->positions[row], (int)work->index, err);
    if (status != OK) work->count = row;
    return status;
}

static inline void mark_validity(Work *work, Column *column, size_t slot, bool valid) {
    if (!valid && !column->validity)
        column->validity = bitmap_make(work->arena, column->rows, true);
    if (column->validity) bitmap_put(column->validity, slot, valid);
}

/* Reads any text of `row` into a slot of the column or of its child, and sets the slot's bit. */
static NOINLINE Status read_slowly(Work *work, size_t row, FieldReader *reader, Str text,
                                   Column *column, size_t slot, Error *err) {
    FieldStatus status = read_text(work->converter, reader, text, work->arena,
                                   (char *)column->values + slot * reader->slot_size);
    bool is_garbled = status != FIELD_NULL && work->rows->may_not_be_ascii && !text_is_utf8(text);
    bool valid = status == FIELD_OK && !is_garbled;
    mark_validity(work, column, slot, valid);
    if (valid || status == FIELD_NULL) return OK;
    if (is_garbled) {
        text_not_utf8(text, err);
    } else {
        field_error(reader, status, work->converter->row->fields[work->index].name, text, err);
        if (is_placeholder(str_trim(text)))
            error_hint(err, "if it marks a missing value, set '%snull-literal' = '%s'",
                       work->converter->bad.spec.prefix, str_excerpt(text).text);
    }
    return blame_value(work, row, err);
}

static Status read_row_slowly(Work *work, size_t row, Error *err) {
    return read_slowly(work, row, work->converter->readers[work->index], work->texts[row],
                       &work->column, row, err);
}

/* Where the first has a space before it, the others are likely to. */
static const Str *without_spaces(const Work *work) {
    if (!work->count || !work->texts[0].size || *work->texts[0].data != ' ') return work->texts;
    Str *texts = arena_alloc(work->arena, work->count * sizeof *texts);
    for (size_t row = 0; row < work->count; row++) texts[row] = str_trim(work->texts[row]);
    return texts;
}

/* Reads the numbers that are short and plain, and returns the other rows, or NULL for all. */
static const uint64_t *read_plain_numbers(Work *work) {
    const CsvConverter *converter = work->converter;
    const FieldReader *reader = converter->readers[work->index];
    if (!type_is_number(work->column.type) || work->rows->any_missing) return NULL;
    char point = field_doubts_points(reader) ? ',' : '.';
    if (point == ',' && reader->marks.comma != MARK_STARTS_FRACTION) return NULL;
    uint64_t *others = bitmap_make(work->arena, work->count, true);
    converter->kernels->read_numbers(without_spaces(work), point, &work->column, others);
    const char *null_literal = converter->config->null_literal;
    if (null_literal && strpbrk(null_literal, "0123456789"))
        for (size_t row = 0; row < work->count; row++)
            if (means_null(converter->config, work->texts[row])) bitmap_set(others, row);
    return others;
}

static Status read_values(Work *work, Error *err) {
    FieldReader *reader = work->converter->readers[work->index];
    Column *column = &work->column;
    const bool may_be_empty = type_is_binary(column->type);
    const uint64_t *unread = read_plain_numbers(work);
    FOR_EACH_BIT (row, unread, work->count) {
        Str text = work->texts[row];
        if ((!text.size && !may_be_empty) || means_null(work->converter->config, text)) {
            mark_validity(work, column, row, false);
        } else if (UNLIKELY(field_read(reader, text, work->arena, column, row) != FIELD_OK)) {
            TRY(read_row_slowly(work, row, err));
        }
    }
    return OK;
}

static inline bool is_short_ascii(Str text) {
    uint64_t stops = simd_mask(simd_load(text.data)) | UINT64_C(1) << SIMD_BYTES;
    return (size_t)__builtin_ctzll(stops) >= text.size;
}

/* The fields are the values already, and most batches need no look at them. */
static Status read_strings(Work *work, Error *err) {
    const CsvConfig *config = work->converter->config;
    bool checks_text = work->rows->may_not_be_ascii;
    if (!checks_text && !work->rows->any_missing && !config->null_literal && !config->empty_is_null)
        return OK;
    for (size_t row = 0; row < work->count; row++) {
        Str text = work->texts[row];
        if (means_null(config, text)) {
            mark_validity(work, &work->column, row, false);
        } else if (checks_text && !is_short_ascii(text) && !text_is_utf8(text)) {
            TRY(read_row_slowly(work, row, err));
        }
    }
    return OK;
}

/* As str_split, for a separator of any length. */
static bool next_element(Str *rest, Str separator, Str *element) {
    if (!rest->data) return false;
    const char *end = memmem(rest->data, rest->size, separator.data, separator.size);
    *element = (Str){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? str_from(*rest, element->size + separator.size) : (Str){0};
    return true;
}

static Status read_array(Work *work, size_t row, Error *err) {
    Str rest = work->texts[row];
    if (!rest.data) return OK;
    Column *elements = work->column.children;
    size_t start = elements->rows;
    Str separator = str_of(work->converter->config->element_delimiter);
    for (Str element; work->texts[row].size && next_element(&rest, separator, &element);) {
        column_resize(work->arena, elements, elements->rows + 1);
        TRY(read_slowly(work, row, work->converter->readers[work->index], element, elements,
                        elements->rows - 1, err));
    }
    COLUMN_VALUES(Range, &work->column)[row] = (Range){start, elements->rows - start};
    bitmap_set(work->column.validity, row);
    return OK;
}

static Status read_struct(Work *work, size_t row, Error *err) {
    const Field *field = &work->converter->row->fields[work->index];
    Str rest = work->texts[row];
    if (!rest.size || means_null(work->converter->config, rest)) return OK;
    bitmap_set(work->column.validity, row);
    Str separator = str_of(work->converter->config->element_delimiter);
    size_t count = 0;
    for (Str part; next_element(&rest, separator, &part); count++) {
        if (count >= field->type->field_count) continue;
        Column *child = &work->column.children[count];
        FieldReader *reader = &work->converter->readers[work->index][count];
        if (!column_is_absent(child)) TRY(read_slowly(work, row, reader, part, child, row, err));
    }
    if (count == field->type->field_count) return OK;
    error_describe(err, ERR_DATA, NO_SPAN, "`%s` is a ROW of %zu fields, but its text has %zu",
                   field->name, field->type->field_count, count);
    return blame_value(work, row, err);
}

static Status read_nested(Work *work, const Type *type, const Demand *demand, Error *err) {
    work->column = column_builder(work->arena, type, demand, work->count);
    column_resize(work->arena, &work->column, work->count);
    for (size_t row = 0; row < work->count; row++)
        TRY((type->kind == TYPE_ROW ? read_struct : read_array)(work, row, err));
    return OK;
}

static Status read_column(Work *work, Error *err) {
    const Type *type = work->converter->row->fields[work->index].type;
    if (type_is_nested(type))
        return read_nested(work, type, demand_field(work->converter->demand, work->index), err);
    if (type_is_text(type)) {
        work->column = (Column){type, work->count, .values = work->rows->fields[work->index]};
        return read_strings(work, err);
    }
    work->column = column_flat(work->arena, type, work->count);
    return read_values(work, err);
}

static void cut_to(Column *column, size_t rows) {
    if (column_is_absent(column)) return;
    column->rows = rows;
    for (size_t i = 0; column->type->kind == TYPE_ROW && i < column->type->field_count; i++)
        cut_to(&column->children[i], rows);
}

/* After a failure the other columns go on up to its row, so the earliest bad value is reported. */
Status csv_convert(CsvConverter *converter, const CsvRows *rows, Arena *arena, Decoded *out,
                   Error *err) {
    *out = (Decoded){.rows = rows->count,
                     .columns = ARENA_ARRAY(arena, Column, rows->column_count),
                     .positions = rows->positions};
    Status status = OK;
    for (size_t i = 0; i < rows->column_count; i++) {
        if (!rows->fields[i]) continue;
        Work work = {converter, rows, i, rows->fields[i], out->rows, .arena = arena};
        if (read_column(&work, err) != OK) status = ERR_DATA;
        out->columns[i] = work.column;
        out->rows = work.count;
    }
    for (size_t i = 0; status != OK && i < rows->column_count; i++)
        cut_to(&out->columns[i], out->rows);
    return status;
}
