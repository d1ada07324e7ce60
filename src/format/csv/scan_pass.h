/* scan_pass.h: the scan of scan.h, which is compiled once for each set of kernels.h. */
#pragma once

#include "base/block.h"
#include "format/csv/record.h"
#include "format/csv/scan.h"

/* What a pass over the text found. */
typedef struct {
    size_t line_count, field_count, break_count; /* A line goes on past a break. */
    bool is_cut_short; /* By something that only csv_record_read understands. */
    bool has_quotes, has_doubled_quotes, has_returns, has_high_bytes;
} Survey;

/* What the last byte of the block before was. Each is 0 or 1, but `inside`, which is 0 or ~0. */
typedef struct {
    uint64_t inside, separator, closing_quote, carriage_return;
} Carry;

/* For a block with quotes, CRs or escapes: drops the quoted separators, and returns the bytes that
 * make a record other than ordinary. */
static ALWAYS_INLINE uint64_t resolve(uint64_t quotes, uint64_t returns, uint64_t newlines,
                                      uint64_t *separators, Carry *carry, Survey *survey) {
    uint64_t inside = running_parity(quotes) ^ carry->inside;
    uint64_t opening = quotes & inside;
    uint64_t closing = quotes & ~inside;
    *separators &= ~inside;
    uint64_t after_separator = *separators << 1 | carry->separator;
    uint64_t after_closing = closing << 1 | carry->closing_quote;
    uint64_t after_return = returns << 1 | carry->carriage_return;
    *carry = (Carry){.inside = -(inside >> 63),
                     .closing_quote = closing >> 63,
                     .carriage_return = returns >> 63};
    survey->has_quotes |= quotes != 0;
    survey->has_doubled_quotes |= (opening & after_closing) != 0;
    survey->has_returns |= returns != 0;
    return (opening & ~(after_separator | after_closing)) |
           (after_closing & ~(*separators | opening | returns)) | (after_return & ~newlines);
}

static ALWAYS_INLINE Needle needle_of(int byte) {
    Needle needle;
    memset(&needle, byte, sizeof needle);
    return needle;
}

static ALWAYS_INLINE Matches matches_of(Block block, int byte) {
    Needle needle = needle_of(byte);
    return equal(block, &needle);
}

/* Lists where fields start, until it has `max_lines` lines or the index is full. */
static Survey survey_text(const CsvDialect *dialect, Str text, size_t max_lines, CsvIndex *index) {
    const int delimiter = dialect->delimiter.data[0];
    const bool has_quote = dialect->quote >= 0, has_escape = dialect->escape >= 0;
    const int quote = has_quote ? dialect->quote : '\r';
    const int escape = has_escape ? dialect->escape : '\r';
    const Needle zero = needle_of(0);
    Survey survey = {0};
    Carry carry = {.separator = 1};
    Bits high_bytes = 0, is_unresolved = 0;
    uint32_t *starts = index->field_starts;
    *starts++ = 0;
    for (size_t at = 0; at < text.size; at += BLOCK_BYTES) {
        Block block = block_load(text.data + at);
        high_bytes |= bits_of(below(block, &zero));
        Bits newlines = bits_of(matches_of(block, '\n'));
        Bits separators = bits_of(matches_of(block, delimiter)) | newlines;
        Matches returns = matches_of(block, '\r'), quotes = matches_of(block, quote);
        Matches escapes = matches_of(block, escape);
        Bits odd = 0;
        if (bits_of(either(either(returns, quotes), escapes)) | is_unresolved) {
            odd = (has_escape ? bits_of(escapes) : 0) |
                  resolve(has_quote ? bits_of(quotes) : 0, bits_of(returns), newlines, &separators,
                          &carry, &survey);
            Bits breaks = newlines & ~separators;
            newlines &= separators;
            if (breaks) {
                uint32_t *end = add_tokens(index->breaks + survey.break_count, at, breaks);
                survey.break_count = (size_t)(end - index->breaks);
                if (survey.break_count > CSV_SCAN_MAX_BREAKS)
                    text.size = MIN(text.size, at + BLOCK_BYTES);
            }
            is_unresolved = carry.inside | carry.closing_quote | carry.carriage_return;
        }
        carry.separator = separators >> 63;
        size_t left = text.size - at;
        if (UNLIKELY(odd || left < BLOCK_BYTES)) {
            Bits live = left < BLOCK_BYTES ? ((Bits)1 << left) - 1 : UINT64_MAX;
            survey.is_cut_short = odd & live;
            separators &= live & before_first(odd);
            newlines &= separators;
        }
        starts = add_tokens(starts, at + 1, separators);
        survey.line_count += (size_t)__builtin_popcountll(newlines);
        if (odd || survey.line_count >= max_lines ||
            starts > index->field_starts + CSV_SCAN_MAX_FIELDS)
            break;
    }
    survey.field_count = (size_t)(starts - index->field_starts) - 1;
    survey.has_high_bytes = high_bytes;
    return survey;
}

/* The lines that were surveyed. */
typedef struct {
    const char *text;
    const uint32_t *starts; /* Of their fields. */
    size_t columns, count;
    size_t least_bytes; /* A shorter one may be empty: its delimiters, a CR and the newline. */
} Lines;

/* Whether each ends after as many fields as a row has. No newline is then left to lie inside one.
 */
static bool are_all_rows(Lines lines) {
    const uint32_t *start = lines.starts;
    for (size_t row = 0; row < lines.count; row++, start += lines.columns) {
        size_t next = start[lines.columns];
        if (UNLIKELY(lines.text[next - 1] != '\n' || next - *start < lines.least_bytes))
            return false;
    }
    return true;
}

/* How many come before the first that is not the shape of a row. */
static size_t count_leading_rows(Lines lines) {
    const uint32_t *start = lines.starts;
    for (size_t row = 0; row < lines.count; row++, start += lines.columns) {
        size_t fields = 1;
        while (lines.text[start[fields] - 1] != '\n') fields++;
        if (fields != lines.columns || start[fields] - *start < lines.least_bytes) return row;
    }
    return lines.count;
}

static size_t count_before_comment(Lines lines) {
    for (size_t row = 0; row < lines.count; row++) {
        char first = lines.text[lines.starts[row * lines.columns]];
        if (first == '#' || first == ' ') return row;
    }
    return lines.count;
}

/* The text of `width` fields of each line, from `column` on. */
static ALWAYS_INLINE void cut_spans(Lines lines, size_t column, size_t width, Str *restrict out) {
    const uint32_t *start = lines.starts + column;
#pragma GCC unroll 4
    for (size_t row = 0; row < lines.count; row++, start += lines.columns)
        out[row] = (Str){lines.text + *start, start[width] - *start - 1};
}

static void drop_returns(Str *texts, size_t count) {
    for (Str *text = texts; text < texts + count; text++)
        text->size -= text->size && text->data[text->size - 1] == '\r';
}

static ALWAYS_INLINE bool holds_byte(Str text, int byte) {
    for (size_t at = 0;; at += BLOCK_BYTES) {
        Bits found = bits_of(matches_of(block_load(text.data + at), byte));
        if (found || text.size - at <= BLOCK_BYTES) return at + first_bit(found) < text.size;
    }
}

static void drop_quotes(const CsvDialect *dialect, const Survey *survey, Str *fields, size_t count,
                        Arena *arena) {
    const int quote = dialect->quote;
    for (Str *field = fields; field < fields + count; field++) {
        size_t quoted = *field->data == quote;
        *field = (Str){field->data + quoted, field->size - 2 * quoted};
    }
    for (Str *field = fields; survey->has_doubled_quotes && field < fields + count; field++)
        if (holds_byte(*field, quote)) *field = csv_unescape(dialect, *field, true, arena);
}

/* Gives each row the number of its first line, and returns the one that follows them. */
static int64_t number_rows(Lines lines, const uint32_t *breaks, size_t break_count, int64_t line,
                           int64_t *positions) {
    if (!break_count) {
        for (size_t row = 0; row < lines.count; row++) positions[row] = line++;
        return line;
    }
    const uint32_t *end = breaks + break_count;
    for (size_t row = 0; row < lines.count; row++) {
        positions[row] = line++;
        for (; breaks < end && *breaks < lines.starts[(row + 1) * lines.columns]; breaks++) line++;
    }
    return line;
}

static void add_rows(const CsvDialect *dialect, const Survey *survey, Lines lines, CsvRows *rows,
                     Arena *arena) {
    Str *records = rows->records + rows->count;
    cut_spans(lines, 0, lines.columns, records);
    if (survey->has_returns) drop_returns(records, lines.count);
    for (size_t column = 0; column < lines.columns; column++) {
        if (!rows->fields[column]) continue;
        Str *fields = rows->fields[column] + rows->count;
        cut_spans(lines, column, 1, fields);
        if (survey->has_returns && column + 1 == lines.columns) drop_returns(fields, lines.count);
        if (survey->has_quotes) drop_quotes(dialect, survey, fields, lines.count, arena);
    }
    rows->count += lines.count;
    rows->may_not_be_ascii |= survey->has_high_bytes;
}

static size_t scan_records(const CsvDialect *dialect, CsvIndex *index, FileInput *in, CsvRows *rows,
                           Arena *arena) {
    const size_t columns = rows->column_count;
    const size_t max_lines = MIN(MAX(index->reach, 1), rows->capacity - rows->count);
    Str text = {in->bytes.data, MIN(in->bytes.size, FORMAT_MAX_RECORD_BYTES)};
    Survey survey = survey_text(dialect, text, max_lines, index);
    /* In one column, an empty line is a row like any. */
    Lines lines = {text.data, index->field_starts, columns, survey.line_count,
                   .least_bytes = columns > 1 || dialect->has_comments ? columns + 2 : 0};
    if (survey.field_count < lines.count * columns || !are_all_rows(lines))
        lines.count = count_leading_rows(lines);
    if (dialect->has_comments) lines.count = count_before_comment(lines);
    bool met_odd_record = survey.is_cut_short || lines.count < survey.line_count;
    index->reach = MIN(2 * (met_odd_record ? lines.count : MAX(index->reach, lines.count)),
                       CSV_SCAN_MAX_FIELDS);
    lines.count = MIN(lines.count, rows->capacity - rows->count);
    if (!lines.count) return 0;
    in->line = number_rows(lines, index->breaks, survey.break_count, in->line,
                           rows->positions + rows->count);
    add_rows(dialect, &survey, lines, rows, arena);
    in->bytes = str_from(in->bytes, lines.starts[lines.count * columns]);
    return lines.count;
}
