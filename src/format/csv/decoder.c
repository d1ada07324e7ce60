#include "format/csv/config.h"

#include "format/csv/convert.h"
#include "format/csv/layout.h"
#include "format/csv/record.h"
#include "format/csv/totals.h"
#include "format/row_guess.h"
#include "format/text_input.h"

#include <inttypes.h>
#include <limits.h>

typedef struct {
    Decoder base;
    const CsvConfig *config;
    const Reporter *reporter;
    Arena arena;
    CsvConverter converter;
    CsvIndex *index; /* From the first file on. */
    Str *fields;     /* Of one record. */
    RowGuess row_guess;

    /* Of the current file: */
    bool is_settled, is_in_long_line;
    CsvLayout layout;
    CsvDialect dialect;

    /* What has been said already. */
    bool told_header, told_spaces, told_short_line, told_empty_row, told_delimiter[UCHAR_MAX + 1];
    Tally titles, doubts, totals;
} CsvDecoder;

static void rows_reserve(CsvRows *rows, const Demand *demand, size_t capacity, Arena *arena) {
    CsvRows old = *rows;
    rows->capacity = capacity;
    rows->fields = ARENA_ARRAY(arena, Str *, rows->column_count);
    rows->records = arena_alloc(arena, capacity * sizeof(Str));
    rows->positions = arena_alloc(arena, capacity * sizeof(int64_t));
    for (size_t i = 0; i < rows->column_count; i++) {
        if (!demand_needed(demand_field(demand, i))) continue;
        rows->fields[i] = arena_alloc(arena, capacity * sizeof(Str));
        if (old.count) memcpy(rows->fields[i], old.fields[i], old.count * sizeof(Str));
    }
    if (!old.count) return;
    memcpy(rows->records, old.records, old.count * sizeof(Str));
    memcpy(rows->positions, old.positions, old.count * sizeof(int64_t));
}

static CsvRows rows_begin(const CsvDecoder *decoder, size_t capacity, Arena *arena) {
    CsvRows rows = {.column_count = decoder->converter.row->field_count};
    rows_reserve(&rows, decoder->converter.demand, capacity, arena);
    return rows;
}

static void rows_make_room(const CsvDecoder *decoder, CsvRows *rows, size_t max_rows,
                           Arena *arena) {
    if (rows->count == rows->capacity)
        rows_reserve(rows, decoder->converter.demand, MIN(2 * rows->capacity, max_rows), arena);
}

static void rows_add(CsvRows *rows, const CsvRecord *record, const Str *fields, int64_t position) {
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->fields[i])
            rows->fields[i][rows->count] = i < record->field_count ? fields[i] : (Str){0};
    rows->any_missing |= record->field_count < rows->column_count;
    rows->may_not_be_ascii = true;
    rows->records[rows->count] = record->text;
    rows->positions[rows->count++] = position;
}

/* `,,` is how a sink writes a row of NULLs, and how a spreadsheet, which also writes a header or
 * has a separator of its own, writes an empty row. */
static bool skips_empty_rows(const CsvDecoder *decoder) {
    const char *null_literal = decoder->config->null_literal;
    bool from_spreadsheet = decoder->layout.header_line || decoder->layout.delimiter;
    return from_spreadsheet && !(null_literal && !null_literal[0]);
}

static bool is_no_row(const CsvDecoder *decoder, const CsvRecord *record) {
    size_t columns = decoder->converter.row->field_count;
    if (record->kind != RECORD_FIELDS) return record->kind == RECORD_COMMENT;
    if (record->filled_count || columns == 1) return false;
    if (record->field_count == 1) return !str_trim(record->text).size;
    if (!csv_record_is_empty(&decoder->dialect, record)) return false;
    return record->field_count != columns || skips_empty_rows(decoder);
}

static COLD void describe_field_count(const CsvDecoder *decoder, const CsvRecord *record,
                                      Error *err) {
    size_t columns = decoder->converter.row->field_count;
    const char *prefix = decoder->converter.bad.spec.prefix;
    error_describe(err, ERR_DATA, NO_SPAN, "found %zu field%s, but the table has %zu column%s",
                   record->field_count, plural(record->field_count), columns, plural(columns));
    if (record->field_count == 1) {
        error_hint(err, "if fields are not separated by '%s', set '%sfield-delimiter'",
                   str_excerpt(decoder->dialect.delimiter).text, prefix);
    } else if (record->field_count > columns) {
        error_hint(err, "declare every field as a column, and quote text that holds a '%s'",
                   str_excerpt(decoder->dialect.delimiter).text);
    } else {
        error_hint(err, "'%sfail-on-missing-columns' = 'false' reads the rest as NULL", prefix);
    }
}

/* OK keeps the row, with NULL for what it lacks. */
static COLD Status check_short_record(CsvDecoder *decoder, const CsvRows *rows,
                                      const CsvRecord *record, int64_t position, Error *err) {
    if (decoder->config->fills_missing_fields) return OK;
    describe_field_count(decoder, record, err);
    for (size_t i = record->field_count; i < rows->column_count; i++)
        if (rows->fields[i])
            return csv_blame(&decoder->converter, record->text, position, (int)i, err);
    if (!decoder->told_short_line)
        report_warning(decoder->reporter, "%s: %s; the query does not read those that are missing",
                       csv_place(&decoder->converter, position).text, err->message);
    decoder->told_short_line = true;
    return OK;
}

static COLD void note_empty_row(CsvDecoder *decoder, int64_t position) {
    if (decoder->told_empty_row || decoder->config->null_literal) return;
    decoder->told_empty_row = true;
    report_note(decoder->reporter, "%s has only delimiters, and is read as a row of empty fields",
                csv_place(&decoder->converter, position).text);
}

static Status take_record(CsvDecoder *decoder, CsvRows *rows, const CsvRecord *record,
                          int64_t position, Error *err) {
    const CsvConfig *config = decoder->config;
    if (is_no_row(decoder, record)) return OK;
    if (record->kind == RECORD_BROKEN) {
        error_describe(err, ERR_DATA, NO_SPAN, "%s", record->problem);
        error_hint(err, "if quotes are plain text here, set '%sdisable-quote-character' = 'true'",
                   decoder->converter.bad.spec.prefix);
        return csv_blame(&decoder->converter, record->text, position, CSV_WHOLE_RECORD, err);
    }
    size_t counted = config->allows_trailing_delimiter ? record->filled_count : record->field_count;
    bool is_long = counted > rows->column_count && !config->ignores_extra_fields;
    bool is_short = record->field_count < rows->column_count;
    if (is_long || (is_short && config->fails_on_missing_fields)) {
        describe_field_count(decoder, record, err);
        return csv_blame(&decoder->converter, record->text, position, CSV_WHOLE_RECORD, err);
    }
    if (is_short) TRY(check_short_record(decoder, rows, record, position, err));
    if (record->field_count > 1 && csv_record_is_empty(&decoder->dialect, record))
        note_empty_row(decoder, position);
    rows_add(rows, record, decoder->fields, position);
    return OK;
}

/* A bad value comes before the broken record that ended the rows, so its error is the one told. */
static Status finish(CsvDecoder *decoder, const CsvRows *rows, Status cutting, Arena *arena,
                     Decoded *out, Error *err) {
    if (cutting == OK) return csv_convert(&decoder->converter, rows, arena, out, err);
    Error broken = *err;
    TRY(csv_convert(&decoder->converter, rows, arena, out, err));
    *err = broken;
    return cutting;
}

static void adopt_layout(CsvDecoder *decoder, CsvLayout layout) {
    decoder->layout = layout;
    decoder->dialect = decoder->config->dialect;
    if (layout.delimiter) decoder->dialect.delimiter = (Str){&decoder->layout.delimiter, 1};
    csv_converter_spell(&decoder->converter,
                        (SpellingClues){layout.decimal_mark, decoder->dialect.delimiter.data[0]});
    decoder->converter.doubtful_line = layout.doubtful_line;
}

static void report_layout(CsvDecoder *decoder, const Origin *file) {
    const CsvLayout *layout = &decoder->layout;
    const char *prefix = decoder->converter.bad.spec.prefix;
    bool *told_delimiter = &decoder->told_delimiter[(unsigned char)layout->delimiter];
    if (layout->delimiter && !*told_delimiter)
        report_note(decoder->reporter,
                    "%s: fields are separated by '%s', and numbers may have a decimal comma "
                    "('%sfield-delimiter' overrules this)",
                    file->name, str_excerpt(decoder->dialect.delimiter).text, prefix);
    *told_delimiter = true;
    if (layout->is_spaced && !decoder->told_spaces)
        report_warning(decoder->reporter,
                       "%s has a space after each delimiter, which is kept in text; "
                       "'%strim-spaces' = 'true' drops it",
                       file->name, prefix);
    decoder->told_spaces |= layout->is_spaced;
    if (!layout->header_line || !decoder->config->detects_header) return;
    if (layout->title.size && tally_add(&decoder->titles))
        report_note(decoder->reporter, "%s: skipped the title above line %" PRId64 ": %s",
                    file->name, layout->header_line, str_excerpt(layout->title).text);
    if (!decoder->told_header)
        report_note(decoder->reporter,
                    "%s spells the column names, so it is skipped as a header "
                    "('%signore-first-line' = 'false' reads it as a row)",
                    origin_place(file, layout->header_line).text, prefix);
    decoder->told_header = true;
}

static Status settle(CsvDecoder *decoder, FileInput *in, Arena *arena, Error *err) {
    CsvLayout layout;
    TRY(csv_layout_settle(&decoder->converter, in, arena, &layout, &decoder->is_settled, err));
    if (!decoder->is_settled) return text_input_check_unfinished(in, err);
    adopt_layout(decoder, layout);
    report_layout(decoder, in->origin);
    return OK;
}

/* Whether a record of many lines is the work of a stray quote: it has the wrong number of fields,
 * while its second line alone has the right one. */
static bool swallows_rows(const CsvDecoder *decoder, const CsvRecord *record, Str later_lines,
                          Arena *arena) {
    size_t columns = decoder->converter.row->field_count;
    if (record->filled_count > columns) {
        if (decoder->config->ignores_extra_fields) return false;
    } else if (record->field_count >= columns || decoder->config->fills_missing_fields) {
        return false;
    }
    return csv_first_line(&decoder->dialect, later_lines, arena).field_count == columns;
}

/* A quote that is not closed within the limit, or only by a later row's, costs just its line. */
static CsvRecord read_record(CsvDecoder *decoder, const FileInput *in, Arena *arena) {
    CsvRecord record = csv_record_read(&decoder->dialect, in->bytes, in->at_end, decoder->fields,
                                       decoder->converter.row->field_count, arena);
    bool is_endless = record.kind == RECORD_UNFINISHED && in->bytes.size > FORMAT_MAX_RECORD_BYTES;
    if (LIKELY(record.lines <= 1 && !is_endless)) return record;
    CsvRecord line = csv_first_line(&decoder->dialect, in->bytes, arena);
    if (line.kind != RECORD_BROKEN || line.size == in->bytes.size) return record;
    return is_endless || swallows_rows(decoder, &record, str_from(record.text, line.size), arena)
               ? line
               : record;
}

/* Under 'ignore-parse-errors' it gives what it can, as in Flink. */
static bool is_at_heading(const CsvDecoder *decoder, const FileInput *in) {
    return decoder->layout.is_heading && in->line == decoder->layout.doubtful_line &&
           decoder->config->detects_header && !decoder->config->ignores_errors;
}

static COLD Status refuse_heading(CsvDecoder *decoder, Str text, int64_t line, Error *err) {
    error_describe(err, ERR_DATA, NO_SPAN,
                   "this looks like a title, or a header with other names than the table's");
    return csv_blame(&decoder->converter, text, line, CSV_WHOLE_RECORD, err);
}

static Status cut_file(CsvDecoder *decoder, FileInput *in, size_t max_rows, CsvRows *rows,
                       Arena *arena, Error *err) {
    bool scans = csv_can_scan(&decoder->dialect);
    text_input_skip_long_line(in, &decoder->is_in_long_line);
    while (in->bytes.size && rows->count < max_rows) {
        rows_make_room(decoder, rows, max_rows, arena);
        bool is_heading = is_at_heading(decoder, in);
        if (scans && !is_heading &&
            decoder->converter.kernels->scan(&decoder->dialect, decoder->index, in, rows, arena))
            continue;
        CsvRecord record = read_record(decoder, in, arena);
        if (record.kind == RECORD_UNFINISHED)
            return text_input_reject_long_line(in, &decoder->converter.bad,
                                               &decoder->is_in_long_line, err);
        TRY(is_heading ? refuse_heading(decoder, record.text, in->line, err)
                       : take_record(decoder, rows, &record, in->line, err));
        in->bytes = str_from(in->bytes, record.size);
        in->line += record.lines;
    }
    return OK;
}

/* Whether the bytes give no row. A spreadsheet's empty rows do not. */
static bool is_filler(const CsvDecoder *decoder, Str bytes) {
    int delimiter = skips_empty_rows(decoder) ? decoder->dialect.delimiter.data[0] : '\n';
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] != '\n' && bytes.data[i] != '\r' && bytes.data[i] != delimiter)
            return false;
    return true;
}

/* Where other rows have such a label too, it is likely data. */
static COLD void warn_of_totals(CsvDecoder *decoder, const CsvRows *rows) {
    size_t last = rows->count - 1;
    for (size_t row = 0; row < last; row++)
        if (csv_is_total_row(rows->records[row])) return;
    if (!tally_add(&decoder->totals)) return;
    report_warning(decoder->reporter,
                   "%s looks like a row of totals, but is read as a row; "
                   "'%signore-total-row' = 'true' skips it",
                   csv_place(&decoder->converter, rows->positions[last]).text,
                   decoder->converter.bad.spec.prefix);
}

/* Takes out a last row of totals. It is left unread until the file is known to end there. */
static void drop_totals(CsvDecoder *decoder, FileInput *in, CsvRows *rows, Arena *arena) {
    if (!rows->count) return;
    Str record = rows->records[rows->count - 1];
    int64_t line = rows->positions[rows->count - 1];
    Str rest = {record.data, (size_t)(in->bytes.data + in->bytes.size - record.data)};
    if (!is_filler(decoder, str_from(rest, record.size))) return;
    TotalsVerdict verdict =
        csv_judge_totals(&decoder->converter, &decoder->layout, &decoder->dialect, record, arena);
    if (verdict == TOTALS_POSSIBLE) warn_of_totals(decoder, rows);
    if (verdict != TOTALS_CERTAIN) return;
    rows->count--;
    if (!in->at_end) {
        in->bytes = rest;
        in->line = line;
    } else if (decoder->config->detects_totals && tally_add(&decoder->totals)) {
        report_warning(
            decoder->reporter,
            "%s is skipped as a row of totals ('%signore-total-row' = 'false' reads it): %s",
            csv_place(&decoder->converter, line).text, decoder->converter.bad.spec.prefix,
            str_excerpt(record).text);
    }
}

static Status read_file(Decoder *base, FileInput *in, size_t max_rows, Arena *arena, Decoded *out,
                        Error *err) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    *out = (Decoded){0};
    decoder->converter.origin = in->origin;
    if (!decoder->is_settled) TRY(settle(decoder, in, arena, err));
    if (!decoder->is_settled) return OK;
    CsvRows rows = rows_begin(decoder, row_guess_room(decoder->row_guess, max_rows), arena);
    Status status = cut_file(decoder, in, max_rows, &rows, arena, err);
    row_guess_note(&decoder->row_guess, rows.count);
    if (status == OK) drop_totals(decoder, in, &rows, arena);
    status = finish(decoder, &rows, status, arena, out, err);
    bad_records_end_file(&decoder->converter.bad, rows.records, arena, out);
    TRY(status);
    bool kept_doubtful_line = out->rows && out->positions[0] == decoder->layout.doubtful_line;
    if (kept_doubtful_line && decoder->config->detects_header && tally_add(&decoder->doubts))
        report_warning(decoder->reporter,
                       "%s looks like a header or a title, but is read as a row; "
                       "'%signore-first-line' = 'true' skips it",
                       origin_place(in->origin, out->positions[0]).text,
                       decoder->converter.bad.spec.prefix);
    return OK;
}

static void begin_file(Decoder *base, Str saved) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    if (!decoder->index) decoder->index = NEW(CsvIndex);
    Reader reader = {.rest = saved};
    CsvLayout layout = {0};
    layout.delimiter = (char)reader_int(&reader);
    layout.header_line = reader_int(&reader);
    decoder->is_settled = !reader.damaged;
    layout.decimal_mark = (DecimalMark)reader_int(&reader); /* Older checkpoints end before it. */
    layout.is_dense = reader_int(&reader);
    decoder->is_in_long_line = reader_int(&reader);
    adopt_layout(decoder, layout);
}

static void save_file(const Decoder *base, Buffer *out) {
    const CsvDecoder *decoder = (const CsvDecoder *)base;
    if (!decoder->is_settled) return;
    buffer_put_int(out, decoder->layout.delimiter);
    buffer_put_int(out, decoder->layout.header_line);
    buffer_put_int(out, decoder->layout.decimal_mark);
    buffer_put_int(out, decoder->layout.is_dense);
    buffer_put_int(out, decoder->is_in_long_line);
}

/* A message is most often one record, but each line of it counts. */
static Status cut_messages(CsvDecoder *decoder, const MessageInput *in, CsvRows *rows, Arena *arena,
                           Error *err) {
    for (size_t i = 0; i < in->count; i++) {
        Str rest = in->messages[i];
        if (!rest.data) continue;
        if (str_starts_with(rest, UTF8_BYTE_ORDER_MARK))
            rest = str_from(rest, UTF8_BYTE_ORDER_MARK.size);
        do {
            CsvRecord record = csv_record_read(&decoder->dialect, rest, true, decoder->fields,
                                               rows->column_count, arena);
            rows_make_room(decoder, rows, SIZE_MAX, arena);
            TRY(take_record(decoder, rows, &record, (int64_t)i, err));
            rest = str_from(rest, record.size);
        } while (rest.size);
    }
    return OK;
}

static Status read_messages(Decoder *base, const MessageInput *in, Arena *arena, Decoded *out,
                            Error *err) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    decoder->converter.origin = in->origin;
    decoder->converter.message_positions = in->positions;
    CsvRows rows = rows_begin(decoder, in->count, arena);
    Status status =
        finish(decoder, &rows, cut_messages(decoder, in, &rows, arena, err), arena, out, err);
    bad_records_end_messages(&decoder->converter.bad, in, arena, out);
    return status;
}

static void close_decoder(Decoder *base) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    bad_records_close(&decoder->converter.bad);
    arena_free(&decoder->arena);
    free(decoder->index);
    free(decoder);
}

Decoder *csv_decoder_open(const FormatSpec *spec, const Demand *demand, const Reporter *reporter) {
    CsvDecoder *decoder = NEW(CsvDecoder);
    *decoder = (CsvDecoder){
        .base = {begin_file, save_file, read_file, read_messages, .close = close_decoder},
        .config = spec->config,
        .reporter = reporter,
    };
    decoder->converter = csv_converter(&decoder->arena, spec, demand, reporter);
    decoder->fields = ARENA_ARRAY(&decoder->arena, Str, spec->row->field_count);
    adopt_layout(decoder, (CsvLayout){0});
    return &decoder->base;
}
