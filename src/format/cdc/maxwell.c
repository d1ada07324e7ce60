/* {"database": "shop", "table": "parts", "type": "update", "ts": 1, "data": {...}, "old": {...}} */
#include "format/cdc/cdc.h"
#include "format/cdc/dialect.h"

static const Option options[] = {JSON_COMMON_OPTIONS, {0}};

static const Metadata metadata[] = {
    {"database", &STRING_TYPE, .doc = "`database`"},
    {"table", &STRING_TYPE, .doc = "`table`"},
    {"primary-key-columns", &COLUMN_NAMES_TYPE, .doc = "`primary_key_columns`"},
    {"ingestion-timestamp", &TIMESTAMP_LTZ3_TYPE, .doc = "`ts`, which counts seconds."},
    {0},
};

static const MetadataSource sources[COUNT_OF(metadata) - 1] = {
    {.path = {"database"}},
    {.path = {"table"}},
    {.path = {"primary_key_columns"}},
    {.path = {"ts"}, .in_seconds = true},
};

static const Operation operations[] = {
    {{"insert"}, .effect = EFFECT_INSERT},
    {{"update"}, .effect = EFFECT_UPDATE},
    {{"delete"}, .effect = EFFECT_DELETE},
    {{"database-create", "database-alter", "table-create", "table-alter", "bootstrap-start",
      "bootstrap-complete"},
     .effect = EFFECT_NONE},
    {{"bootstrap-insert"}, EFFECT_UNUSABLE, "may repeat a row that was already inserted"},
    {{"database-drop", "table-drop"}, EFFECT_UNUSABLE, EMPTIES_TABLE},
    {.names = {NULL}},
};

static const Dialect dialect = {
    .operation_key = "type",
    .new_key = "data",
    .old_key = "old",
    .operations = operations,
    .old_is_partial = true,
    .without_old = NEEDS_FULL_BINLOG,
    .sources = sources,
    .wrappers = {{STR("{\"data\":"), STR(",\"type\":\"insert\"}")},
                 {STR("{\"data\":"), STR(",\"type\":\"delete\"}")}},
};

static Status check(Arena *arena, const FormatSpec *spec, void *config,
                    const Properties *properties, Error *err) {
    return cdc_check(arena, spec, &dialect, config, properties, err);
}

const Format maxwell_format = {
    .name = "maxwell-json",
    .doc = "Maxwell's change events, with the row and the old values of what changed.",
    .options = options,
    .metadata = metadata,
    .holds_changes = true,
    .config_size = sizeof(CdcConfig),
    .check = check,
    .open_decoder = cdc_open_decoder,
    .open_encoder = json_open_encoder,
};
