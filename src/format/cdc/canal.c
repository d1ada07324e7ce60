/* {"data": [{...}], "old": [{...}], "type": "UPDATE", "database": "shop", "table": "parts"} */
#include "format/cdc/cdc.h"
#include "format/cdc/dialect.h"

static const Option options[] = {
    {.key = "database.include",
     .doc = "Reads only the events whose whole `database` matches this regular expression."},
    {.key = "table.include", .doc = "Likewise for `table`."},
    JSON_COMMON_OPTIONS,
    {0},
};

static const Field sql_type_fields[] = {{"key", &STRING_TYPE}, {"value", &INT_TYPE}};
static const Type sql_types_type = {.kind = TYPE_MAP, .field_count = 2, .fields = sql_type_fields};

static const Metadata metadata[] = {
    {"database", &STRING_TYPE, .doc = "`database`"},
    {"table", &STRING_TYPE, .doc = "`table`"},
    {"sql-type", &sql_types_type, .doc = "Each column's JDBC type: `sqlType`."},
    {"pk-names", &COLUMN_NAMES_TYPE, .doc = "The columns of the primary key: `pkNames`."},
    {"ingestion-timestamp", &TIMESTAMP_LTZ3_TYPE, .doc = "When Canal saw the event: `ts`."},
    {"event-timestamp", &TIMESTAMP_LTZ3_TYPE, .doc = "When the database changed: `es`."},
    {0},
};

static const MetadataSource sources[COUNT_OF(metadata) - 1] = {
    {.path = {"database"}}, {.path = {"table"}}, {.path = {"sqlType"}},
    {.path = {"pkNames"}},  {.path = {"ts"}},    {.path = {"es"}},
};

static const Operation operations[] = {
    {{"INSERT"}, .effect = EFFECT_INSERT},
    {{"UPDATE"}, .effect = EFFECT_UPDATE},
    {{"DELETE"}, .effect = EFFECT_DELETE},
    {{"CREATE", "ALTER", "QUERY", "CINDEX", "DINDEX"}, .effect = EFFECT_NONE},
    {{"RENAME"}, EFFECT_UNUSABLE, "moves all rows of a table without listing them"},
    {{"TRUNCATE", "ERASE"}, EFFECT_UNUSABLE, EMPTIES_TABLE},
    {.names = {NULL}},
};

static const Dialect dialect = {
    .operation_key = "type",
    .new_key = "data",
    .old_key = "old",
    .operations = operations,
    .has_many_rows = true,
    .old_is_partial = true,
    .without_old = NEEDS_FULL_BINLOG,
    .sources = sources,
    .wrappers = {{STR("{\"data\":["), STR("],\"type\":\"INSERT\"}")},
                 {STR("{\"data\":["), STR("],\"type\":\"DELETE\"}")}},
};

static Status check(Arena *arena, const FormatSpec *spec, void *raw_config,
                    const Properties *properties, Error *err) {
    static const char *const filtered[] = {"database", "table"};
    CdcConfig *config = raw_config;
    for (size_t i = 0; i < COUNT_OF(filtered); i++) {
        EventFilter filter = {.key = filtered[i]};
        const char *option = arena_printf(arena, "%s%s.include", spec->prefix, filter.key);
        TRY(name_pattern_compile(arena, properties, option, &filter.pattern, err));
        if (filter.pattern) LIST_PUSH(arena, &config->filters, filter);
    }
    return cdc_check(arena, spec, &dialect, config, properties, err);
}

const Format canal_format = {
    .name = "canal-json",
    .doc = "Canal's change events, each with the rows of one statement.",
    .options = options,
    .metadata = metadata,
    .holds_changes = true,
    .config_size = sizeof(CdcConfig),
    .check = check,
    .open_decoder = cdc_open_decoder,
    .open_encoder = json_open_encoder,
};
