#include "connector/kafka/pack.h"

#include <inttypes.h>

typedef struct {
    const RecordPart *part;
    Encoder *encoder;
    Buffer bytes;
} PartWriter;

struct Packer {
    const KafkaConfig *config;
    const Reporter *reporter;
    PartWriter key, value;
    Arena scratch;
    Tally zero_timestamps;
};

static PartWriter open_part(const RecordPart *part, const ConnectorContext *context) {
    if (!part->spec.format) return (PartWriter){.part = part};
    Encoder *encoder = part->spec.format->open_encoder(&part->spec);
    encoder->reporter = context->reporter;
    encoder->stopping = context->stopping;
    return (PartWriter){part, .encoder = encoder};
}

static void close_part(PartWriter *writer) {
    if (writer->encoder) writer->encoder->close(writer->encoder);
    buffer_free(&writer->bytes);
}

Packer *packer_open(const KafkaConfig *config, const ConnectorContext *context) {
    Packer *packer = NEW(Packer);
    *packer = (Packer){config, context->reporter, open_part(&config->key, context),
                       .value = open_part(&config->value, context)};
    return packer;
}

void packer_close(Packer *packer) {
    close_part(&packer->key);
    close_part(&packer->value);
    arena_free(&packer->scratch);
    free(packer);
}

/* Yields one message per row; all are null for a part that the table lacks. */
static Status encode(Arena *arena, PartWriter *writer, const Batch *in, Str **out, Error *err) {
    Str *messages = *out = ARENA_ARRAY(arena, Str, in->rows);
    if (!writer->encoder) return OK;
    const IndexList *indexes = &writer->part->columns;
    Column *columns = ARENA_ARRAY(arena, Column, indexes->count);
    for (size_t i = 0; i < indexes->count; i++) columns[i] = in->columns[indexes->items[i]];
    Batch part = *in;
    part.columns = columns;
    part.column_count = indexes->count;

    writer->bytes.size = 0;
    size_t *ends = arena_alloc(arena, in->rows * sizeof *ends);
    TRY(writer->encoder->write(writer->encoder, &part, (Encoded){&writer->bytes, ends}, err));
    const char *bytes = buffer_view(&writer->bytes).data;
    for (size_t row = 0, start = 0; row < in->rows; row++) {
        if (ends[row] == ENCODED_NULL) continue;
        messages[row] = (Str){bytes + start, ends[row] - start};
        start = ends[row];
    }
    return OK;
}

static Status add_topics(const Packer *packer, const Column *column, Outgoing *records, size_t rows,
                         Error *err) {
    for (size_t row = 0; row < rows; row++) {
        if (column_is_valid(column, row)) {
            records[row].topic = COLUMN_VALUES(Str, column)[row];
            continue;
        }
        error_describe(err, ERR_DATA, NO_SPAN, "the topic of a row for table %s is NULL",
                       packer->config->table);
        error_at_row(err, row);
        return ERR_DATA;
    }
    return OK;
}

static Status add_timestamps(Packer *packer, const Column *column, Outgoing *records, Error *err) {
    FOR_EACH_VALID (row, column) {
        int64_t millis = timestamp_at(column, row).millis;
        if (UNLIKELY(millis < 0)) {
            error_describe(
                err, ERR_DATA, NO_SPAN,
                "a Kafka timestamp cannot lie before 1970, and this one is %" PRId64 " ms", millis);
            error_at_row(err, row);
            return ERR_DATA;
        }
        /* librdkafka would put the current time in place of zero. */
        if (UNLIKELY(millis == 0) && tally_add(&packer->zero_timestamps))
            report_warning(packer->reporter, "table %s: the timestamp 0 is written as 1 ms",
                           packer->config->table);
        records[row].envelope.timestamp_ms = MAX(millis, 1);
    }
    return OK;
}

/* From a map, or from an array of rows. A header without a name is left out. */
static void add_headers(Arena *arena, const Column *column, Outgoing *records) {
    bool is_list = column->type->kind == TYPE_ARRAY;
    const Column *pair = is_list ? column->children->children : column->children;
    const uint64_t *present = is_list ? column->children->validity : NULL;
    FOR_EACH_VALID (row, column) {
        Range range = COLUMN_VALUES(Range, column)[row];
        Header *headers = ARENA_ARRAY(arena, Header, range.count);
        Envelope *envelope = &records[row].envelope;
        envelope->headers = headers;
        for (size_t i = range.start; i < (size_t)range.start + range.count; i++) {
            if (!bitmap_get(present, i) || !column_is_valid(&pair[0], i)) continue;
            Header *header = &headers[envelope->header_count++];
            header->name = COLUMN_VALUES(Str, &pair[0])[i];
            if (column_is_valid(&pair[1], i)) header->value = COLUMN_VALUES(Str, &pair[1])[i];
        }
    }
}

Status packer_write(Packer *packer, const Batch *in, const Outgoing **out, Error *err) {
    const KafkaConfig *config = packer->config;
    Arena *arena = &packer->scratch;
    arena_reset(arena);
    Str *keys = NULL, *values = NULL;
    TRY(encode(arena, &packer->key, in, &keys, err));
    TRY(encode(arena, &packer->value, in, &values, err));

    Str topic = topics_is_single(&config->topics) ? str_of(config->topics.names.items[0]) : STR("");
    Outgoing *records = arena_alloc(arena, in->rows * sizeof *records);
    for (size_t row = 0; row < in->rows; row++)
        records[row] = (Outgoing){topic, keys[row], values[row], {.timestamp_ms = NO_TIMESTAMP}};
    for (size_t row = 0; config->upserts && row < in->rows; row++)
        if (change_retracts(batch_change(in, row))) records[row].value = (Str){0};
    for (size_t i = 0; i < config->metadata.count; i++) {
        const Column *column = &in->columns[config->row->field_count + i];
        size_t key = config->metadata.items[i];
        if (key == META_TOPIC) TRY(add_topics(packer, column, records, in->rows, err));
        if (key == META_TIMESTAMP) TRY(add_timestamps(packer, column, records, err));
        if (key == META_HEADERS || key == META_HEADER_LIST) add_headers(arena, column, records);
    }
    *out = records;
    return OK;
}
