/* schema.c: a weir_schema and a weir_descriptor, as the syntax of CREATE TABLE. */
#include "api/table/table.h"

static Status read_column(const Step *step, const weir_schema_column *given, AstColumn *out) {
    if (!given->name || !*given->name) return STEP_FAIL(step, "a column in .added has no .name");
    *out = (AstColumn){.name = {step_copy(step, given->name), step->span}};
    if (!given->type == !given->expression)
        return STEP_FAIL(step, "the column `%s` needs either a .type or an .expression",
                         given->name);
    if (given->metadata ? !given->type : given->is_virtual)
        return STEP_FAIL(step, "the column `%s` is metadata, which needs .metadata and a .type",
                         given->name);
    Fragment parsed;
    TRY(given->type ? step_parse(step, given->type, "a column's .type", FRAGMENT_TYPE, &parsed)
                    : step_parse(step, given->expression, "a column's .expression",
                                 FRAGMENT_EXPRESSION, &parsed));
    out->kind = given->metadata ? COLUMN_METADATA : given->type ? COLUMN_PHYSICAL : COLUMN_COMPUTED;
    out->type = parsed.type;
    out->expr = parsed.expr;
    out->metadata_key = step_copy(step, given->metadata);
    out->is_virtual = given->is_virtual;
    return OK;
}

static Status read_watermark(const Step *step, const weir_schema *schema, AstTable *out) {
    if (!schema->watermark.column && !schema->watermark.expression) return OK;
    if (out->watermark) return STEP_FAIL(step, "a table can have only one watermark");
    TRY(STEP_REQUIRE(step, schema->watermark.column, ".watermark.column"));
    Fragment parsed;
    TRY(step_parse(step, schema->watermark.expression, ".watermark.expression", FRAGMENT_EXPRESSION,
                   &parsed));
    AstWatermark watermark = {{step_copy(step, schema->watermark.column), step->span}, parsed.expr};
    out->watermark = arena_copy(step->arena, &watermark, sizeof watermark);
    return OK;
}

static Status read_key(const Step *step, const char *columns, AstTable *out) {
    if (!columns) return OK;
    if (out->primary_key) return STEP_FAIL(step, "a table can have only one primary key");
    Fragment parsed;
    TRY(step_parse(step, columns, ".primary_key", FRAGMENT_NAMES, &parsed));
    out->primary_key =
        arena_copy(step->arena, &(AstPrimaryKey){.columns = parsed.names}, sizeof(AstPrimaryKey));
    return OK;
}

Status schema_read(const Step *step, const weir_schema *schema, AstTable *out) {
    Fragment parsed = {0};
    if (schema->columns)
        TRY(step_parse(step, schema->columns, ".columns", FRAGMENT_SCHEMA, &parsed));
    *out = parsed.table;
    out->options.span = step->span;
    for (const weir_schema_column *given = schema->added;
         given && (given->name || given->type || given->expression); given++) {
        AstColumn column;
        TRY(read_column(step, given, &column));
        LIST_PUSH(step->arena, &out->columns, column);
    }
    TRY(read_watermark(step, schema, out));
    return read_key(step, schema->primary_key, out);
}

static Status read_options(const Step *step, const weir_descriptor *descriptor, AstTable *out) {
    TRY(STEP_REQUIRE(step, descriptor->connector, ".connector"));
    step_option(step, out, "connector", descriptor->connector);
    step_option(step, out, "format", descriptor->format);
    for (const weir_property *option = descriptor->options; option && option->key; option++) {
        if (!option->value) return STEP_FAIL(step, "the option '%s' has no value", option->key);
        if (properties_find(&out->options, option->key))
            return STEP_FAIL(step, "the option '%s' is given twice", option->key);
        step_option(step, out, option->key, option->value);
    }
    return OK;
}

Status descriptor_read(const Step *step, const weir_descriptor *descriptor, CatalogEntry **out) {
    TRY(STEP_REQUIRE(step, descriptor, "the descriptor"));
    AstTable *table = ARENA_NEW(step->arena, AstTable);
    TRY(schema_read(step, &descriptor->schema, table));
    TRY(read_options(step, descriptor, table));
    Fragment parsed = {0};
    if (descriptor->partitioned_by)
        TRY(step_parse(step, descriptor->partitioned_by, ".partitioned_by", FRAGMENT_NAMES,
                       &parsed));
    table->partition_keys = parsed.names;
    return step_entry(step, descriptor->connector, table, out);
}
