#include "format/cdc/dialect.h"

static const Field name_element[] = {{"element", &STRING_TYPE}};
const Type COLUMN_NAMES_TYPE = {.kind = TYPE_ARRAY, .field_count = 1, .fields = name_element};

Status cdc_check(Arena *arena, const FormatSpec *spec, const Dialect *dialect, CdcConfig *config,
                 const Properties *properties, Error *err) {
    config->dialect = dialect;
    config->json.wrappers = dialect->wrappers;
    return json_check(arena, spec, &config->json, properties, err);
}

Status dialect_refuse(const Dialect *dialect, const Operation *operation, Str name, Error *err) {
    return error_set(err, ERR_DATA, NO_SPAN, "an event whose \"%s\" is '%s' %s",
                     dialect->operation_key, str_excerpt(name).text, operation->why_unusable);
}
