#include "connector/connector.h"

#include "connector/blackhole.h"
#include "connector/datagen/datagen.h"
#include "connector/filesystem/filesystem.h"
#include "connector/jdbc/jdbc.h"
#include "connector/kafka/kafka.h"
#include "connector/print.h"
#include "connector/redis/redis.h"

const Connector *const connectors[] = {
    &kafka_connector, &upsert_kafka_connector, &redis_connector,
    &jdbc_connector,  &filesystem_connector,   &datagen_connector,
    &print_connector, &blackhole_connector,    NULL,
};

/* Flink 1.10 wrote 'connector.type', 'connector.path', 'format.type', 'format.field-delimiter'. */
static void rewrite_legacy_options(Arena *arena, Properties *options) {
    static const char *const obsolete[] = {"connector.property-version", "format.property-version",
                                           "format.derive-schema", "update-mode"};
    for (size_t i = 0; i < COUNT_OF(obsolete); i++) properties_remove(options, obsolete[i]);
    const Property *format = properties_find(options, "format.type");
    for (size_t i = 0; i < options->pairs.count; i++) {
        Property *pair = &options->pairs.items[i];
        Str key = str_of(pair->key);
        if (pair == format) {
            pair->key = "format";
        } else if (str_equal(key, STR("connector.type"))) {
            pair->key = "connector";
        } else if (str_starts_with(key, STR("connector."))) {
            pair->key += strlen("connector.");
        } else if (format && str_starts_with(key, STR("format."))) {
            pair->key = arena_printf(arena, "%s%s", format->value, pair->key + strlen("format"));
        }
    }
}

static Status refuse_unknown(const Property *name, Error *err) {
    error_describe(err, ERR_SQL, name->value_span, "weir has no connector '%s'", name->value);
    Nearest nearest = {.wanted = name->value};
    Buffer names = {0};
    for (const Connector *const *connector = connectors; *connector; connector++) {
        nearest_offer(&nearest, (*connector)->name);
        buffer_printf(&names, "%s'%s'", names.size ? ", " : "", (*connector)->name);
    }
    if (nearest.best) {
        error_hint(err, "did you mean '%s'?", nearest.best);
    } else {
        error_hint(err, "the connectors are %s", buffer_cstr(&names));
    }
    buffer_free(&names);
    return ERR_SQL;
}

Status connector_find(Arena *arena, Properties *options, const Connector **out, Error *err) {
    TRY(kafka_rewrite_legacy_options(arena, options, err));
    if (properties_find(options, "connector.type")) rewrite_legacy_options(arena, options);
    const Property *name = properties_take(arena, options, "connector");
    if (!name) {
        error_describe(err, ERR_SQL, options->span, "the option 'connector' is required");
        error_hint(err, "add 'connector' = 'kafka' or 'filesystem', for example");
        return ERR_SQL;
    }
    for (const Connector *const *connector = connectors; *connector; connector++) {
        *out = *connector;
        if (strcmp((*connector)->name, name->value) == 0) return OK;
    }
    return refuse_unknown(name, err);
}
