/* Turns the objects that the decoder finds into rows: one at a time, or many lines at once. */
#include "format/json/run.h"

enum {
    FEW_LINES = 4,
    LINES_UNTIL_RETRY = 64,
    MOST_BYTES_AHEAD = 16 << 20,
    /* What is indexed ahead stays in the first cache, unless that would leave few lines to a loop.
     */
    BYTES_AHEAD = 16384,
    LEAST_LINES_AHEAD = 32,
};

void json_rows_grow(JsonRows *rows) {
    rows->positions = arena_grow(rows->arena, rows->positions, &rows->capacity, sizeof(int64_t));
    column_reserve(rows->arena, &rows->row, rows->capacity);
    if (rows->changes)
        rows->changes =
            memcpy(arena_alloc(rows->arena, rows->capacity), rows->changes, rows->count);
}

static Status store_row(Run *run, const Record *record, int64_t position) {
    JsonRows *rows = &run->rows;
    if (UNLIKELY(rows->count == rows->capacity)) json_rows_grow(rows);
    TRY(json_reader_store(run->decoder->reader, record, rows->arena, &rows->row, rows->count,
                          run->err));
    rows->positions[rows->count++] = position;
    return OK;
}

static bool keeps_records(const Run *run) {
    return run->decoder->bad.spec.diverts && !run->is_message;
}

static NOINLINE Status store_rows(Run *run, const Record *record, int64_t position) {
    JsonDecoder *decoder = run->decoder;
    JsonRows *rows = &run->rows;
    if (decoder->envelope) {
        size_t row = rows->count;
        json_reader_begin(decoder->reader, record, rows->arena, run->err);
        TRY(decoder->envelope->store(decoder->envelope, rows));
        for (; row < rows->count; row++) rows->positions[row] = position;
    } else {
        TRY(store_row(run, record, position));
    }
    while (keeps_records(run) && run->records.count < rows->count)
        LIST_PUSH(rows->arena, &run->records, record->bytes);
    return OK;
}

Status json_store_object(Run *run, size_t size) {
    Record record = {run->in.origin, run->in.line, {run->in.bytes.data, size}};
    int64_t position = run->is_message ? run->message_index : run->in.line;
    TRY(run->stores_plainly ? store_row(run, &record, position)
                            : store_rows(run, &record, position));
    advance(run, size);
    return OK;
}

bool json_suits_lines(JsonPace *pace, size_t rows_left) {
    if (!pace->single_records) return rows_left >= FEW_LINES;
    pace->single_records--;
    return false;
}

static size_t lines_ahead(const JsonPace *pace, size_t rows_left) {
    size_t most = MAX(BYTES_AHEAD / MAX(pace->line_bytes, 1), LEAST_LINES_AHEAD);
    return MIN(MIN(most, pace->lines + FEW_LINES), rows_left);
}

static void adjust_pace(JsonPace *pace, size_t lines, size_t bytes, bool went_well) {
    if (lines) pace->line_bytes = bytes / lines;
    pace->lines = went_well ? MIN(2 * pace->lines + lines, BYTES_AHEAD) : lines;
    if (!went_well && lines < FEW_LINES) pace->single_records = LINES_UNTIL_RETRY;
}

static Str object_of(const JsonGroup *group, size_t line) {
    return (Str){json_group_line_start(group, line), json_group_line(group, line).object_size};
}

/* Adds the rows of the first `count` lines that the group has scanned, or of those before a bad
 * one. They stand at `position` and those after it. `offsets` are theirs if they are messages. */
static Status store_group(Run *run, size_t count, int64_t position, const int64_t *offsets) {
    JsonGroup *group = run->decoder->group;
    JsonRows *rows = &run->rows;
    while (rows->count + count > rows->capacity) json_rows_grow(rows);
    JsonLineSet left =
        json_group_convert(group, count, rows->arena, &rows->row, rows->count, run->err);
    Status status = OK;
    for (; left && status == OK; left &= left - 1) {
        size_t line = (size_t)__builtin_ctzll(left);
        Record record = {run->in.origin, offsets ? offsets[line] : position + (int64_t)line,
                         object_of(group, line)};
        status = json_group_finish(group, line, &record);
        if (status != OK) count = line;
    }
    int64_t *positions = rows->positions + rows->count;
    for (size_t i = 0; i < count; i++) positions[i] = position + (int64_t)i;
    rows->count += count;
    for (size_t i = 0; keeps_records(run) && i < count; i++)
        LIST_PUSH(rows->arena, &run->records, object_of(group, i));
    return status;
}

static Status read_groups(Run *run, size_t max_rows) {
    JsonGroup *group = run->decoder->group;
    JsonRows *rows = &run->rows;
    for (size_t count;
         (count = group->scan(group, MIN(max_rows - rows->count, JSON_GROUP_LINES)));) {
        size_t before = rows->count;
        Status status = store_group(run, count, run->in.line, NULL);
        count = rows->count - before;
        if (count) advance(run, group->lines[count][-1] + 1 - *group->lines[0]);
        run->in.line += (int64_t)count;
        TRY(status);
    }
    return OK;
}

static Status read_each_line(Run *run, size_t max_rows) {
    while (run->rows.count < max_rows) {
        JsonLine line = json_reader_scan_line(run->decoder->reader);
        if (!line.line_size) break;
        TRY(json_store_object(run, line.object_size));
        advance(run, line.line_size - line.object_size);
        run->in.line++;
    }
    return OK;
}

static const char *end_of(Str text) {
    return text.data + text.size;
}

Status json_read_lines(Run *run, size_t max_rows) {
    JsonDecoder *decoder = run->decoder;
    JsonPace *pace = &decoder->pace;
    FileInput start = run->in;
    size_t ahead = (lines_ahead(pace, max_rows - run->rows.count) + 1) * pace->line_bytes;
    ahead = MIN(ahead, MOST_BYTES_AHEAD);
    const char *newline = memrchr(start.bytes.data, '\n', MIN(ahead, start.bytes.size));
    if (!newline) {
        /* The first part of a line would only be scanned again with the rest. */
        run->needs_more =
            start.bytes.size < ahead && !start.at_end && end_of(start.bytes)[-1] != '}';
        pace->single_records = !run->needs_more;
        return OK;
    }
    json_reader_begin_lines(decoder->reader,
                            (Str){start.bytes.data, (size_t)(newline + 1 - start.bytes.data)});
    TRY(decoder->group ? read_groups(run, max_rows) : read_each_line(run, max_rows));
    adjust_pace(pace, (size_t)(run->in.line - start.line), start.bytes.size - run->in.bytes.size,
                run->in.bytes.data > newline || run->rows.count >= max_rows);
    return OK;
}

/* How many of the messages lie one after another, each with a newline after it. */
static size_t count_lined_up(const Str *messages, size_t most) {
    size_t count = 0;
    while (count < most && messages[count].data && *end_of(messages[count]) == '\n' &&
           (!count || messages[count].data == end_of(messages[count - 1]) + 1))
        count++;
    return count;
}

/* How many of the group's lines are those messages. One may have a newline of its own. */
static size_t count_whole(const JsonGroup *group, const Str *messages, size_t lines) {
    const char *text = group->reader->walk.index.text;
    size_t count = 0;
    while (count < lines && text + group->lines[count + 1][-1] == end_of(messages[count])) count++;
    return count;
}

Status json_read_message_lines(Run *run, const MessageInput *in, size_t *next) {
    JsonGroup *group = run->decoder->group;
    JsonPace *pace = &run->decoder->pace;
    size_t first = *next;
    const char *start = in->messages[first].data;
    size_t end = first + count_lined_up(in->messages + first, lines_ahead(pace, in->count - first));
    if (end - first < FEW_LINES) return OK;
    /* The last newline is one of the readable bytes after its message. */
    size_t size = (size_t)(end_of(in->messages[end - 1]) + 1 - start);
    if (size > MOST_BYTES_AHEAD) return OK;
    json_reader_begin_lines(group->reader, (Str){start, size});
    for (size_t count = JSON_GROUP_LINES; *next < end && count == JSON_GROUP_LINES;
         *next += count) {
        size_t lines = group->scan(group, MIN(end - *next, JSON_GROUP_LINES));
        count = count_whole(group, in->messages + *next, lines);
        if (count) TRY(store_group(run, count, (int64_t)*next, in->positions + *next));
    }
    size = *next > first ? (size_t)(end_of(in->messages[*next - 1]) - start) : 0;
    adjust_pace(pace, *next - first, size, *next == end);
    return OK;
}
