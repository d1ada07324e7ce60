/* Finds the objects in files and messages, and gives each to the reader.
 *
 * The usual record is a line or a message that holds one object. The same loop also steps through
 * top-level arrays, objects that share a line and objects that span lines, one object at a time, so
 * that a file of any layout streams. A message is read as a file whose newlines mean nothing.
 */
#include "format/json/broken.h"
#include "format/json/config.h"
#include "format/json/run.h"
#include "format/text_input.h"

enum { SMALLEST_WINDOW = 256 };

static bool is_in_array(const Run *run) {
    return run->layout.expect >= EXPECT_FIRST_ELEMENT;
}

/* Inside an array the last byte is held back, so that a call is sure to see the file end there. */
static Str usable_bytes(const Run *run) {
    Str bytes = run->in.bytes;
    bytes.size -= bytes.size && is_in_array(run) && !run->in.at_end;
    return bytes;
}

static Status wait_for_more(Run *run) {
    run->needs_more = true;
    /* The rest of an array's line holds other records. */
    if (run->is_message || is_in_array(run)) return text_input_check_unfinished(&run->in, run->err);
    size_t size = run->in.bytes.size;
    TRY(text_input_reject_long_line(&run->in, &run->decoder->bad, &run->layout.is_in_long_line,
                                    run->err));
    if (run->in.bytes.size < size) run->layout.is_mid_line = false;
    return OK;
}

static int64_t count_newlines(Str text) {
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += text.data[i] == '\n';
    return count;
}

/* Takes what is left of the line or the message. False if the line's end is yet to be read. */
static bool take_rest(Run *run, Record *rest) {
    *rest = (Record){run->in.origin, run->in.line, run->in.bytes};
    if (run->is_message) {
        advance(run, run->in.bytes.size);
    } else if (!text_input_line(&run->in, &rest->bytes)) {
        return false;
    }
    run->layout = (Layout){.expect = EXPECT_RECORD};
    return true;
}

/* Gives up on the line or message, for a problem `offset` bytes on, which may be on a later line.
 */
static COLD Status reject(Run *run, size_t offset, const char *problem) {
    FileInput from_problem = run->in;
    from_problem.bytes = str_from(run->in.bytes, offset);
    Str near = from_problem.bytes;
    if (!run->is_message && near.size && !text_input_line(&from_problem, &near))
        return wait_for_more(run);
    Record record;
    if (!take_rest(run, &record)) return wait_for_more(run);
    Str before = {record.bytes.data, offset};
    if (!run->is_message && offset > record.bytes.size + 1) {
        record.position += count_newlines(before);
        record.bytes.size = offset + near.size;
    }
    json_describe_broken(problem, offset, near, run->err);
    return bad_record(&run->decoder->bad, record, run->err);
}

/* Gives up on just one value of a file, if `measure` can tell where it ends. */
static COLD Status reject_value(Run *run, BrokenEnd (*measure)(Str), size_t offset,
                                const char *problem) {
    if (run->is_message || !bad_records_are_survived(&run->decoder->bad))
        return reject(run, offset, problem);
    BrokenEnd extent = measure(usable_bytes(run));
    if (extent.needs_more && !run->in.at_end) return wait_for_more(run);
    if (!extent.size) return reject(run, offset, problem);
    Record record = {run->in.origin, run->in.line, {run->in.bytes.data, extent.size}};
    json_describe_broken(problem, offset, str_from(record.bytes, MIN(offset, extent.size)),
                         run->err);
    advance(run, extent.size);
    run->in.line += count_newlines(record.bytes);
    run->layout.is_mid_line = true;
    if (is_in_array(run)) run->layout.expect = EXPECT_COMMA;
    return bad_record(&run->decoder->bad, record, run->err);
}

static COLD Status reject_open_array(Run *run) {
    Record record = {run->in.origin, run->layout.array_line,
                     arena_str(run->rows.arena, STR("[..."))};
    run->layout = (Layout){.expect = EXPECT_RECORD};
    error_describe(run->err, ERR_DATA, NO_SPAN,
                   "invalid JSON: the array is not closed, or lacks a comma");
    return bad_record(&run->decoder->bad, record, run->err);
}

static COLD Status skip_trailing_text(Run *run) {
    Record rest;
    if (!take_rest(run, &rest)) return wait_for_more(run);
    if (run->decoder->bad.spec.diverts && !run->is_message) {
        error_describe(run->err, ERR_DATA, NO_SPAN, "invalid JSON: text follows the value");
        return bad_record(&run->decoder->bad, rest, run->err);
    }
    if (tally_add(&run->decoder->trailing_texts))
        report_warning(run->decoder->bad.reporter, "%s: ignored the text after the JSON value: %s",
                       origin_place(rest.origin, rest.position).text, str_excerpt(rest.bytes).text);
    return OK;
}

/* Looks at no more than twice the object, since what follows it may be long. */
static JsonScan scan_in_windows(JsonDecoder *decoder, Str bytes, bool stop_at_newline) {
    for (size_t window = decoder->window;; window *= 2) {
        Str text = {bytes.data, MIN(window, bytes.size)};
        JsonScan scan = json_reader_scan(decoder->reader, text, stop_at_newline);
        if (!scan.is_cut_short || scan.end < text.size || text.size == bytes.size) {
            decoder->window = scan.end + scan.end / 4 + SMALLEST_WINDOW;
            return scan;
        }
    }
}

static Status read_unusual_object(Run *run) {
    JsonDecoder *decoder = run->decoder;
    Str bytes = usable_bytes(run);
    bool is_clipped = bytes.size > FORMAT_MAX_RECORD_BYTES;
    bytes.size = MIN(bytes.size, FORMAT_MAX_RECORD_BYTES);
    JsonScan scan = scan_in_windows(decoder, bytes, !run->is_message);
    JsonScan first_line = scan;
    bool spans_lines = scan.is_cut_short && scan.end < bytes.size;
    /* Where the job goes on after errors, a line that is cut short must not take the next with it.
     */
    bool is_pretty = spans_lines && str_trim((Str){bytes.data, scan.end}).size == 1;
    if (spans_lines && (is_pretty || !bad_records_are_survived(&decoder->bad)))
        scan = scan_in_windows(decoder, bytes, false);
    if (scan.is_cut_short && scan.end == bytes.size && (!run->in.at_end || is_clipped))
        return wait_for_more(run);
    if (scan.problem) {
        if (!is_pretty || scan.is_cut_short) scan = first_line;
        if (!is_pretty && !is_in_array(run)) return reject(run, scan.end, scan.problem);
        return reject_value(run, is_pretty ? json_broken_block : json_broken_element, scan.end,
                            scan.problem);
    }
    TRY(json_store_object(run, scan.end));
    if (spans_lines) run->in.line += count_newlines((Str){bytes.data, scan.end});
    run->layout.is_mid_line = true;
    if (is_in_array(run)) run->layout.expect = EXPECT_COMMA;
    return OK;
}

static Status take_punctuation(Run *run, Expect next) {
    advance(run, 1);
    run->layout.expect = next;
    run->layout.is_mid_line = true;
    return OK;
}

static Status step_in_array(Run *run, char next) {
    Expect expect = run->layout.expect;
    if (next == '{' && expect != EXPECT_COMMA) return read_unusual_object(run);
    if (next == ',' && expect == EXPECT_COMMA) return take_punctuation(run, EXPECT_ELEMENT);
    if (next == ']' && expect != EXPECT_ELEMENT) return take_punctuation(run, EXPECT_RECORD);
    /* The line before was cut short, and this one is a record in its own right. */
    if (json_is_opener(next) && !run->layout.is_mid_line) return reject_open_array(run);
    if (expect == EXPECT_COMMA) return reject(run, 0, "expected , or ]");
    const char *problem = "an element of a top-level array must be an object";
    /* With no object in it so far, it may be a line of a log: [INFO] started. */
    return expect == EXPECT_ELEMENT ? reject_value(run, json_broken_element, 0, problem)
                                    : reject(run, 0, problem);
}

static Status step_outside_array(Run *run, Str bytes) {
    char next = bytes.data[0];
    if (next == '{') return read_unusual_object(run);
    if (next == '[' && bytes.size == 1 && !run->in.at_end) return wait_for_more(run);
    bool is_mid_line = run->layout.is_mid_line;
    if (next == '[' && (!is_mid_line || str_starts_with(bytes, STR("[{")))) {
        run->layout.array_line = run->in.line;
        return take_punctuation(run, EXPECT_FIRST_ELEMENT);
    }
    if (is_mid_line)
        return next == ',' ? take_punctuation(run, EXPECT_RECORD) : skip_trailing_text(run);
    /* Files that were joined end to end each bring their own. */
    if (!str_starts_with(bytes, UTF8_BYTE_ORDER_MARK))
        return reject(run, 0, "a record must be an object, or an array of objects");
    advance(run, UTF8_BYTE_ORDER_MARK.size);
    return OK;
}

/* Takes white space, then one object or one mark of punctuation. */
static NOINLINE Status step(Run *run) {
    Str bytes = usable_bytes(run);
    if (!bytes.size) return wait_for_more(run);
    if (!json_is_space(bytes.data[0]))
        return is_in_array(run) ? step_in_array(run, bytes.data[0])
                                : step_outside_array(run, bytes);
    size_t spaces = 0;
    for (; spaces < bytes.size && json_is_space(bytes.data[spaces]); spaces++) {
        if (bytes.data[spaces] != '\n' || run->is_message) continue;
        run->in.line++;
        run->layout.is_mid_line = false;
    }
    advance(run, spaces);
    return OK;
}

static ALWAYS_INLINE bool is_at_usual_start(const Run *run) {
    return run->layout.expect == EXPECT_RECORD && !run->layout.is_mid_line &&
           run->in.bytes.data[0] == '{';
}

/* The size of the object that starts the bytes, if it is whole and well formed, or else 0. */
static ALWAYS_INLINE size_t scan_usual_object(Run *run) {
    Str bytes = {run->in.bytes.data, MIN(run->in.bytes.size, FORMAT_MAX_RECORD_BYTES)};
    if (!is_at_usual_start(run)) return 0;
    JsonScan scan = json_reader_scan(run->decoder->reader, bytes, !run->is_message);
    return scan.problem ? 0 : scan.end;
}

static Status read_records(Run *run, size_t max_rows) {
    JsonPace *pace = &run->decoder->pace;
    while (run->in.bytes.size && run->rows.count < max_rows && !run->needs_more) {
        if (!run->is_message && is_at_usual_start(run) &&
            json_suits_lines(pace, max_rows - run->rows.count)) {
            TRY(json_read_lines(run, max_rows));
            continue;
        }
        size_t size = scan_usual_object(run);
        if (UNLIKELY(!size)) {
            TRY(step(run));
            continue;
        }
        pace->line_bytes = size;
        TRY(json_store_object(run, size));
        if (!run->is_message && run->in.bytes.size && run->in.bytes.data[0] == '\n') {
            advance(run, 1);
            run->in.line++;
        } else {
            run->layout.is_mid_line = true;
        }
    }
    bool has_ended = run->in.at_end && !run->in.bytes.size;
    return has_ended && is_in_array(run) ? reject_open_array(run) : OK;
}

static Run begin_run(JsonDecoder *decoder, size_t capacity, Arena *arena, Error *err) {
    JsonRows rows = {
        .arena = arena,
        .row = column_builder(arena, decoder->bad.spec.row, &decoder->demand, capacity),
        .positions = arena_alloc(arena, capacity * sizeof(int64_t)),
        .changes = decoder->envelope ? arena_alloc(arena, capacity) : NULL,
        .capacity = capacity,
    };
    return (Run){.decoder = decoder,
                 .rows = rows,
                 .stores_plainly = !decoder->envelope && !decoder->bad.spec.diverts,
                 .err = err};
}

static void end_run(Run *run, Decoded *out) {
    JsonRows *rows = &run->rows;
    column_resize(rows->arena, &rows->row, rows->count);
    for (size_t i = 0; i < rows->row.type->field_count; i++) {
        Column *column = &rows->row.children[i];
        if (bitmap_all(column->validity, rows->count)) column->validity = NULL;
    }
    *out = (Decoded){rows->count, rows->row.children, rows->changes, .positions = rows->positions};
}

static Status read_file_records(Run *run, size_t max_rows) {
    if (run->layout.expect == EXPECT_FILE) {
        if (!text_input_can_begin(&run->in)) return OK;
        TRY(text_input_begin(&run->in, run->err));
        run->layout.expect = EXPECT_RECORD;
    }
    text_input_skip_long_line(&run->in, &run->layout.is_in_long_line);
    return read_records(run, max_rows);
}

static Status read_file(Decoder *base, FileInput *in, size_t max_rows, Arena *arena, Decoded *out,
                        Error *err) {
    JsonDecoder *decoder = (JsonDecoder *)base;
    Run run = begin_run(decoder, row_guess_room(decoder->row_guess, max_rows), arena, err);
    run.in = *in;
    run.layout = decoder->layout;
    Status status = read_file_records(&run, max_rows);
    *in = run.in;
    decoder->layout = run.layout;
    row_guess_note(&decoder->row_guess, run.rows.count);
    end_run(&run, out);
    bad_records_end_file(&decoder->bad, run.records.items, arena, out);
    return status;
}

static Status read_message(Run *run, const MessageInput *in, size_t index) {
    if (!in->messages[index].data) return OK;
    run->in = (FileInput){in->origin, in->messages[index], in->positions[index], .at_end = true};
    run->layout = (Layout){.expect = EXPECT_RECORD};
    run->message_index = (int64_t)index;
    size_t rows_before = run->rows.count;
    Status status = read_records(run, SIZE_MAX);
    if (status != OK) run->rows.count = rows_before; /* It will be read again, whole. */
    return status;
}

static Status read_each_message(Run *run, const MessageInput *in) {
    JsonDecoder *decoder = run->decoder;
    for (size_t next = 0; next < in->count;) {
        size_t first = next;
        if (decoder->group && in->messages[next].size && in->messages[next].data[0] == '{' &&
            json_suits_lines(&decoder->pace, in->count - next))
            TRY(json_read_message_lines(run, in, &next));
        if (next == first) TRY(read_message(run, in, next++));
    }
    return OK;
}

static Status read_messages(Decoder *base, const MessageInput *in, Arena *arena, Decoded *out,
                            Error *err) {
    Run run = begin_run((JsonDecoder *)base, in->count, arena, err);
    run.is_message = true;
    run.in.origin = in->origin;
    Status status = read_each_message(&run, in);
    end_run(&run, out);
    bad_records_end_messages(&run.decoder->bad, in, arena, out);
    return status;
}

static void begin_file(Decoder *base, Str saved) {
    Reader fields = {.rest = saved}; /* An empty one gives zeros: the top of a file. */
    Layout *layout = &((JsonDecoder *)base)->layout;
    layout->expect = (Expect)reader_int(&fields);
    layout->is_mid_line = reader_int(&fields);
    layout->array_line = reader_int(&fields);
    layout->is_in_long_line = reader_int(&fields);
}

static void save_file(const Decoder *base, Buffer *out) {
    const Layout *layout = &((const JsonDecoder *)base)->layout;
    buffer_put_int(out, layout->expect);
    buffer_put_int(out, layout->is_mid_line);
    buffer_put_int(out, layout->array_line);
    buffer_put_int(out, layout->is_in_long_line);
}

static void close_decoder(Decoder *base) {
    JsonDecoder *decoder = (JsonDecoder *)base;
    json_group_close(decoder->group);
    json_reader_close(decoder->reader);
    bad_records_close(&decoder->bad);
    free(decoder);
}

Decoder *json_open_envelope_decoder(const FormatSpec *spec, const Demand *demand,
                                    const Reporter *reporter, JsonEnvelopeOpen *open) {
    const JsonConfig *config = spec->config;
    JsonDecoder *decoder = NEW(JsonDecoder);
    *decoder = (JsonDecoder){
        .base = {begin_file, save_file, read_file, read_messages, .close = close_decoder},
        .bad = bad_records_open(spec, reporter, config->ignore_parse_errors),
        .demand = {.needed = true, .fields = demand ? demand->fields : NULL},
        .window = SMALLEST_WINDOW,
    };
    decoder->reader =
        json_reader_open(&decoder->bad, &decoder->demand, config->fail_on_missing_field);
    if (open)
        decoder->envelope = open(decoder->reader, &decoder->demand);
    else
        decoder->group = json_group_open(decoder->reader);
    return &decoder->base;
}

Decoder *json_open_decoder(const FormatSpec *spec, const Demand *demand, const Reporter *reporter) {
    return json_open_envelope_decoder(spec, demand, reporter, NULL);
}
