/* scan_pass.h: the scan of scan.h, which is compiled once for each set of kernels.h. */
#pragma once

#include "base/block.h"
#include "format/csv/record.h"
#include "format/csv/scan.h"

/* What a pass over the text found. */
typedef struct {
    size_t line_count, field_count; /* A line goes on past a quoted newline. */
    bool is_cut_short;              /* By something that only csv_record_read understands. */
    bool has_quotes, has_doubled_quotes, has_breaks, has_returns, has_high_bytes;
} Survey;

/* What the last byte of the block before was. Each is 0 or 1, but `inside`, which is 0 or ~0. */
typedef struct {
    Bits inside, separator, closing_quote, carriage_return;
    Bits escaped; /* In a field that has shown a doubled quote. */
} Carry;

/* A survey under way. What the dialect lacks is sought as a CR, and masked out. */
typedef struct {
    Needle newline, carriage_return, zero, delimiter, quote, escape;
    Bits quote_mask, escape_mask;
    Str text;
    size_t max_lines;
    uint32_t *starts, *starts_limit;
    Carry carry;
    size_t line_count, break_count;
    Bits odd, quotes, doubled_quotes, returns, high_bytes; /* Of all blocks, merged. */
} Surveyor;

static ALWAYS_INLINE Needle needle_of(int byte) {
    Needle needle;
    memset(&needle, byte, sizeof needle);
    return needle;
}

/* Drops the quoted separators, and returns the bytes that make a record other than ordinary. */
static ALWAYS_INLINE Bits resolve(Surveyor *surveyor, Block block, Bits newlines, Bits *separators,
                                  CsvQuoting *quoting) {
    const Carry carry = surveyor->carry;
    Bits returns = bits_of(equal(block, &surveyor->carriage_return));
    Bits quotes = bits_of(equal(block, &surveyor->quote)) & surveyor->quote_mask;
    Bits escapes = bits_of(equal(block, &surveyor->escape)) & surveyor->escape_mask;
    Bits inside = running_parity(quotes) ^ carry.inside;
    Bits opening = quotes & inside;
    Bits closing = quotes & ~inside;
    *separators &= ~inside;
    Bits after_separator = *separators << 1 | carry.separator;
    Bits after_closing = closing << 1 | carry.closing_quote;
    Bits after_return = returns << 1 | carry.carriage_return;
    Bits doubled = opening & after_closing;
    /* The carry of a sum runs from each doubled quote to the next separator. */
    uint128 sum = (uint128) ~*separators + doubled + carry.escaped;
    *quoting = (CsvQuoting){newlines & inside, (Bits)sum & *separators, surveyor->break_count};
    surveyor->break_count += (size_t)__builtin_popcountll(newlines & inside);
    surveyor->carry = (Carry){-(inside >> 63), *separators >> 63, closing >> 63, returns >> 63,
                              (Bits)(sum >> 64)};
    surveyor->quotes |= quotes;
    surveyor->doubled_quotes |= doubled;
    surveyor->returns |= returns;
    return escapes | (opening & ~(after_separator | after_closing)) |
           (after_closing & ~(*separators | opening | returns)) | (after_return & ~newlines);
}

/* Lists where fields start, and says whether to go on. Without `resolves`, the block is plain. */
static ALWAYS_INLINE bool survey_block(Surveyor *surveyor, Block block, size_t at, bool resolves,
                                       CsvIndex *index) {
    surveyor->high_bytes |= bits_of(below(block, &surveyor->zero));
    Bits newlines = bits_of(equal(block, &surveyor->newline));
    Bits separators = bits_of(equal(block, &surveyor->delimiter)) | newlines;
    Bits odd = resolves ? resolve(surveyor, block, newlines, &separators,
                                  &index->quoting[at / BLOCK_BYTES])
                        : 0;
    size_t left = surveyor->text.size - at;
    bool is_last = odd || left <= BLOCK_BYTES;
    if (UNLIKELY(is_last)) {
        Bits live = left < BLOCK_BYTES ? ((Bits)1 << left) - 1 : UINT64_MAX;
        surveyor->odd = odd & live;
        separators &= live & before_first(odd);
    }
    surveyor->starts = add_tokens(surveyor->starts, at + 1, separators);
    surveyor->line_count += (size_t)__builtin_popcountll(newlines & separators);
    return !is_last && surveyor->line_count < surveyor->max_lines &&
           surveyor->starts < surveyor->starts_limit;
}

static ALWAYS_INLINE bool is_plain_block(const Surveyor *surveyor, Block block) {
    Matches special = either(equal(block, &surveyor->quote), equal(block, &surveyor->escape));
    return !bits_of(either(special, equal(block, &surveyor->carriage_return)));
}

/* Goes on until it has `max_lines` lines or the index is full. The text is not empty. */
static NOINLINE Survey survey_text(const CsvDialect *dialect, Str text, size_t max_lines,
                                   CsvIndex *index) {
    Surveyor surveyor = {
        .newline = needle_of('\n'),
        .carriage_return = needle_of('\r'),
        .delimiter = needle_of(dialect->delimiter.data[0]),
        .quote = needle_of(dialect->quote < 0 ? '\r' : dialect->quote),
        .escape = needle_of(dialect->escape < 0 ? '\r' : dialect->escape),
        .quote_mask = dialect->quote < 0 ? 0 : UINT64_MAX,
        .escape_mask = dialect->escape < 0 ? 0 : UINT64_MAX,
        .text = text,
        .max_lines = max_lines,
        .starts = index->field_starts + 1,
        .starts_limit = index->field_starts + CSV_SCAN_MAX_FIELDS,
    };
    index->field_starts[0] = 0;
    size_t at = 0;
    bool goes_on = true;
    for (; goes_on; at += BLOCK_BYTES) {
        Block block = block_load(text.data + at);
        if (!is_plain_block(&surveyor, block)) break;
        goes_on = survey_block(&surveyor, block, at, false, index);
    }
    if (goes_on) memset(index->quoting, 0, at / BLOCK_BYTES * sizeof *index->quoting);
    surveyor.carry.separator = surveyor.starts[-1] == at;
    for (; goes_on; at += BLOCK_BYTES)
        goes_on = survey_block(&surveyor, block_load(text.data + at), at, true, index);
    return (Survey){
        .line_count = surveyor.line_count,
        .field_count = (size_t)(surveyor.starts - index->field_starts) - 1,
        .is_cut_short = surveyor.odd,
        .has_quotes = surveyor.quotes,
        .has_doubled_quotes = surveyor.doubled_quotes,
        .has_breaks = surveyor.break_count,
        .has_returns = surveyor.returns,
        .has_high_bytes = surveyor.high_bytes,
    };
}

/* The lines that were surveyed. */
typedef struct {
    const char *text;
    const uint32_t *starts; /* Of their fields. */
    const CsvQuoting *quoting;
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

static void cut_records(Lines lines, Str *restrict out) {
    const uint32_t *start = lines.starts;
#pragma GCC unroll 4
    for (size_t row = 0; row < lines.count; row++, start += lines.columns)
        out[row] = (Str){lines.text + *start, start[lines.columns] - *start - 1};
}

/* Two neighbouring starts become the two halves of a Str. */
static void cut_fields(Lines lines, size_t column, Str *restrict out) {
    typedef uint32_t Starts __attribute__((vector_size(sizeof(Str))));
    typedef uint64_t Halves __attribute__((vector_size(sizeof(Str))));
    const Halves origin = {(uintptr_t)lines.text, UINT64_MAX};
    const uint32_t *start = lines.starts + column;
#pragma GCC unroll 4
    for (size_t row = 0; row < lines.count; row++, start += lines.columns) {
        Starts starts;
        memcpy(&starts, start, sizeof starts);
        starts -= (Starts)((Halves)starts << 32);
        Halves field = (Halves)(Starts){starts[0], 0, starts[1], 0} + origin;
        memcpy(&out[row], &field, sizeof field);
    }
}

static void drop_returns(Str *texts, size_t count) {
    for (Str *text = texts; text < texts + count; text++)
        text->size -= text->size && text->data[text->size - 1] == '\r';
}

static void drop_quotes(int quote, Str *fields, size_t count) {
    for (Str *field = fields; field < fields + count; field++) {
        size_t quoted = *field->data == quote;
        *field = (Str){field->data + quoted, field->size - 2 * quoted};
    }
}

static void undouble_quotes(const CsvDialect *dialect, Lines lines, size_t column, Str *fields,
                            Arena *arena) {
    const uint32_t *next_start = lines.starts + column + 1;
    for (size_t base = 0; base < lines.count; base += 64) {
        Bits rows = 0; /* Gathered first, which spares a branch on each. */
        for (size_t i = 0; i < MIN(64, lines.count - base); i++, next_start += lines.columns) {
            size_t end = *next_start - 1;
            rows |= (lines.quoting[end / BLOCK_BYTES].escaped_ends >> end % BLOCK_BYTES & 1) << i;
        }
        for (; rows; rows &= rows - 1) {
            Str *field = &fields[base + first_bit(rows)];
            *field = csv_unescape(dialect, *field, true, arena);
        }
    }
}

static int64_t breaks_before(Lines lines, size_t row) {
    size_t at = lines.starts[row * lines.columns] - (row > 0);
    const CsvQuoting *quoting = &lines.quoting[at / BLOCK_BYTES];
    Bits earlier = quoting->breaks & (((Bits)1 << at % BLOCK_BYTES) - 1);
    return (int64_t)quoting->earlier_breaks + __builtin_popcountll(earlier);
}

/* Gives each row the number of its first line, and returns the one that follows them. */
static int64_t number_rows(Lines lines, bool has_breaks, int64_t line, int64_t *positions) {
    for (size_t row = 0; row < lines.count; row++) positions[row] = line++;
    if (!has_breaks) return line;
    for (size_t row = 0; row < lines.count; row++) positions[row] += breaks_before(lines, row);
    return line + breaks_before(lines, lines.count);
}

static void add_rows(const CsvDialect *dialect, const Survey *survey, Lines lines, CsvRows *rows,
                     Arena *arena) {
    Str *records = rows->records + rows->count;
    cut_records(lines, records);
    if (survey->has_returns) drop_returns(records, lines.count);
    for (size_t column = 0; column < lines.columns; column++) {
        if (!rows->fields[column]) continue;
        Str *fields = rows->fields[column] + rows->count;
        cut_fields(lines, column, fields);
        if (survey->has_returns && column + 1 == lines.columns) drop_returns(fields, lines.count);
        for (size_t row = 0; dialect->trims && row < lines.count; row++)
            fields[row] = str_trim(fields[row]);
        if (survey->has_quotes) drop_quotes(dialect->quote, fields, lines.count);
        if (survey->has_doubled_quotes) undouble_quotes(dialect, lines, column, fields, arena);
    }
    rows->count += lines.count;
    rows->may_not_be_ascii |= survey->has_high_bytes;
}

static size_t scan_records(const CsvDialect *dialect, CsvIndex *index, FileInput *in, CsvRows *rows,
                           Arena *arena) {
    const size_t columns = rows->column_count;
    const size_t max_lines = MIN(MAX(index->reach, 1), rows->capacity - rows->count);
    Str text = {in->bytes.data, MIN(in->bytes.size, CSV_SCAN_MAX_BYTES)};
    Survey survey = survey_text(dialect, text, max_lines, index);
    /* In one column, an empty line is a row like any. */
    Lines lines = {
        text.data,         index->field_starts,
        index->quoting,    columns,
        survey.line_count, .least_bytes = columns > 1 || dialect->has_comments ? columns + 2 : 0};
    if (survey.field_count < lines.count * columns || !are_all_rows(lines))
        lines.count = count_leading_rows(lines);
    if (dialect->has_comments) lines.count = count_before_comment(lines);
    bool met_odd_record = survey.is_cut_short || lines.count < survey.line_count;
    index->reach = MIN(2 * (met_odd_record ? lines.count : MAX(index->reach, lines.count)),
                       CSV_SCAN_MAX_FIELDS);
    lines.count = MIN(lines.count, rows->capacity - rows->count);
    if (!lines.count) return 0;
    in->line = number_rows(lines, survey.has_breaks, in->line, rows->positions + rows->count);
    add_rows(dialect, &survey, lines, rows, arena);
    in->bytes = str_from(in->bytes, lines.starts[lines.count * columns]);
    return lines.count;
}
