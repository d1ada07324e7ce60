#include "format/csv/layout.h"

#include "format/csv/record.h"
#include "format/text_input.h"

#include <ctype.h>

enum { MAX_LINES = 32, MAX_BYTES = 1 << 20, MAX_CANDIDATES = 4 };

/* What a line is under one delimiter, from the least telling to the most. */
typedef enum {
    LINE_BLANK,
    LINE_OTHER,
    LINE_SHAPED, /* It has the table's number of fields, but they do not convert. */
    LINE_SPARSE, /* A row with one field filled in, or a title that a spreadsheet has padded. */
    LINE_ROW,
    LINE_REORDERED_HEADER,
    LINE_HEADER,
} LineKind;

typedef struct {
    CsvDialect dialect;
    size_t rows, shaped_lines;
} Candidate;

typedef struct {
    CsvConverter *converter;
    Arena *arena;
    Str *fields;
    Candidate candidates[MAX_CANDIDATES]; /* The first is the default. */
    size_t candidate_count;
    FileInput rest;
    bool is_window; /* `rest` ends at MAX_BYTES, before the bytes do. */
} Sniffer;

/* A line, under the delimiter that makes the most of it. */
typedef struct {
    CsvRecord record;
    LineKind kind;
    const Candidate *candidate;
    size_t words_for_values; /* Fields that do not convert, and mark no missing value. */
} Line;

static Str skip_word_breaks(Str text) {
    while (text.size &&
           (text.data[0] == '_' || text.data[0] == '-' || (unsigned char)text.data[0] <= ' '))
        text = str_from(text, 1);
    return text;
}

/* "Sensor ID" spells sensor_id. */
static bool spells(Str text, const char *column) {
    for (Str name = str_of(column);; text = str_from(text, 1), name = str_from(name, 1)) {
        text = skip_word_breaks(text);
        name = skip_word_breaks(name);
        if (!text.size || !name.size) return text.size == name.size;
        if (!str_equal_nocase((Str){text.data, 1}, (Str){name.data, 1})) return false;
    }
}

static LineKind header_kind(const Type *row, const Str *fields) {
    LineKind kind = LINE_HEADER;
    for (size_t i = 0; i < row->field_count; i++) {
        if (spells(fields[i], row->fields[i].name)) continue;
        size_t place = 0;
        while (place < row->field_count && !spells(fields[place], row->fields[i].name)) place++;
        if (place == row->field_count) return LINE_OTHER;
        kind = LINE_REORDERED_HEADER;
    }
    return kind;
}

static LineKind classify(Sniffer *sniffer, Line *line) {
    const CsvRecord *record = &line->record;
    CsvConverter *converter = sniffer->converter;
    size_t columns = converter->row->field_count;
    if (record->kind != RECORD_FIELDS)
        return record->kind == RECORD_COMMENT ? LINE_BLANK : LINE_OTHER;
    if (!record->filled_count && columns > 1) return LINE_BLANK;
    bool has_extras = record->filled_count > columns && !converter->config->ignores_extra_fields;
    if (record->field_count < columns || has_extras) return LINE_OTHER;
    if (converter->config->detects_header && record->filled_count) {
        LineKind header = header_kind(converter->row, sniffer->fields);
        if (header != LINE_OTHER) return header;
    }
    size_t filled = 0;
    bool all_readable = true;
    for (size_t i = 0; i < columns; i++) {
        Str text = str_trim(sniffer->fields[i]);
        bool is_readable = csv_field_is_readable(converter, i, sniffer->fields[i], sniffer->arena);
        all_readable &= is_readable;
        line->words_for_values += !is_readable && !is_placeholder(text);
        filled += text.size > 0;
    }
    if (!all_readable) return LINE_SHAPED;
    return filled > 1 || columns == 1 ? LINE_ROW : LINE_SPARSE;
}

/* Reads the next line under each delimiter. False if there is no whole one. */
static bool next_line(Sniffer *sniffer, bool counts, Line *best) {
    FileInput *rest = &sniffer->rest;
    if (!rest->bytes.size) return false;
    Candidate tallied[MAX_CANDIDATES];
    bool is_blank = false;
    *best = (Line){0};
    for (size_t i = 0; i < sniffer->candidate_count; i++) {
        Line line = {.candidate = &sniffer->candidates[i]};
        const CsvDialect *dialect = &line.candidate->dialect;
        line.record = csv_record_read(dialect, rest->bytes, rest->at_end, sniffer->fields,
                                      sniffer->converter->row->field_count, sniffer->arena);
        if (line.record.kind == RECORD_UNFINISHED) return false;
        line.kind = classify(sniffer, &line);
        is_blank |= line.kind == LINE_BLANK;
        tallied[i] = *line.candidate;
        tallied[i].rows += line.kind == LINE_ROW;
        tallied[i].shaped_lines += line.kind >= LINE_SHAPED;
        if (!i || line.kind > best->kind) *best = line;
    }
    if (is_blank) best->kind = LINE_BLANK;
    if (counts) memcpy(sniffer->candidates, tallied, sniffer->candidate_count * sizeof *tallied);
    rest->bytes = str_from(rest->bytes, best->record.size);
    rest->line += best->record.lines;
    return true;
}

static int compare_evidence(const Candidate *a, const Candidate *b) {
    if (a->rows != b->rows) return a->rows > b->rows ? 1 : -1;
    return (a->shaped_lines > b->shaped_lines) - (a->shaped_lines < b->shaped_lines);
}

/* The first of the candidates with the most evidence. *rival is another with as much, or NULL. */
static const Candidate *leader(const Sniffer *sniffer, const Candidate **rival) {
    const Candidate *best = sniffer->candidates;
    *rival = NULL;
    for (size_t i = 1; i < sniffer->candidate_count; i++) {
        int order = compare_evidence(&sniffer->candidates[i], best);
        if (order > 0) best = &sniffer->candidates[i];
        if (order >= 0) *rival = order ? NULL : &sniffer->candidates[i];
    }
    return best;
}

static bool has_column(const Type *row, bool (*test)(const Type *)) {
    for (size_t i = 0; i < row->field_count; i++)
        if (test(row->fields[i].type)) return true;
    return false;
}

static bool has_fraction(const Type *type) {
    return type_is_floating(type) || type->kind == TYPE_DECIMAL;
}

static void offer_delimiters(Sniffer *sniffer) {
    static const char others[] = ";\t|";
    const CsvConfig *config = sniffer->converter->config;
    const Type *row = sniffer->converter->row;
    for (const char *other = others; *other && row->field_count > 1; other++) {
        if (*other == config->dialect.quote || *other == config->dialect.escape) continue;
        if (has_column(row, type_is_nested) && strchr(config->element_delimiter, *other)) continue;
        Candidate *candidate = &sniffer->candidates[sniffer->candidate_count++];
        candidate->dialect = config->dialect;
        candidate->dialect.delimiter = (Str){other, 1};
    }
}

/* Excel's "sep=;". False if the line is not whole yet. */
static bool take_separator_line(Sniffer *sniffer, Str *delimiter) {
    FileInput *rest = &sniffer->rest;
    const CsvDialect whole_line = {STR("\n"), CSV_NO_CHARACTER, CSV_NO_CHARACTER, false, false};
    CsvRecord line = csv_record_read(&whole_line, rest->bytes, rest->at_end, NULL, 0, NULL);
    if (line.kind == RECORD_UNFINISHED) return rest->bytes.size > MAX_BYTES;
    Str start = STR("sep=");
    if (line.text.size != start.size + 1 || !str_starts_with(line.text, start)) return true;
    unsigned char named = (unsigned char)line.text.data[start.size];
    if (named != '\t' && (!ispunct(named) || named == '"')) return true;
    *delimiter = str_from(line.text, start.size);
    rest->bytes = str_from(rest->bytes, line.size);
    rest->line++;
    return true;
}

static Status refuse_order(const Sniffer *sniffer, const Line *line, int64_t number, Error *err) {
    error_describe(
        err, ERR_DATA, NO_SPAN, "%s: the header has the table's columns in another order: %s",
        origin_place(sniffer->rest.origin, number).text, str_excerpt(line->record.text).text);
    error_hint(err,
               "CSV fields are read by position: declare the columns in the file's order, or set "
               "'%signore-first-line' = 'true' to keep the table's",
               sniffer->converter->bad.spec.prefix);
    return ERR_DATA;
}

static Status refuse_tie(const Sniffer *sniffer, const Candidate *rival, Error *err) {
    Excerpt other = str_excerpt(rival->dialect.delimiter);
    error_describe(err, ERR_DATA, NO_SPAN,
                   "%s has two readings: separated by commas, or by '%s' with decimal commas",
                   sniffer->rest.origin->name, other.text);
    error_hint(err, "set '%sfield-delimiter' to ',' or '%s'", sniffer->converter->bad.spec.prefix,
               other.text);
    return ERR_DATA;
}

static char delimiter_of(const Sniffer *sniffer, const Candidate *candidate) {
    bool is_given = sniffer->converter->config->delimiter_option;
    return is_given || str_equal(candidate->dialect.delimiter, STR(","))
               ? '\0'
               : candidate->dialect.delimiter.data[0];
}

/* Whether some word of the text starts with a digit. */
static bool has_number(Str text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char before = i ? (unsigned char)text.data[i - 1] : ' ';
        if (is_digit(text.data[i]) && !isalnum(before) && before != '_') return true;
    }
    return false;
}

/* Whether a file's first line, with no matching header below it, looks like a header or a title. */
static bool is_doubtful(const Sniffer *sniffer, const Line *line) {
    const Type *row = sniffer->converter->row;
    if (line->kind == LINE_SPARSE)
        return line->record.filled_count == 1 && type_is_text(row->fields[0].type) &&
               row->field_count > 2;
    return line->kind == LINE_OTHER ||
           (line->kind == LINE_SHAPED && !has_number(line->record.text));
}

/* Whether a doubtful line above rows is beyond doubt: words where several values belong, or a lone
 * text that is far too short for a row, or that a blank line sets apart. */
static bool is_heading(const Sniffer *sniffer, const Line *line, bool is_set_apart) {
    const CsvConverter *converter = sniffer->converter;
    if (line->words_for_values > 1) return true;
    if (line->record.filled_count != 1 || converter->config->fills_missing_fields) return false;
    return is_set_apart || (line->record.field_count == 1 && converter->row->field_count > 2);
}

static bool may_grow(const Sniffer *sniffer) {
    return !sniffer->rest.at_end && !sniffer->is_window;
}

/* Looks for a header above the first row, and else for the delimiter that gives rows. The default
 * wins with one row more than the others; another delimiter needs two rows. */
static Status read_top(Sniffer *sniffer, FileInput *first_row, CsvLayout *out, bool *settled,
                       Error *err) {
    const Candidate *rival;
    const Candidate *best = leader(sniffer, &rival);
    Line first = {0};
    bool is_set_apart = false;
    for (size_t count = 0; count < MAX_LINES; count++) {
        int64_t number = sniffer->rest.line;
        Line line;
        if (!next_line(sniffer, true, &line)) {
            if (may_grow(sniffer)) return OK;
            break;
        }
        if (line.kind == LINE_REORDERED_HEADER && !best->rows)
            return refuse_order(sniffer, &line, number, err);
        if (line.kind == LINE_HEADER && !best->rows) {
            *out = (CsvLayout){delimiter_of(sniffer, line.candidate), number,
                               .title = first.record.text};
            *first_row = sniffer->rest;
            *settled = true;
            return OK;
        }
        if (number == out->doubtful_line + first.record.lines)
            is_set_apart = line.kind == LINE_BLANK;
        if (first.kind == LINE_BLANK && line.kind != LINE_BLANK) {
            first = line;
            if (!out->header_line && is_doubtful(sniffer, &line)) out->doubtful_line = number;
        }
        best = leader(sniffer, &rival);
        if (!rival && best->rows > (best != sniffer->candidates)) break;
    }
    bool default_ties = rival && best == sniffer->candidates && best->rows;
    if (default_ties && has_column(sniffer->converter->row, has_fraction))
        return refuse_tie(sniffer, rival, err);
    out->delimiter = delimiter_of(sniffer, rival ? sniffer->candidates : best);
    out->is_heading = out->doubtful_line && best->rows && is_heading(sniffer, &first, is_set_apart);
    *settled = true;
    return OK;
}

/* For 'ignore-first-line': passes one record, however long. False if it is not whole yet. */
static bool skip_header(Sniffer *sniffer, CsvLayout *out) {
    Line line;
    do {
        out->header_line = sniffer->rest.line;
        if (!next_line(sniffer, false, &line)) return sniffer->rest.at_end;
    } while (line.record.kind == RECORD_COMMENT);
    return true;
}

static void study_row(const Sniffer *sniffer, const CsvRecord *record, CsvLayout *out) {
    const Type *row = sniffer->converter->row;
    bool has_text = false;
    out->is_spaced = true;
    bool is_dense = record->field_count >= row->field_count;
    for (size_t i = 0; i < MIN(row->field_count, record->field_count); i++) {
        const Type *type = row->fields[i].type;
        if (!out->decimal_mark && type_is_number(type))
            out->decimal_mark = number_decimal_mark(sniffer->fields[i]);
        is_dense &= str_trim(sniffer->fields[i]).size > 0;
        has_text |= i && type_is_text(type);
        out->is_spaced &= !i || str_starts_with(sniffer->fields[i], STR(" "));
    }
    out->is_dense |= is_dense;
    out->is_spaced &= has_text && record->field_count > 2;
}

/* Learns from the first row. Where semicolons were detected, 1.234 may well be a thousand and more,
 * so it is worth waiting for a row that tells. False if that takes more bytes. */
static bool study_rows(Sniffer *sniffer, CsvLayout *out) {
    const Type *row = sniffer->converter->row;
    CsvDialect dialect = sniffer->converter->config->dialect;
    if (out->delimiter) dialect.delimiter = (Str){&out->delimiter, 1};
    bool looks_on = out->delimiter == ';' && has_column(row, has_fraction);
    Str rest = sniffer->rest.bytes;
    for (size_t count = 0; count < MAX_LINES; count++) {
        if (!rest.size) return !may_grow(sniffer);
        CsvRecord record = csv_record_read(&dialect, rest, sniffer->rest.at_end, sniffer->fields,
                                           row->field_count, sniffer->arena);
        if (record.kind == RECORD_UNFINISHED) return !may_grow(sniffer);
        rest = str_from(rest, record.size);
        if (record.kind == RECORD_FIELDS) study_row(sniffer, &record, out);
        bool is_blank =
            record.kind == RECORD_COMMENT || (!record.text.size && row->field_count > 1);
        if (!is_blank && (out->decimal_mark || !looks_on)) break;
    }
    return true;
}

Status csv_layout_settle(CsvConverter *converter, FileInput *in, Arena *arena, CsvLayout *out,
                         bool *settled, Error *err) {
    const CsvConfig *config = converter->config;
    Sniffer sniffer = {
        .converter = converter,
        .arena = arena,
        .fields = ARENA_ARRAY(arena, Str, converter->row->field_count),
        .candidates = {{.dialect = config->dialect}},
        .candidate_count = 1,
        .rest = *in,
    };
    *out = (CsvLayout){0};
    *settled = false;
    if (!text_input_can_begin(in)) return OK;
    TRY(text_input_begin(&sniffer.rest, err));
    Str named = {0};
    if (!take_separator_line(&sniffer, &named)) return OK;
    if (!config->delimiter_option && named.size) sniffer.candidates[0].dialect.delimiter = named;
    if (!config->delimiter_option && !named.size) offer_delimiters(&sniffer);
    if (config->skips_first_line && !skip_header(&sniffer, out)) return OK;

    FileInput first_row = sniffer.rest;
    sniffer.is_window = sniffer.rest.bytes.size > MAX_BYTES;
    if (sniffer.is_window) {
        sniffer.rest.bytes.size = MAX_BYTES;
        sniffer.rest.at_end = false;
    }
    TRY(read_top(&sniffer, &first_row, out, settled, err));
    if (!*settled) return OK;
    const char *end = sniffer.rest.bytes.data + sniffer.rest.bytes.size;
    sniffer.rest.bytes = (Str){first_row.bytes.data, (size_t)(end - first_row.bytes.data)};
    *settled = study_rows(&sniffer, out);
    if (!*settled) return OK;
    in->bytes = str_from(in->bytes, (size_t)(first_row.bytes.data - in->bytes.data));
    in->line = first_row.line;
    return OK;
}
