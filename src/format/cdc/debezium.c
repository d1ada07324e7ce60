/* {"before": {...}, "after": {...}, "source": {...}, "op": "u", "ts_ms": 1} */
#include "format/cdc/cdc.h"
#include "format/cdc/dialect.h"

typedef struct {
    CdcConfig cdc;
    bool includes_schema;
} DebeziumConfig;

static const Option options[] = {
    {.key = "schema-include",
     OPT_BOOL(DebeziumConfig, includes_schema),
     .fallback = "false",
     .doc = "Says that events lie under `payload`. Both forms are always read; a sink needs "
            "`false`."},
    JSON_COMMON_OPTIONS,
    {0},
};

static const Field property_fields[] = {{"key", &STRING_TYPE}, {"value", &STRING_TYPE}};
static const Type properties_type = {.kind = TYPE_MAP, .field_count = 2, .fields = property_fields};

static const Metadata metadata[] = {
    {"schema", &STRING_TYPE, .doc = "The record's `schema`, as JSON."},
    {"ingestion-timestamp", &TIMESTAMP_LTZ3_TYPE, .doc = "When Debezium saw the event: `ts_ms`."},
    {"source.timestamp", &TIMESTAMP_LTZ3_TYPE, .doc = "When the database changed: `source.ts_ms`."},
    {"source.database", &STRING_TYPE, .doc = "`source.db`"},
    {"source.schema", &STRING_TYPE, .doc = "`source.schema`"},
    {"source.table", &STRING_TYPE, .doc = "`source.table`"},
    {"source.properties", &properties_type, .doc = "All of `source`."},
    {0},
};

static const MetadataSource sources[COUNT_OF(metadata) - 1] = {
    {.path = {"schema"}, .beside_event = true},
    {.path = {"ts_ms"}},
    {.path = {"source", "ts_ms"}},
    {.path = {"source", "db"}},
    {.path = {"source", "schema"}},
    {.path = {"source", "table"}},
    {.path = {"source"}},
};

static const Operation operations[] = {
    {{"c", "r"}, .effect = EFFECT_INSERT},   {{"u"}, .effect = EFFECT_UPDATE},
    {{"d"}, .effect = EFFECT_DELETE},        {{"m"}, .effect = EFFECT_NONE},
    {{"t"}, EFFECT_UNUSABLE, EMPTIES_TABLE}, {.names = {NULL}},
};

const Dialect debezium_dialect = {
    .operation_key = "op",
    .new_key = "after",
    .old_key = "before",
    .wrapper_key = "payload",
    .operations = operations,
    .without_old = "in PostgreSQL, set the table's REPLICA IDENTITY to FULL",
    .sources = sources,
    .wrappers = {{STR("{\"before\":null,\"after\":"), STR(",\"op\":\"c\"}")},
                 {STR("{\"before\":"), STR(",\"after\":null,\"op\":\"d\"}")}},
};

static const JsonWrapper without_nulls[] = {
    {STR("{\"after\":"), STR(",\"op\":\"c\"}")},
    {STR("{\"before\":"), STR(",\"op\":\"d\"}")},
};

static Status check(Arena *arena, const FormatSpec *spec, void *raw_config,
                    const Properties *properties, Error *err) {
    DebeziumConfig *config = raw_config;
    TRY(cdc_check(arena, spec, &debezium_dialect, &config->cdc, properties, err));
    if (config->cdc.json.ignore_null_fields) config->cdc.json.wrappers = without_nulls;
    if (!spec->is_sink || !config->includes_schema) return OK;
    const char *key = arena_printf(arena, "%sschema-include", spec->prefix);
    error_describe(err, ERR_SQL, properties_span(properties, key),
                   "a table with '%s' = 'true' cannot be written", key);
    error_hint(err, "remove the option: events are written without a schema");
    return ERR_SQL;
}

const Format debezium_format = {
    .name = "debezium-json",
    .doc = "Debezium's change events, with the whole row before and after.",
    .options = options,
    .metadata = metadata,
    .holds_changes = true,
    .config_size = sizeof(DebeziumConfig),
    .check = check,
    .open_decoder = cdc_open_decoder,
    .open_encoder = json_open_encoder,
};
