/* parts.c: which columns go in a record's key and which in its value, and in what formats. */
#include "connector/kafka/options.h"
#include "connector/kafka/planning.h"

static bool contains(const IndexList *list, size_t index) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == index) return true;
    return false;
}

static Status find_key_columns(const Planning *planning) {
    KafkaConfig *config = planning->config;
    for (size_t i = 0; i < config->key_fields.count; i++) {
        const char *name = config->key_fields.items[i];
        int column = type_find_field(config->row, name);
        if (column < 0) {
            Status status =
                refuse(planning, "key.fields",
                       "'key.fields' names \"%s\", which is not a physical column", name);
            Nearest nearest = {.wanted = name};
            for (size_t f = 0; f < config->row->field_count; f++)
                nearest_offer(&nearest, config->row->fields[f].name);
            if (nearest.best) error_hint(planning->err, "did you mean \"%s\"?", nearest.best);
            if (strchr(name, ',')) error_hint(planning->err, "separate the names with ';'");
            return status;
        }
        if (contains(&config->key.columns, (size_t)column))
            return refuse(planning, "key.fields", "'key.fields' names \"%s\" twice", name);
        if (!str_starts_with(str_of(name), str_of(config->key_prefix)))
            return refuse(planning, config->upserts ? "key.fields-prefix" : "key.fields",
                          "the key column \"%s\" does not start with the 'key.fields-prefix', '%s'",
                          name, config->key_prefix);
        LIST_PUSH(planning->arena, &config->key.columns, (size_t)column);
    }
    return OK;
}

/* The option that names the value's format. */
static const char *value_format_key(const Properties *options, bool upserts) {
    if (properties_find(options, "format")) return "format";
    return upserts || properties_find(options, "value.format") ? "value.format" : "format";
}

Status kafka_list_metadata(Arena *arena, const Properties *options, const Metadata **out,
                           Error *err) {
    const Property *name = properties_find(options, value_format_key(options, false));
    const Format *format = NULL;
    if (name) TRY(format_find(name, &format, err));
    LIST(Metadata) all = {0};
    for (size_t i = 0; i < META_OF_FORMAT; i++) LIST_PUSH(arena, &all, kafka_metadata[i]);
    for (const Metadata *own = format ? format->metadata : NULL; own && own->key; own++) {
        Metadata prefixed = *own;
        prefixed.key = arena_printf(arena, "value.%s", own->key);
        LIST_PUSH(arena, &all, prefixed);
    }
    LIST_PUSH(arena, &all, (Metadata){0});
    *out = all.items;
    return OK;
}

typedef LIST(Field) PartFields;

static PartFields physical_fields(const Planning *planning, const RecordPart *part,
                                  const char *name_prefix) {
    PartFields fields = {0};
    for (size_t i = 0; i < part->columns.count; i++) {
        Field field = planning->table->row->fields[part->columns.items[i]];
        field.name += strlen(name_prefix);
        LIST_PUSH(planning->arena, &fields, field);
    }
    return fields;
}

/* The value's decoder fills these columns along with its physical ones. */
static Status add_format_metadata(const Planning *planning, RecordPart *value, PartFields *fields) {
    const TableSpec *table = planning->table;
    Arena *arena = planning->arena;
    const Metadata *offered = NULL;
    TRY(kafka_list_metadata(arena, table->options, &offered, planning->err));
    for (size_t i = 0; i < table->metadata.count; i++) {
        size_t key = table->metadata.items[i];
        if (key < META_OF_FORMAT) continue;
        LIST_PUSH(arena, &value->columns, table->row->field_count + i);
        LIST_PUSH(arena, &value->spec.metadata, key - META_OF_FORMAT);
        LIST_PUSH(arena, fields, (Field){offered[key].key, offered[key].type});
    }
    return OK;
}

static Status configure_format(const Planning *planning, RecordPart *part, const char *format_key,
                               PartFields fields) {
    const TableSpec *table = planning->table;
    FormatSpec *spec = &part->spec;
    spec->row = type_row(planning->arena, fields.items, fields.count);
    spec->rules = table->rules;
    spec->table = table->name;
    spec->is_sink = table->is_sink;
    const KafkaConfig *config = planning->config;
    if (topics_is_single(&config->topics)) spec->topic = config->topics.names.items[0];
    TRY(format_configure(planning->arena, table->options, format_key, spec, planning->err));
    bool is_key = part == &planning->config->key;
    if (!spec->format->holds_changes || !(is_key || planning->config->upserts)) return OK;
    Status status = refuse(
        planning, format_key, "%s cannot be in '%s', which holds changes, not rows",
        is_key ? "a record's key" : "the value of an 'upsert-kafka' table", spec->format->name);
    error_hint(planning->err, is_key ? "use 'json'" : "use 'json', or 'connector' = 'kafka'");
    return status;
}

static Status check_key_options(const Planning *planning, bool has_format) {
    const KafkaConfig *config = planning->config;
    if (!config->upserts && has_format != (config->key_fields.count > 0))
        return refuse(planning, has_format ? "key.format" : "key.fields",
                      "'key.format' and 'key.fields' need each other");
    if (*config->key_prefix && config->value_fields == INCLUDE_ALL)
        return refuse(planning, "key.fields-prefix",
                      "'key.fields-prefix' needs 'value.fields-include' = 'EXCEPT_KEY'");
    return OK;
}

static Status check_primary_key(const Planning *planning) {
    const KafkaConfig *config = planning->config;
    const Format *format = config->value.spec.format;
    if (!planning->table->primary_key.count || config->upserts || format->holds_changes) return OK;
    error_describe(planning->err, ERR_SQL, planning->table->span,
                   "a 'kafka' table in the format '%s' cannot have a PRIMARY KEY", format->name);
    error_hint(planning->err, "'upsert-kafka' keeps rows unique; 'key.format' and 'key.fields' "
                              "only set the records' key");
    return ERR_SQL;
}

Status kafka_configure_parts(const Planning *planning) {
    KafkaConfig *config = planning->config;
    Properties *options = planning->table->options;
    bool has_key = properties_take(planning->arena, options, "key.format");
    TRY(check_key_options(planning, has_key));
    TRY(find_key_columns(planning));
    if (has_key || config->upserts)
        TRY(configure_format(planning, &config->key, "key.format",
                             physical_fields(planning, &config->key, config->key_prefix)));

    for (size_t i = 0; i < config->row->field_count; i++)
        if (config->value_fields == INCLUDE_ALL || !contains(&config->key.columns, i))
            LIST_PUSH(planning->arena, &config->value.columns, i);
    PartFields fields = physical_fields(planning, &config->value, "");
    TRY(add_format_metadata(planning, &config->value, &fields));
    properties_take(planning->arena, options, "value.format");
    TRY(configure_format(planning, &config->value, value_format_key(options, config->upserts),
                         fields));
    return check_primary_key(planning);
}
