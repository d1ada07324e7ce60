#include "format/csv/record.h"

#include "base/simd.h"

/* A record of several lines with this many fields too many is the work of a stray quote. Giving up
 * there keeps the time linear in a file that has one on every line. */
enum { RUNAWAY_FIELDS = 64 };

static const char UNCLOSED[] = "a quote is never closed";

typedef struct {
    const CsvDialect *dialect;
    const char *at, *end;
    Arena *arena;
    int64_t line_ends; /* Passed inside fields. */
    const char *problem;
} Cursor;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static size_t line_end_size(Str rest) {
    return str_starts_with(rest, STR("\r\n")) ? 2 : rest.size > 0;
}

static bool at_delimiter(const Cursor *cursor, const char *at) {
    Str delimiter = cursor->dialect->delimiter;
    return *at == delimiter.data[0] &&
           (delimiter.size == 1 || str_starts_with((Str){at, cursor->end - at}, delimiter));
}

static bool at_field_end(const Cursor *cursor, const char *at) {
    return at == cursor->end || is_line_end(*at) || at_delimiter(cursor, at);
}

/* The next line end, escape character or `mark`; or `end`. */
static ALWAYS_INLINE const char *next_special(const CsvDialect *dialect, const char *at,
                                              const char *end, int mark) {
    const uint8_t escape = dialect->escape < 0 ? '\n' : (uint8_t)dialect->escape;
    for (; at < end; at += SIMD_BYTES) {
        SimdBlock block = simd_load(at);
        uint32_t found = simd_mask(
            simd_or(simd_or(simd_equal(block, '\n'), simd_equal(block, '\r')),
                    simd_or(simd_equal(block, escape), simd_equal(block, (uint8_t)mark))));
        if (found) return MIN(at + __builtin_ctz(found), end);
    }
    return end;
}

static void skip_spaces(Cursor *cursor) {
    while (!at_field_end(cursor, cursor->at) && (unsigned char)*cursor->at <= ' ') cursor->at++;
}

static void skip_to_line_end(Cursor *cursor) {
    while (cursor->at < cursor->end && !is_line_end(*cursor->at)) cursor->at++;
}

static void count_line_end(Cursor *cursor, const char *at) {
    cursor->line_ends += *at == '\r' || (*at == '\n' && at[-1] != '\r');
}

Str csv_unescape(const CsvDialect *dialect, Str text, bool quoted, Arena *arena) {
    const uint8_t quote = (uint8_t)(quoted ? dialect->quote : dialect->escape);
    const uint8_t escape = dialect->escape < 0 ? quote : (uint8_t)dialect->escape;
    char *plain = arena_alloc(arena, text.size + SIMD_BYTES), *out = plain;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        SimdBlock block = simd_load(at);
        simd_store(out, block);
        uint64_t marks = simd_mask(simd_or(simd_equal(block, quote), simd_equal(block, escape)));
        size_t run =
            MIN((size_t)__builtin_ctzll(marks | UINT64_C(1) << SIMD_BYTES), (size_t)(end - at));
        out += run;
        at += run;
        if (run == SIMD_BYTES || at == end) continue;
        char c = *at++;
        if (c == dialect->escape && at < end) {
            c = *at++;
            c = c == 'n' ? '\n' : c == 'r' ? '\r' : c == 't' ? '\t' : c == '0' ? '\0' : c;
        } else if (quoted && c == dialect->quote) {
            at++;
        }
        *out++ = c;
    }
    return (Str){plain, (size_t)(out - plain)};
}

static Str read_quoted(Cursor *cursor) {
    const CsvDialect *dialect = cursor->dialect;
    const char *start = cursor->at + 1;
    const char *at = start;
    bool is_plain = true;
    for (; (at = next_special(dialect, at, cursor->end, dialect->quote)) < cursor->end; at++) {
        bool is_quote = (unsigned char)*at == dialect->quote;
        bool is_last = at + 1 == cursor->end;
        if (is_quote && (is_last || at[1] != *at)) break;
        if (is_quote || ((unsigned char)*at == dialect->escape && !is_last)) {
            is_plain = false;
            at++;
        }
        count_line_end(cursor, at);
    }
    Str text = {start, (size_t)(at - start)};
    cursor->at = at;
    if (at == cursor->end) {
        cursor->problem = UNCLOSED;
        return text;
    }
    cursor->at++;
    skip_spaces(cursor);
    if (!at_field_end(cursor, cursor->at))
        cursor->problem = cursor->line_ends ? UNCLOSED : "text follows a closing quote";
    return is_plain ? text : csv_unescape(dialect, text, true, cursor->arena);
}

static Str read_unquoted(Cursor *cursor) {
    const CsvDialect *dialect = cursor->dialect;
    const char *at = cursor->at;
    bool is_plain = true;
    for (;; at++) {
        at = next_special(dialect, at, cursor->end, dialect->delimiter.data[0]);
        if (at_field_end(cursor, at)) break;
        if ((unsigned char)*at != dialect->escape || at + 1 == cursor->end) continue;
        is_plain = false;
        count_line_end(cursor, ++at);
    }
    Str text = {cursor->at, (size_t)(at - cursor->at)};
    cursor->at = at;
    if (dialect->trims) text = str_trim(text);
    return is_plain ? text : csv_unescape(dialect, text, false, cursor->arena);
}

static bool is_blank(Str text) {
    return !text.size || ((unsigned char)*text.data <= ' ' && !str_trim(text).size);
}

static void read_fields(Cursor *cursor, CsvRecord *record, Str *fields, size_t max_fields) {
    for (;; cursor->at += cursor->dialect->delimiter.size) {
        if (cursor->dialect->trims) skip_spaces(cursor);
        bool quoted =
            cursor->at < cursor->end && (unsigned char)*cursor->at == cursor->dialect->quote;
        Str field = quoted ? read_quoted(cursor) : read_unquoted(cursor);
        if (record->field_count < max_fields) fields[record->field_count] = field;
        record->field_count++;
        if (!is_blank(field)) record->filled_count = record->field_count;
        if (cursor->line_ends && record->filled_count > max_fields + RUNAWAY_FIELDS)
            cursor->problem = UNCLOSED;
        if (cursor->problem || cursor->at == cursor->end || is_line_end(*cursor->at)) return;
    }
}

CsvRecord csv_record_read(const CsvDialect *dialect, Str bytes, bool at_end, Str *fields,
                          size_t max_fields, Arena *arena) {
    const CsvRecord unfinished = {.kind = RECORD_UNFINISHED};
    Cursor cursor = {dialect, bytes.data, bytes.data + bytes.size, .arena = arena};
    CsvRecord record = {.kind = RECORD_FIELDS};
    if (dialect->has_comments) {
        while (!at_field_end(&cursor, cursor.at) && *cursor.at == ' ') cursor.at++;
        if (cursor.at == cursor.end || *cursor.at == '#' || is_line_end(*cursor.at))
            record.kind = RECORD_COMMENT;
    }
    if (record.kind == RECORD_FIELDS) read_fields(&cursor, &record, fields, max_fields);
    skip_to_line_end(&cursor);
    /* A final CR may be the first half of a CRLF. */
    size_t left = (size_t)(cursor.end - cursor.at);
    if (!at_end && (!left || (left == 1 && *cursor.at == '\r'))) return unfinished;
    if (cursor.problem) {
        record = (CsvRecord){.kind = RECORD_BROKEN, .problem = cursor.problem};
        cursor.at = bytes.data;
        cursor.line_ends = 0;
        skip_to_line_end(&cursor);
    }
    record.text = (Str){bytes.data, (size_t)(cursor.at - bytes.data)};
    record.size = record.text.size + line_end_size(str_from(bytes, record.text.size));
    record.lines = cursor.line_ends + 1;
    return record;
}

CsvRecord csv_first_line(const CsvDialect *dialect, Str bytes, Arena *arena) {
    Cursor cursor = {dialect, bytes.data, bytes.data + bytes.size, .arena = arena};
    skip_to_line_end(&cursor);
    Str rest = str_from(bytes, (size_t)(cursor.at - bytes.data));
    bytes.size -= rest.size - line_end_size(rest);
    return csv_record_read(dialect, bytes, true, NULL, 0, arena);
}
