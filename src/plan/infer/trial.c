/* trial.c: reads the sample as the table will, so that no definition is printed that cannot. */
#include "plan/infer/event_time.h"

typedef struct {
    Inference *inference;
    Decoder *decoder;
    TimeCandidates times;
    Arena batch;
} Trial;

static void see(Trial *trial, const Decoded *rows) {
    trial->inference->rows += rows->rows;
    time_candidates_see(trial->times, rows);
    arena_reset(&trial->batch);
}

static Status read_file(Trial *trial, const SamplePart *part) {
    Decoder *decoder = trial->decoder;
    FileInput in = {&part->origin, part->pieces.items[0], .line = 1, .at_end = !part->is_cut};
    if (decoder->begin_file) decoder->begin_file(decoder, (Str){0});
    for (size_t before = SIZE_MAX; in.bytes.size && in.bytes.size < before;) {
        Decoded rows = {0};
        before = in.bytes.size;
        TRY(decoder->read_file(decoder, &in, BATCH_DEFAULT_ROWS, &trial->batch, &rows,
                               trial->inference->err));
        see(trial, &rows);
    }
    return OK;
}

static Status read_messages(Trial *trial, const SamplePart *part) {
    MessageInput in = {&part->origin, part->pieces.items, part->offsets.items, part->pieces.count};
    Decoded rows = {0};
    TRY(trial->decoder->read_messages(trial->decoder, &in, &trial->batch, &rows,
                                      trial->inference->err));
    see(trial, &rows);
    return OK;
}

static Status read_sample(Inference *inference) {
    Arena *arena = inference->arena;
    const Type *row = type_row(arena, inference->columns.items, inference->columns.count);
    Properties options = properties_copy(arena, &inference->options);
    const FormatSpec *spec;
    TRY(configure_format(inference, row, &options, &spec));
    TRY(properties_check_used(&options, "this table", inference->err));
    Trial trial = {inference, spec->format->open_decoder(spec, NULL, NULL),
                   .times = time_candidates(inference, row)};
    trial.decoder->stopping = inference->request->stopping;
    inference->rows = 0;
    Status status = OK;
    for (size_t i = 0; status == OK && i < inference->parts.count; i++) {
        time_candidates_start_part(trial.times);
        status =
            (inference->is_topic ? read_messages : read_file)(&trial, &inference->parts.items[i]);
    }
    trial.decoder->close(trial.decoder);
    arena_free(&trial.batch);
    /* A change carries the time of its row, however old that is. */
    if (!spec->format->holds_changes)
        inference->event_time = time_candidates_choose(inference, trial.times);
    return status;
}

Status try_sample(Inference *inference) {
    Status status = read_sample(inference);
    if (status != ERR_DATA || format_option(inference, "ignore-parse-errors")) return status;
    Error first = *inference->err;
    suggest_option(inference, "ignore-parse-errors", "true");
    if (read_sample(inference) != OK || !inference->rows) {
        *inference->err = first;
        return ERR_DATA;
    }
    report_warning(inference->request->reporter,
                   "the sample has bad records, so the table has "
                   "'ignore-parse-errors'; the first: %s",
                   first.message);
    return OK;
}
