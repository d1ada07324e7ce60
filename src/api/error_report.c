#include "api/error_report.h"

#include "base/secrets.h"

#include <unistr.h>
#include <uniwidth.h>

/* Of a long line, this much is shown on each side of the place. */
enum { CONTEXT_BYTES = 100 };

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

/* The part of the place's line that is shown. */
static Span shown_part(Span place) {
    const Script *script = place.script;
    Span shown = {script, place.start, place.start};
    while (shown.start > 0 && script->text[shown.start - 1] != '\n' &&
           place.start - shown.start < CONTEXT_BYTES)
        shown.start--;
    while (shown.start < place.start && continues_character(script->text[shown.start]))
        shown.start++;
    while (shown.end < script->size && !strchr("\r\n", script->text[shown.end]) &&
           shown.end - place.start < CONTEXT_BYTES)
        shown.end++;
    return shown;
}

/* Appends one character as it is shown, and returns the columns that it takes. */
static size_t write_character(Buffer *out, Str rest, size_t *size) {
    ucs4_t code = 0;
    *size = (size_t)u8_mbtouc(&code, (const uint8_t *)rest.data, rest.size);
    int width = uc_width(code, "UTF-8");
    bool printable = width >= 0 && code != 0xfffd && code != 0;
    buffer_add(out, printable ? (Str){rest.data, *size} : code == '\t' ? STR(" ") : STR("?"));
    return printable ? (size_t)width : 1;
}

static void write_source_line(Buffer *out, Span place, size_t line) {
    const Script *script = place.script;
    Span shown = shown_part(place);
    bool hidden[2 * CONTEXT_BYTES] = {0};
    secrets_mark((Str){script->text, script->size}, shown.start, shown.end, hidden);
    bool cut = shown.start > 0 && script->text[shown.start - 1] != '\n';
    size_t gutter = out->size;
    buffer_printf(out, "%5zu | ", line);
    gutter = out->size - gutter - strlen("| ");
    if (cut) buffer_add(out, STR("..."));
    size_t indent = cut ? strlen("...") : 0;
    size_t marked = 0;
    for (size_t at = shown.start, size = 1; at < shown.end; at += size) {
        size_t width = 0;
        size = 1;
        if (!hidden[at - shown.start]) {
            width = write_character(out, (Str){script->text + at, script->size - at}, &size);
        } else if (at == shown.start || !hidden[at - shown.start - 1]) {
            buffer_add(out, STR(SECRET_MASK));
            width = strlen(SECRET_MASK);
        }
        if (at < place.end || at < place.start) *(at < place.start ? &indent : &marked) += width;
    }
    if (shown.end < script->size && !strchr("\r\n", script->text[shown.end]))
        buffer_add(out, STR("..."));
    buffer_printf(out, "\n%*s| %*s", (int)gutter, "", (int)indent, "");
    for (size_t i = 0; i < MAX(marked, 1); i++) buffer_add_char(out, '^');
    buffer_add_char(out, '\n');
}

static size_t column_of(Span place) {
    size_t column = 1;
    for (size_t at = place.start; at > 0 && place.script->text[at - 1] != '\n'; at--)
        column += !continues_character(place.script->text[at - 1]);
    return column;
}

weir_status public_status(Status status) {
    static const weir_status statuses[] = {
        [OK] = WEIR_OK,           [ERR_SQL] = WEIR_ERROR_SQL,      [ERR_DATA] = WEIR_ERROR_DATA,
        [ERR_IO] = WEIR_ERROR_IO, [ERR_TRANSIENT] = WEIR_ERROR_IO,
    };
    return statuses[status];
}

weir_error error_report(const Error *err, Buffer *report) {
    weir_error result = {
        .status = public_status(err->status), .message = err->message, .hint = err->hint};
    Span place = err->span;
    if (place.script && !place.script->size) { /* A step of a program. */
        result.script = place.script->name;
        buffer_printf(report, "%s: %s\n", result.script, err->message);
    } else if (place.script) {
        place.start = MIN(place.start, place.script->size);
        result.script = place.script->name;
        result.line = script_line_of(place.script, place.start);
        result.column = column_of(place);
        buffer_printf(report, "%s:%zu:%zu: %s\n", result.script, result.line, result.column,
                      err->message);
        write_source_line(report, place, result.line);
    } else if (err->status != OK) {
        buffer_printf(report, "error: %s\n", err->message);
    }
    if (*err->hint) buffer_printf(report, "hint: %s\n", err->hint);
    result.report = buffer_cstr(report);
    return result;
}
