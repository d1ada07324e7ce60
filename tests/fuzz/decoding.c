#include "decoding.h"

#include "format/avro/avro.h"
#include "tables.h"

#include <inttypes.h>

Properties properties_of(Arena *arena, const char *lines) {
    Properties properties = {0};
    for (Str rest = str_of(lines); rest.size;) {
        Str line = take_until(&rest, STR("\n")), key = take_until(&line, STR("="));
        Property property = {.key = arena_cstr(arena, key), .value = arena_cstr(arena, line)};
        properties_set(arena, &properties, property);
    }
    return properties;
}

bool configure(Arena *arena, const char *options, FormatSpec *spec) {
    Properties properties = properties_of(arena, options);
    spec->table = "t";
    spec->rules = sample_rules();
    Error err = {0};
    Status status = format_configure(arena, &properties, "format", spec, &err);
    expect_described(status, &err);
    return status == OK;
}

typedef struct {
    const Decoding *decoding;
    Buffer rows, rejections, error;
} Transcript;

static void ignore_report(void *context, ReportLevel level, const char *message) {
    (void)context, (void)level;
    EXPECT(*message);
}

static Decoder *open_decoder(const Decoding *decoding) {
    static const Reporter reporter = {.emit = ignore_report};
    return decoding->spec.format->open_decoder(&decoding->spec, decoding->demand, &reporter);
}

/* `base` is added to the positions. */
static void transcribe(Transcript *out, const Decoded *decoded, int64_t base, Status status,
                       const Error *err) {
    const Decoding *decoding = out->decoding;
    Batch batch = {decoded->rows, decoding->spec.row->field_count, decoded->columns,
                   .changes = decoded->changes};
    for (size_t row = 0; row < batch.rows; row++) {
        buffer_printf(&out->rows, "%" PRId64 " ", base + decoded->positions[row]);
        batch_row_write(&out->rows, &batch, row);
    }
    for (size_t i = 0; i < decoded->rejected.count; i++) {
        const Rejection *rejection = &decoded->rejected.items[i];
        /* That a JSON array is never closed shows after its elements, perhaps batches later. */
        bool is_late = str_equal(rejection->record.bytes, STR("[..."));
        Buffer *list = is_late ? &out->error : &out->rejections;
        buffer_printf(list, "%" PRId64 " ", base + rejection->position);
        buffer_add(list, rejection->record.bytes);
        buffer_add_char(list, '\n');
        EXPECT(rejection->reason.size);
    }
    if (decoding->inspect) decoding->inspect(decoding->context, decoded, base);
    expect_described(status, err);
    /* Only the place: the words may tell what else had arrived. */
    if (status != OK) buffer_append(&out->error, err->message, strcspn(err->message, ":"));
}

static Outcome outcome_of(Arena *arena, Transcript *transcript) {
    return (Outcome){keep_buffer(arena, &transcript->rows),
                     keep_buffer(arena, &transcript->rejections),
                     keep_buffer(arena, &transcript->error)};
}

Pace take_pace(Str *input) {
    static const size_t steps[] = {1, 7, 64, 300}, rows[] = {1, 2, 7, 64};
    size_t choice = take_choice(input, 32);
    return (Pace){steps[choice % 4], rows[choice / 4 % 4], choice / 16};
}

static Decoder *resume(Decoder *decoder, const Decoding *decoding) {
    Buffer saved = {0};
    decoder->save_file(decoder, &saved);
    decoder->close(decoder);
    decoder = open_decoder(decoding);
    decoder->begin_file(decoder, buffer_view(&saved));
    buffer_free(&saved);
    return decoder;
}

Outcome decode_file(Arena *arena, const Decoding *decoding, Str bytes, Pace pace) {
    static const Origin origin = {"file", "line"};
    enum { MOST_STEPS = 16, BYTES_PER_ROW = 256 }; /* Long inputs would take too many calls. */
    size_t step = MAX(pace.step_bytes, bytes.size / MOST_STEPS);
    size_t max_rows = MAX(pace.max_rows, pace.resumes ? bytes.size / BYTES_PER_ROW : 0);
    const char *end = bytes.data + bytes.size;
    FileInput in = {&origin, {bytes.data, MIN(step, bytes.size)}, 1, step == SIZE_MAX};
    Transcript transcript = {.decoding = decoding};
    Decoder *decoder = open_decoder(decoding);
    decoder->begin_file(decoder, STR(""));
    for (Status status = OK; status == OK && in.bytes.data < end;) {
        const char *before = in.bytes.data;
        Arena batch = {0};
        Decoded decoded = {0};
        Error err = {0};
        if (in.bytes.size)
            status = decoder->read_file(decoder, &in, max_rows, &batch, &decoded, &err);
        transcribe(&transcript, &decoded, 0, status, &err);
        arena_free(&batch);
        if (status != OK) break;
        if (pace.resumes) decoder = resume(decoder, decoding);
        if (in.bytes.data != before) continue;
        EXPECT(!in.at_end);
        size_t unseen = (size_t)(end - in.bytes.data) - in.bytes.size;
        in.at_end = !unseen;
        in.bytes.size += MIN(step, unseen);
    }
    decoder->close(decoder);
    return outcome_of(arena, &transcript);
}

Outcome decode_messages(Arena *arena, const Decoding *decoding, Inputs messages, size_t per_call) {
    static const Origin origin = {"topic", "offset"};
    int64_t *offsets = ARENA_ARRAY(arena, int64_t, messages.count);
    for (size_t i = 0; i < messages.count; i++) offsets[i] = (int64_t)i + 1;
    Transcript transcript = {.decoding = decoding};
    Decoder *decoder = open_decoder(decoding);
    Status status = OK;
    for (size_t first = 0; status == OK && first < messages.count; first += per_call) {
        MessageInput in = {&origin, messages.items + first, offsets + first,
                           MIN(per_call, messages.count - first)};
        Arena batch = {0};
        Decoded decoded = {0};
        Error err = {0};
        status = decoder->read_messages(decoder, &in, &batch, &decoded, &err);
        transcribe(&transcript, &decoded, offsets[first], status, &err);
        arena_free(&batch);
    }
    decoder->close(decoder);
    return outcome_of(arena, &transcript);
}

Inputs split_messages(Arena *arena, Str bytes, Str separator) {
    Inputs messages = {0};
    while (bytes.size) {
        Str message = take_until(&bytes, separator);
        bool is_null = str_equal(message, STR("~"));
        LIST_PUSH(arena, &messages, is_null ? (Str){0} : message);
    }
    return messages;
}

void expect_same_outcome(const char *what, Outcome got, Outcome expected) {
    expect_same(what, got.rows, expected.rows);
    expect_same(what, got.rejections, expected.rejections);
    expect_same(what, got.error, expected.error);
}

/* The encoder makes its marker from the clock, and seeds must be the same in every run. */
static Str with_fixed_marker(Arena *arena, Str file) {
    Str marker = str_from(file, file.size - AVRO_MARKER.size);
    Buffer fixed = {0};
    while (file.size) {
        buffer_add(&fixed, take_until(&file, marker));
        buffer_add(&fixed, AVRO_MARKER);
    }
    return keep_buffer(arena, &fixed);
}

Str encode(Arena *arena, const FormatSpec *sink, const Batch *rows, Str separator) {
    Encoder *encoder = sink->format->open_encoder(sink);
    Buffer bytes = {0};
    size_t *ends = sink->for_files ? NULL : ARENA_ARRAY(arena, size_t, rows->rows);
    if (sink->for_files && encoder->begin_file) encoder->begin_file(encoder, &bytes);
    Error err;
    expect_ok(encoder->write(encoder, rows, (Encoded){&bytes, ends}, &err), &err);
    encoder->close(encoder);
    Str all = keep_buffer(arena, &bytes);
    if (!ends) return sink->format == &avro_format ? with_fixed_marker(arena, all) : all;
    for (size_t row = 0, start = 0; row < rows->rows; start = ends[row++]) {
        buffer_append(&bytes, all.data + start, ends[row] - start);
        buffer_add(&bytes, separator);
    }
    return keep_buffer(arena, &bytes);
}
