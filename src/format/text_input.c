#include "format/text_input.h"

#include <unistr.h>

/* A byte order mark, or the zero bytes that ASCII characters have in the wide encodings. */
static const char *wide_encoding(Str top) {
    if (str_starts_with(top, STR("\xff\xfe\0\0")) || str_starts_with(top, STR("\0\0\xfe\xff")))
        return "UTF-32";
    if (str_starts_with(top, STR("\xff\xfe")) || str_starts_with(top, STR("\xfe\xff")))
        return "UTF-16";
    if (top.size < 4) return NULL;
    const char *b = top.data;
    if (b[0] && !b[1] && b[2] && !b[3]) return "UTF-16LE";
    if (!b[0] && b[1] && !b[2] && b[3]) return "UTF-16BE";
    return NULL;
}

Status text_input_begin(FileInput *in, Error *err) {
    const char *encoding = wide_encoding(in->bytes);
    if (encoding) {
        error_describe(err, ERR_DATA, NO_SPAN, "%s is encoded in %s, not UTF-8", in->origin->name,
                       encoding);
        error_hint(err, "add 'charset' = '%s' to the table's options", encoding);
        return ERR_DATA;
    }
    if (str_starts_with(in->bytes, UTF8_BYTE_ORDER_MARK))
        in->bytes = str_from(in->bytes, UTF8_BYTE_ORDER_MARK.size);
    return OK;
}

Status text_input_check_unfinished(const FileInput *in, Error *err) {
    if (in->bytes.size <= FORMAT_MAX_RECORD_BYTES) return OK;
    error_describe(err, ERR_DATA, NO_SPAN, "%s: the record is longer than %d MB: %s",
                   origin_place(in->origin, in->line).text, FORMAT_MAX_RECORD_BYTES >> 20,
                   str_excerpt(in->bytes).text);
    error_hint(err, "check that the file has this table's format, and that its quotes are closed");
    return ERR_DATA;
}

Status text_input_reject_long_line(FileInput *in, BadRecords *bad, bool *is_in_long_line,
                                   Error *err) {
    enum { KEPT_BYTES = 4 << 10 };
    if (in->bytes.size <= FORMAT_MAX_RECORD_BYTES) return OK;
    /* Of a record of many lines, there is no telling where it ends. */
    if (!bad_records_are_survived(bad) || memchr(in->bytes.data, '\n', FORMAT_MAX_RECORD_BYTES) ||
        memchr(in->bytes.data, '\r', FORMAT_MAX_RECORD_BYTES - 1))
        return text_input_check_unfinished(in, err);
    Record record = {in->origin, in->line, {in->bytes.data, KEPT_BYTES}};
    *is_in_long_line = true;
    text_input_skip_long_line(in, is_in_long_line);
    error_describe(err, ERR_DATA, NO_SPAN, "the line is longer than %d MB",
                   FORMAT_MAX_RECORD_BYTES >> 20);
    return bad_record(bad, record, err);
}

void text_input_skip_long_line(FileInput *in, bool *is_in_long_line) {
    if (LIKELY(!*is_in_long_line)) return;
    Str rest;
    *is_in_long_line = !text_input_line(in, &rest);
    if (*is_in_long_line) in->bytes = str_from(in->bytes, in->bytes.size);
}

bool text_input_line(FileInput *in, Str *line) {
    if (!in->bytes.size) return false;
    const char *newline = memchr(in->bytes.data, '\n', in->bytes.size);
    if (!newline && !in->at_end) return false;
    *line = (Str){in->bytes.data, newline ? (size_t)(newline - in->bytes.data) : in->bytes.size};
    in->bytes = str_from(in->bytes, line->size + (newline != NULL));
    in->line++;
    if (line->size && line->data[line->size - 1] == '\r') line->size--;
    return true;
}

Status text_not_utf8(Str text, Error *err) {
    const uint8_t *bad = u8_check((const uint8_t *)text.data, text.size);
    assert(bad);
    error_describe(err, ERR_DATA, NO_SPAN, "the text is not valid UTF-8 (byte 0x%02X)", *bad);
    error_hint(err, "give a file's table its encoding, as in 'charset' = 'WINDOWS-1252' or 'GBK'");
    return ERR_DATA;
}
