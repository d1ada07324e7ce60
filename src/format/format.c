#include "format/format.h"

#include "format/avro/avro.h"
#include "format/cdc/cdc.h"
#include "format/csv/csv.h"
#include "format/json/json.h"
#include "format/raw.h"

const Format *const formats[] = {
    &csv_format,           &json_format,
    &raw_format,           &debezium_format,
    &canal_format,         &maxwell_format,
    &avro_format,          &avro_confluent_format,
    &debezium_avro_format, NULL,
};

Status format_find(const Property *name, const Format **out, Error *err) {
    for (const Format *const *format = formats; *format; format++) {
        *out = *format;
        if (strcmp((*format)->name, name->value) == 0) return OK;
    }
    error_describe(err, ERR_SQL, name->value_span, "weir has no format '%s'", name->value);
    Buffer names = {0};
    for (const Format *const *format = formats; *format; format++)
        buffer_printf(&names, "%s'%s'", names.size ? ", " : "", (*format)->name);
    error_hint(err, "the formats are %s", buffer_cstr(&names));
    buffer_free(&names);
    return ERR_SQL;
}

Status format_configure(Arena *arena, Properties *options, const char *key, FormatSpec *spec,
                        Error *err) {
    const Property *name = properties_take(arena, options, key);
    if (!name) {
        error_describe(err, ERR_SQL, options->span, "the option '%s' is required", key);
        error_hint(err, "add '%s' = 'json', for example", key);
        return ERR_SQL;
    }
    TRY(format_find(name, &spec->format, err));
    int scope = (int)(strlen(key) - strlen("format"));
    spec->prefix = arena_printf(arena, "%.*s%s.", scope, key, spec->format->name);
    void *config = arena_zeroed(arena, spec->format->config_size);
    spec->config = config;
    spec->diverts = !spec->is_sink && properties_find(options, "errors.table");
    TRY(options_parse(arena, spec->format->options, spec->prefix, options, config, err));
    return spec->format->check(arena, spec, config, options, err);
}
