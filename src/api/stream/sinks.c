/* sinks.c: the ends of a stream that are SQL's connectors. */
#include "api/stream/stream.h"
#include "connector/redis/verbs.h"

#include <strings.h>

static AstTable *table_for(const Step *step, Relation rows, const char *connector) {
    AstTable *table = step_table_of(step, rows.type);
    step_option(step, table, "connector", connector);
    return table;
}

static Status write_to(const Step *step, const char *name, AstTable *table, Relation rows) {
    CatalogEntry *entry;
    TRY(step_entry(step, name, table, &entry));
    return step_write(step, entry, rows);
}

static Status add_print(const Step *step, const weir_stream *stream, const char *label) {
    Relation rows = stream_visible(step, stream);
    AstTable *table = table_for(step, rows, "print");
    step_option(step, table, "print-identifier", label);
    return write_to(step, "print", table, rows);
}

weir_status weir_print(weir_stream *stream, const char *label) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    if (step.live) step_end(&step, add_print(&step, stream, label));
    return step_status(&step);
}

static Status set_record_key(const Step *step, AstTable *table, Relation rows,
                             const weir_kafka_sink *sink) {
    if (!sink->key) return sink->key_format ? STEP_FAIL(step, ".key_format needs a .key") : OK;
    IndexList columns;
    TRY(step_columns(step, rows, sink->key, ".key", &columns));
    const char *fields = NULL;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = rows.type->fields[columns.items[i]].name;
        fields = fields ? arena_printf(step->arena, "%s;%s", fields, name) : name;
    }
    const char *format = sink->key_format ? sink->key_format : sink->format;
    step_option(step, table, "key.fields", fields);
    step_option(step, table, "key.format", format);
    if (strcmp(sink->format, "raw") == 0 && rows.type->field_count > columns.count)
        step_option(step, table, "value.fields-include", "EXCEPT_KEY");
    return OK;
}

static Status add_kafka(const Step *step, const weir_stream *stream, const weir_kafka_sink *sink) {
    TRY(STEP_REQUIRE(step, sink, "the sink"));
    TRY(STEP_REQUIRE(step, sink->servers, ".servers"));
    TRY(STEP_REQUIRE(step, sink->topic, ".topic"));
    TRY(STEP_REQUIRE(step, sink->format, ".format"));
    Relation rows = stream->handle.relation;
    AstTable *table = table_for(step, rows, "kafka");
    if (stream->timed) {
        AstColumn *time = &table->columns.items[stream_width(stream)];
        time->kind = COLUMN_METADATA;
        time->metadata_key = "timestamp";
    }
    TRY(set_record_key(step, table, stream_visible(step, stream), sink));
    TRY(step_options(step, table, "", sink->options));
    TRY(step_options(step, table, "properties.", sink->properties));
    step_option(step, table, "properties.bootstrap.servers", sink->servers);
    step_option(step, table, "topic", sink->topic);
    step_option(step, table, "format", sink->format);
    return write_to(step, sink->topic, table, rows);
}

weir_status weir_to_kafka(weir_stream *stream, const weir_kafka_sink *sink) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    if (step.live) step_end(&step, add_kafka(&step, stream, sink));
    return step_status(&step);
}

static Status add_files(const Step *step, const weir_stream *stream, const weir_file_sink *sink) {
    TRY(STEP_REQUIRE(step, sink, "the sink"));
    TRY(STEP_REQUIRE(step, sink->path, ".path"));
    TRY(STEP_REQUIRE(step, sink->format, ".format"));
    Relation rows = stream_visible(step, stream);
    AstTable *table = table_for(step, rows, "filesystem");
    TRY(step_options(step, table, "", sink->options));
    step_option(step, table, "path", sink->path);
    step_option(step, table, "format", sink->format);
    return write_to(step, "files", table, rows);
}

weir_status weir_to_files(weir_stream *stream, const weir_file_sink *sink) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    if (step.live) step_end(&step, add_files(&step, stream, sink));
    return step_status(&step);
}

/* A STRING for each argument. An unknown command is for the connector to refuse. */
static const Type *arguments_of(const Step *step, const char *command) {
    static const char *const names[] = {
        [PART_KEY] = "key",      [PART_NAME] = "field",  [PART_VALUE] = "value",
        [PART_ITEM] = "value",   [PART_SCORE] = "score", [PART_WHOLE] = "amount",
        [PART_AMOUNT] = "amount"};
    const RedisVerb *verb = redis_verbs;
    while (verb[1].name && strcasecmp(verb->name, command) != 0) verb++;
    Field fields[MOST_PARTS];
    for (size_t i = 0; i < verb_part_count(verb); i++)
        fields[i] = (Field){names[verb->parts[i]], &STRING_TYPE};
    return type_row(step->arena, fields, verb_part_count(verb));
}

static Status add_redis(const Step *step, const weir_stream *stream, const weir_redis_sink *sink) {
    TRY(STEP_REQUIRE(step, sink, "the sink"));
    TRY(STEP_REQUIRE(step, sink->command, ".command"));
    weir_stream mapped = *stream;
    weir_step mapper = {.row = sink->mapper, .context = sink->context};
    if (sink->mapper)
        TRY(stream_map(step, &mapped, stream, arguments_of(step, sink->command), &mapper, false));
    Relation rows = stream_visible(step, &mapped);
    AstTable *table = table_for(step, rows, "redis");
    TRY(step_options(step, table, "", sink->options));
    step_option(step, table, "host", sink->host);
    step_option(step, table, "port",
                sink->port ? arena_printf(step->arena, "%d", sink->port) : NULL);
    step_option(step, table, "command", sink->command);
    return write_to(step, "redis", table, rows);
}

weir_status weir_to_redis(weir_stream *stream, const weir_redis_sink *sink) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    if (step.live) step_end(&step, add_redis(&step, stream, sink));
    return step_status(&step);
}
