#include "api/stream/deserialiser.h"

#include "api/out.h"
#include "connector/kafka/config.h"
#include "connector/kafka/kafka.h"
#include "connector/kafka/split.h"
#include "connector/source.h"

/* The columns that Kafka gives. */
enum { RAW_KEY, RAW_VALUE, RAW_TIMESTAMP, RAW_HEADERS };

typedef struct {
    const Deserialiser *deserialiser;
    const void *kafka;
    ResultShape shape; /* The callback's columns. */
} RecordsConfig;

typedef struct {
    Source base;
    const RecordsConfig *config;
    Source *kafka;
    weir_rows owner;
    Arena scratch;
} RecordsSource;

void weir_end_stream(weir_out *out) {
    if (out && out->can_end) out->ended = true;
    if (out && !out->can_end) rows_mistake(out->owner, "weir_end_stream is for .on_record");
}

static weir_text bytes_at(const Column *column, size_t row) {
    return column_is_valid(column, row) ? text_of_str(COLUMN_VALUES(Str, column)[row])
                                        : (weir_text){0};
}

static weir_record record_at(Arena *arena, const Partition *partition, const Batch *raw,
                             size_t row) {
    const Column *lists = &raw->columns[RAW_HEADERS], *parts = lists->children->children;
    Range list = COLUMN_VALUES(Range, lists)[row];
    weir_header *headers = arena_alloc(arena, list.count * sizeof *headers);
    for (size_t i = 0; i < list.count; i++)
        headers[i] =
            (weir_header){bytes_at(&parts[0], list.start + i), bytes_at(&parts[1], list.start + i)};
    return (weir_record){
        .key = bytes_at(&raw->columns[RAW_KEY], row),
        .value = bytes_at(&raw->columns[RAW_VALUE], row),
        .timestamp = COLUMN_VALUES(int64_t, &raw->columns[RAW_TIMESTAMP])[row],
        .headers = headers,
        .header_count = list.count,
        .topic = partition->topic,
        .partition = partition->id,
        .offset = raw->positions[row],
    };
}

/* The callback's rows, each with the position and the timestamp of its record. */
static Batch gather(Arena *arena, weir_out *out, const Batch *raw, const uint32_t *records) {
    size_t width = out->type->field_count;
    Column *columns = ARENA_ARRAY(arena, Column, width + 1);
    memcpy(columns, out_finish(out), width * sizeof *columns);
    Batch times = *raw;
    times.columns += RAW_TIMESTAMP;
    times.column_count = 1;
    Batch rows = batch_take(arena, &times, NULL, (Selection){records, out->count});
    columns[width] = rows.columns[0];
    rows.columns = columns;
    rows.column_count += width;
    return rows;
}

static Status deserialise(RecordsSource *source, Polled *polled, Error *err) {
    const Deserialiser *deserialiser = source->config->deserialiser;
    Arena *arena = &source->scratch;
    weir_rows *owner = &source->owner;
    Partition *partition = kafka_split_partition(polled->split);
    Batch raw = polled->batch;
    arena_reset(arena);
    rows_lend(owner, &source->config->shape, NULL, err);
    weir_out *out = out_begin(owner, arena, source->config->shape.row, OUT_MANY, raw.rows);
    out->can_end = true;
    LIST(uint32_t) records = {0};
    weir_status returned = WEIR_OK;
    size_t row = 0;
    for (; row < raw.rows && !out->ended; row++) {
        weir_record record = record_at(arena, partition, &raw, row);
        returned = deserialiser->on_record(deserialiser->context, &record, out);
        out_end_call(out, returned);
        if (rows_failed(owner, returned)) break;
        while (records.count < out->count) LIST_PUSH(arena, &records, (uint32_t)row);
    }
    bool refused = rows_failed(owner, returned);
    out->count = records.count;
    polled->batch = gather(arena, out, &raw, records.items);
    if (!rows_failed(owner, returned)) {
        /* The records after the one that ends the stream are left for another run. */
        if (out->ended) partition->next = raw.positions[row - 1] + 1;
        polled->ended |= out->ended;
        return OK;
    }
    Status status = rows_failure(owner, returned, deserialiser->who);
    /* A forbidden NULL shows only now, and cuts the output short of its row. */
    error_at_row(err, !refused && records.items ? records.items[out->count] : row);
    batch_locate_error(&raw, err);
    return status;
}

static Status poll(Source *base, Polled *out, Error *err) {
    RecordsSource *source = (RecordsSource *)base;
    Error later;
    Status status = source->kafka->poll(source->kafka, out, &later);
    base->splits = source->kafka->splits;
    if (out->batch.rows) TRY(deserialise(source, out, err));
    if (status != OK) *err = later;
    return status;
}

static Source *kafka_of(Source *base) {
    return ((RecordsSource *)base)->kafka;
}

static Extent measure(Source *base, const Split *split) {
    return kafka_of(base)->measure(kafka_of(base), split);
}

static void snapshot(Source *base, Buffer *out) {
    kafka_of(base)->snapshot(kafka_of(base), out);
}

static Status publish(Source *base, Str saved, bool last, Error *err) {
    return kafka_of(base)->publish(kafka_of(base), saved, last, err);
}

static void publish_with(Source *base, Sink *sink) {
    kafka_of(base)->publish_with(kafka_of(base), sink);
}

static void close_source(Source *base) {
    RecordsSource *source = (RecordsSource *)base;
    source->kafka->close(source->kafka);
    rows_end_result(&source->owner);
    arena_free(&source->scratch);
    free(source);
}

static Status open_source(const void *config, const ConnectorContext *context, const Demand *demand,
                          Str saved, Source **out, Error *err) {
    (void)demand;
    const RecordsConfig *records = config;
    Source *kafka = NULL;
    TRY(kafka_connector.open_source(records->kafka, context, NULL, saved, &kafka, err));
    RecordsSource *source = NEW(RecordsSource);
    source->base = (Source){.splits = kafka->splits,
                            .unit = kafka->unit,
                            .why_quiet = kafka->why_quiet,
                            .measure = measure,
                            .poll = poll,
                            .snapshot = snapshot,
                            .publish = publish,
                            .publish_with = publish_with,
                            .close = close_source};
    source->config = records;
    source->kafka = kafka;
    *out = &source->base;
    return OK;
}

static Status configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    static const Field bytes[] = {{"key", &BYTES_TYPE}, {"value", &BYTES_TYPE}};
    static const weir_property as_bytes[] = {{"key.format", "raw"},
                                             {"key.fields", "key"},
                                             {"value.format", "raw"},
                                             {"value.fields-include", "EXCEPT_KEY"}};
    for (size_t i = 0; i < COUNT_OF(as_bytes); i++)
        properties_set(arena, table->options,
                       (Property){as_bytes[i].key, as_bytes[i].value, .key_span = table->span});
    TableSpec *raw = arena_copy(arena, table, sizeof *table);
    raw->row = type_row(arena, bytes, COUNT_OF(bytes));
    LIST_PUSH(arena, &raw->metadata, META_TIMESTAMP);
    LIST_PUSH(arena, &raw->metadata, META_HEADER_LIST);
    TRY(kafka_connector.configure(arena, raw, out, err));
    RecordsConfig config = {
        .deserialiser = table->context,
        .kafka = out->config,
        .shape = {.row = type_row(arena, table->row->fields, table->row->field_count - 1),
                  .rules = table->rules},
    };
    out->config = arena_copy(arena, &config, sizeof config);
    out->may_end = true;
    return OK;
}

const Connector deserialising_connector = {
    .name = "kafka", .configure = configure, .open_source = open_source};
