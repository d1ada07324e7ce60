/* sources.c: streams from Kafka and from files, which SQL's connectors read. */
#include "api/stream/deserialiser.h"
#include "api/stream/stream.h"

#include <inttypes.h>

#define RESET_PROPERTY "properties.auto.offset.reset"

/* The column that has a WATERMARK, or else the one named. NULL if there is neither. */
static Status find_time(const Step *step, Relation rows, const char *name,
                        const weir_watermarks *watermarks, const Expr **out) {
    *out = NULL;
    for (size_t i = 0; i < rows.type->field_count; i++) {
        if (rows.traits[i].time != TIME_EVENT) continue;
        *out = relation_column(step->plan, rows, i, step->span);
        if (!watermarks->kind && !watermarks->time && !watermarks->assigner && !watermarks->idle_ms)
            return OK;
        return STEP_FAIL(step, "set .watermarks or declare a WATERMARK in .columns, not both");
    }
    if (!name) return OK;
    const Expr *named =
        relation_column(step->plan, rows, (size_t)type_find_field(rows.type, name), step->span);
    return expr_cast(&step->plan->exprs, named, &TIMESTAMP_LTZ3_TYPE, CAST_IMPLICIT, step->span,
                     out, step->err);
}

Status stream_read(const Step *step, weir_stream *stream, const CatalogEntry *entry,
                   const char *time_name, const weir_watermarks *watermarks) {
    Relation rows;
    const Expr *time;
    TRY(step_read(step, entry, &rows));
    TRY(find_time(step, rows, time_name, watermarks, &time));
    bool hidden = time_name && strcmp(time_name, STREAM_TIME_NAME) == 0;
    weir_stream read = {0};
    TRY(stream_set_timed(step, &read, rows, rows.type->field_count - hidden, time));
    return stream_set_watermarks(step, stream, &read, watermarks, false);
}

static Status set_topics(const Step *step, AstTable *table, const weir_kafka_source *source) {
    bool has_topics = source->topics && *source->topics;
    TRY(step_require_one(step, has_topics + !!source->topic_pattern, ".topics and .topic_pattern"));
    step_option(step, table, "topic-pattern", source->topic_pattern);
    Buffer list = {0};
    const char *wrong = NULL;
    for (const char *const *topic = source->topics; has_topics && *topic; topic++) {
        if (!**topic || strchr(*topic, ';')) wrong = *topic;
        buffer_printf(&list, "%s%s", list.size ? ";" : "", *topic);
    }
    if (has_topics) step_option(step, table, "topic", buffer_cstr(&list));
    buffer_free(&list);
    return wrong ? STEP_FAIL(step, "'%s' is no name of a topic", wrong) : OK;
}

static void set_offsets(const Step *step, AstTable *table, const char *key,
                        const weir_position *at) {
    Buffer list = {0};
    for (size_t i = 0; i < at->offset_count; i++)
        buffer_printf(&list, "%spartition:%" PRId32 ",offset:%" PRId64, i ? ";" : "",
                      at->offsets[i].partition, at->offsets[i].offset);
    step_option(step, table, key, buffer_cstr(&list));
    buffer_free(&list);
}

/* `prefix` starts the keys of its options, and `name` is its own in the public struct. */
static Status set_position(const Step *step, AstTable *table, const char *prefix, const char *name,
                           const weir_position *position) {
    static const char *const modes[] = {
        [WEIR_EARLIEST] = "earliest-offset", [WEIR_LATEST] = "latest-offset",
        [WEIR_AT_TIME] = "timestamp",        [WEIR_AT_OFFSETS] = "specific-offsets",
        [WEIR_COMMITTED] = "group-offsets",  [WEIR_IN_REDIS] = "redis-offsets"};
    Arena *arena = step->arena;
    if ((unsigned)position->at >= COUNT_OF(modes))
        return STEP_FAIL(step, "%s.at is no kind of position", name);
    if (position->time_ms && position->at != WEIR_AT_TIME)
        return STEP_FAIL(step, "%s.time_ms goes only with WEIR_AT_TIME", name);
    if ((position->at == WEIR_AT_OFFSETS) != (position->offsets && position->offset_count))
        return STEP_FAIL(step, "in %s, WEIR_AT_OFFSETS, .offsets and .offset_count go together",
                         name);
    step_option(step, table, arena_printf(arena, "%s.mode", prefix), modes[position->at]);
    if (position->at == WEIR_AT_TIME)
        step_option(step, table, arena_printf(arena, "%s.timestamp-millis", prefix),
                    arena_printf(arena, "%" PRId64, position->time_ms));
    if (position->at == WEIR_AT_OFFSETS)
        set_offsets(step, table, arena_printf(arena, "%s.specific-offsets", prefix), position);
    return OK;
}

/* Only the client's own property allows a job to skip records that the topic has lost. */
static Status set_reset(const Step *step, AstTable *table, weir_position_kind otherwise) {
    if (otherwise == WEIR_UNSET) return OK;
    if (otherwise != WEIR_EARLIEST && otherwise != WEIR_LATEST)
        return STEP_FAIL(step, ".start.otherwise must be WEIR_EARLIEST or WEIR_LATEST");
    bool has_property = properties_find(&table->options, RESET_PROPERTY);
    step_option(step, table, has_property ? RESET_PROPERTY : RESET_PROPERTY ".strategy",
                otherwise == WEIR_EARLIEST ? "earliest" : "latest");
    return OK;
}

static Status set_kafka_options(const Step *step, AstTable *table,
                                const weir_kafka_source *source) {
    if (source->stop.otherwise || source->stop.at == WEIR_EARLIEST ||
        source->stop.at == WEIR_IN_REDIS)
        return STEP_FAIL(step, ".stop must be WEIR_LATEST, WEIR_AT_TIME, WEIR_AT_OFFSETS or "
                               "WEIR_COMMITTED, and has no .otherwise");
    step_option(step, table, "scan.startup.mode", "earliest-offset");
    TRY(step_options(step, table, "", source->options));
    TRY(step_options(step, table, "properties.", source->properties));
    step_option(step, table, "connector", source->on_record ? NULL : "kafka");
    step_option(step, table, "properties.bootstrap.servers", source->servers);
    step_option(step, table, "properties.group.id", source->group);
    step_option(step, table, "offsets.redis.url", source->redis_url);
    step_option(step, table, "format", source->format);
    TRY(set_topics(step, table, source));
    TRY(set_position(step, table, "scan.startup", ".start", &source->start));
    TRY(set_position(step, table, "scan.bounded", ".stop", &source->stop));
    return set_reset(step, table, source->start.otherwise);
}

static Status declare_columns(const Step *step, const weir_kafka_source *source, AstTable **out) {
    if (!source->on_record) return step_table(step, source->columns, ".columns", out);
    const Type *row;
    TRY(step_row_type(step, source->columns, ".columns", &row));
    *out = step_table_of(step, row);
    return OK;
}

/* Names the column of the record's timestamp, which it adds unless the program has declared one. */
static const char *declare_time(const Step *step, AstTable *table, AstColumnKind kind) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const AstColumn *column = &table->columns.items[i];
        if (column->kind == COLUMN_METADATA && strcmp(ast_metadata_key(column), "timestamp") == 0)
            return column->name.text;
    }
    AstColumn time = {.kind = kind,
                      .name = {STREAM_TIME_NAME, step->span},
                      .type = &TIMESTAMP_LTZ3_TYPE,
                      .metadata_key = "timestamp"};
    LIST_PUSH(step->arena, &table->columns, time);
    return STREAM_TIME_NAME;
}

static Status add_kafka(const Step *step, weir_stream *stream, const weir_kafka_source *source) {
    TRY(STEP_REQUIRE(step, source, "the source"));
    TRY(STEP_REQUIRE(step, source->servers, ".servers"));
    TRY(step_require_one(step, !!source->format + !!source->on_record, ".format and .on_record"));
    AstTable *table;
    CatalogEntry *entry;
    TRY(declare_columns(step, source, &table));
    const char *time =
        declare_time(step, table, source->on_record ? COLUMN_PHYSICAL : COLUMN_METADATA);
    TRY(set_kafka_options(step, table, source));
    if (source->on_record && properties_find(&table->options, "format"))
        return STEP_FAIL(step, ".on_record gets a record's bytes, so there can be no 'format'");
    TRY(step_entry(step, source->topic_pattern ? "kafka" : source->topics[0], table, &entry));
    if (source->on_record) {
        Deserialiser deserialiser = {source->on_record, source->context, step->span.script->name};
        entry->connector = &deserialising_connector;
        entry->context = arena_copy(step->arena, &deserialiser, sizeof deserialiser);
    }
    return stream_read(step, stream, entry, time, &source->watermarks);
}

weir_stream *weir_from_kafka(weir_session *session, const weir_kafka_source *source) {
    Step step;
    weir_stream *out = source_step(&step, session, __func__);
    if (step.live) step_end(&step, add_kafka(&step, out, source));
    return out;
}

static Status add_files(const Step *step, weir_stream *stream, const weir_file_source *source) {
    TRY(STEP_REQUIRE(step, source, "the source"));
    TRY(STEP_REQUIRE(step, source->path, ".path"));
    TRY(STEP_REQUIRE(step, source->format, ".format"));
    AstTable *table;
    CatalogEntry *entry;
    TRY(step_table(step, source->columns, ".columns", &table));
    TRY(step_options(step, table, "", source->options));
    step_option(step, table, "connector", "filesystem");
    step_option(step, table, "path", source->path);
    step_option(step, table, "format", source->format);
    TRY(step_entry(step, "files", table, &entry));
    return stream_read(step, stream, entry, NULL, &source->watermarks);
}

weir_stream *weir_from_files(weir_session *session, const weir_file_source *source) {
    Step step;
    weir_stream *out = source_step(&step, session, __func__);
    if (step.live) step_end(&step, add_files(&step, out, source));
    return out;
}
