/* table.c: hands a table's options to its connector, and reads the table. */
#include "plan/bind/errors_table.h"
#include "plan/rewrite.h"
#include "plan/upserts.h"

const Option watermark_options[] = {
    {.key = "scan.watermark.emit.strategy",
     OPT_CHOICE(WatermarkSpec, strategy, "on-periodic", "on-event"),
     .fallback = "on-periodic",
     .doc = "Whether the watermark is sent at intervals or after every row."},
    {.key = "scan.watermark.idle-timeout",
     OPT_DURATION(WatermarkSpec, idle_timeout_ms),
     .doc = "A partition that is silent this long stops holding the watermark back. Unset, it is "
            "table.exec.source.idle-timeout."},
    {.key = "scan.watermark.alignment.group",
     OPT_STRING(WatermarkSpec, alignment_group),
     .doc = "The partitions of the tables in one group wait for the slowest of them."},
    {.key = "scan.watermark.alignment.max-drift",
     OPT_DURATION(WatermarkSpec, alignment_drift_ms),
     .doc = "How far a partition's watermark may run ahead of its group's."},
    {.key = "scan.watermark.alignment.update-interval"},
    {0},
};

static Status parse_watermark_options(Binder *binder, Properties *options, WatermarkSpec *out,
                                      Error *err) {
    *out = (WatermarkSpec){.idle_timeout_ms = binder->plan.settings->idle_timeout_ms,
                           .alignment_drift_ms = -1};
    TRY(options_parse(binder->arena, watermark_options, "", options, out, err));
    if ((out->alignment_group != NULL) != (out->alignment_drift_ms >= 0))
        return error_set(
            err, ERR_SQL, options->span,
            "'scan.watermark.alignment.group' and 'scan.watermark.alignment.max-drift' "
            "must be set together");
    out->alignment_drift_ms = MAX(out->alignment_drift_ms, 0);
    return OK;
}

static Status refuse_metadata(const Connector *connector, const Metadata *offered,
                              const AstColumn *column, Error *err) {
    error_describe(err, ERR_SQL, column->name.span, "the %s connector has no metadata '%s'",
                   connector->name, ast_metadata_key(column));
    Buffer keys = {0};
    for (const Metadata *known = offered; known && known->key; known++)
        buffer_printf(&keys, "%s'%s'", keys.size ? ", " : "", known->key);
    if (keys.size) error_hint(err, "METADATA FROM takes one of %s", buffer_cstr(&keys));
    buffer_free(&keys);
    return ERR_SQL;
}

static Status find_metadata(const Connector *connector, const Metadata *offered,
                            const AstColumn *column, bool is_sink, size_t *out, Error *err) {
    const Metadata *found = offered;
    while (found && found->key && strcmp(found->key, ast_metadata_key(column)) != 0) found++;
    if (!found || !found->key) return refuse_metadata(connector, offered, column, err);
    if (is_sink && !found->writable) {
        error_describe(err, ERR_SQL, column->name.span, "the metadata '%s' cannot be written",
                       found->key);
        error_hint(err, "declare `%s` as METADATA VIRTUAL", column->name.text);
        return ERR_SQL;
    }
    if (is_sink ? !cast_is_possible(column->type, found->type)
                : !cast_is_possible(found->type, column->type))
        return error_set(err, ERR_SQL, column->name.span,
                         "the metadata '%s' is %s, which does not convert to %s", found->key,
                         type_name(found->type).text, type_name(column->type).text);
    *out = (size_t)(found - offered);
    return OK;
}

static IndexList indices_in(Arena *arena, const Type *row, const AstNameList *names) {
    IndexList indices = {0};
    for (size_t i = 0; i < names->count; i++)
        LIST_PUSH(arena, &indices, (size_t)type_find_field(row, names->items[i].text));
    return indices;
}

/* The physical columns, then the metadata. */
static Status lay_out_columns(Arena *arena, const AstTable *table, TableSpec *spec,
                              ConfiguredTable *out, Error *err) {
    const Connector *connector = out->table.connector;
    const Metadata *offered = connector->metadata;
    if (connector->list_metadata)
        TRY(connector->list_metadata(arena, spec->options, &offered, err));
    int *places = ARENA_ARRAY(arena, int, table->columns.count);
    FieldList fields = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const AstColumn *column = &table->columns.items[i];
        places[i] = column->kind == COLUMN_PHYSICAL ? (int)fields.count : -1;
        if (places[i] >= 0) LIST_PUSH(arena, &fields, (Field){column->name.text, column->type});
    }
    spec->row = type_row(arena, fields.items, fields.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const AstColumn *column = &table->columns.items[i];
        if (column->kind != COLUMN_METADATA || (spec->is_sink && column->is_virtual)) continue;
        size_t metadata;
        TRY(find_metadata(connector, offered, column, spec->is_sink, &metadata, err));
        places[i] = (int)fields.count;
        LIST_PUSH(arena, &spec->metadata, metadata);
        LIST_PUSH(arena, &fields, (Field){column->name.text, offered[metadata].type});
    }
    if (table->primary_key)
        spec->primary_key = indices_in(arena, spec->row, &table->primary_key->columns);
    spec->partition_keys = indices_in(arena, spec->row, &table->partition_keys);
    out->row = type_row(arena, fields.items, fields.count);
    out->columns = places;
    return OK;
}

static Status check_lookup(const Connector *connector, const TableSpec *spec, Error *err) {
    if (!connector->open_lookup) {
        error_describe(
            err, ERR_SQL, spec->span,
            "`%s` cannot be joined as of a processing time: the %s connector has no lookups",
            spec->name, connector->name);
        error_hint(err, "join it as of an event time, or without FOR SYSTEM_TIME AS OF");
        return ERR_SQL;
    }
    if (spec->lookup_keys.count) return OK;
    return error_set(err, ERR_SQL, spec->span,
                     "ON must equate a column of `%s` with a value to look up", spec->name);
}

static Status check_use(const Connector *connector, const AstTable *table, const TableSpec *spec,
                        Error *err) {
    if (!spec->is_sink && !connector->open_source && connector->open_lookup) {
        error_describe(err, ERR_SQL, spec->span,
                       "`%s` cannot be read whole: the %s connector finds rows by key", spec->name,
                       connector->name);
        error_hint(err, "JOIN it FOR SYSTEM_TIME AS OF a column that is PROCTIME()");
        return ERR_SQL;
    }
    if (spec->is_sink ? !connector->open_sink : !connector->open_source)
        return error_set(err, ERR_SQL, spec->span, "`%s` cannot be %s: the %s connector only %s",
                         spec->name, spec->is_sink ? "written" : "read", connector->name,
                         spec->is_sink ? "reads" : "writes");
    if (spec->is_sink && table->distribution.script)
        return error_set(err, ERR_SQL, table->distribution, "the %s connector has no buckets",
                         connector->name);
    return OK;
}

static Status configure(Binder *binder, const CatalogEntry *entry, Properties hinted, TableUse use,
                        IndexList lookup_keys, Span span, ConfiguredTable *out,
                        const ErrorsTable **errors, Error *err) {
    Arena *arena = binder->arena;
    Properties *options = ARENA_NEW(arena, Properties);
    *options = properties_copy(arena, &entry->table->options);
    for (size_t i = 0; i < hinted.pairs.count; i++)
        properties_set(arena, options, hinted.pairs.items[i]);
    *out = (ConfiguredTable){.table.name = catalog_label(arena, entry)};
    TableSpec *spec = ARENA_NEW(arena, TableSpec);
    *spec = (TableSpec){
        .name = out->table.name,
        .span = span,
        .context = entry->context,
        .is_sink = use >= USE_APPEND,
        .options = options,
        .overwrite = use == USE_OVERWRITE,
        .lookup_keys = lookup_keys,
        .rules = binder->plan.exprs.rules,
        .embedded_kafka = binder->options->embedded_kafka,
    };
    out->table.connector = entry->connector;
    if (!entry->connector) TRY(connector_find(arena, options, &out->table.connector, err));
    const Connector *connector = out->table.connector;
    TRY(use == USE_LOOKUP ? check_lookup(connector, spec, err)
                          : check_use(connector, entry->table, spec, err));
    TRY(lay_out_columns(arena, entry->table, spec, out, err));
    out->table.primary_key = spec->primary_key;
    TRY(parse_watermark_options(binder, options, &out->options, err));
    TRY(bind_errors_table(binder, entry, use, options, errors, err));
    TRY(connector->configure(arena, spec, &out->table.facts, err));
    const IndexList *own_key = &out->table.facts.upsert_key;
    out->table.key = own_key->count ? *own_key : spec->primary_key;
    TRY(properties_check_used(options, arena_printf(arena, "the %s connector", connector->name),
                              err));
    TableUses *uses = binder->options->table_uses;
    if (uses) LIST_PUSH(arena, uses, (UsedTable){entry->table, spec, out->table});
    return OK;
}

Status configure_table(Binder *binder, const CatalogEntry *entry, Properties hinted, TableUse use,
                       Span span, ConfiguredTable *out, Error *err) {
    return configure(binder, entry, hinted, use, (IndexList){0}, span, out, NULL, err);
}

/* Each declared column, as an expression over the source's. */
static Status bind_declared(Binder *binder, const AstTable *table, const Schema *schema,
                            const ConfiguredTable *source, ExprList *out, Error *err) {
    size_t count = table->columns.count;
    *out = (ExprList){ARENA_ARRAY(binder->arena, const Expr *, count), count, count};
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &table->columns.items[i];
        if (source->columns[i] < 0) continue;
        size_t place = (size_t)source->columns[i];
        const Expr *stored =
            expr_column(binder->arena, place, source->row->fields[place].type, column->name.span);
        TRY(expr_cast(&binder->plan.exprs, stored, column->type, CAST_IMPLICIT, stored->span,
                      &out->items[i], err));
    }
    for (size_t i = 0; i < count; i++)
        if (schema->computed[i])
            out->items[i] = expr_substitute(binder->arena, schema->computed[i], out->items);
    return OK;
}

/* The scan computes the time attribute as one more column, which `columns` then refers to. */
static void add_watermark(Arena *arena, const Schema *schema, WatermarkSpec watermark,
                          const Expr **columns, PlanNode *scan) {
    const Field *time = &schema->row->fields[schema->time_column];
    size_t width = scan->type->field_count;
    Field *fields = ARENA_ARRAY(arena, Field, width + 1);
    for (size_t i = 0; i < width; i++) fields[i] = scan->type->fields[i];
    fields[width] = *time;
    scan->type = type_row(arena, fields, width + 1);
    watermark.column = time->name;
    watermark.time = columns[schema->time_column];
    /* A stored column is its own time attribute, and keeps its plain name in plans and state. */
    if (watermark.time->kind != EXPR_COLUMN)
        columns[schema->time_column] = expr_column(arena, width, time->type, watermark.time->span);
    watermark.watermark = expr_substitute(arena, schema->watermark, columns);
    scan->scan.watermark = arena_copy(arena, &watermark, sizeof watermark);
}

Status bind_scan(Binder *binder, const CatalogEntry *entry, Properties hinted, Span span,
                 Relation *out, Error *err) {
    Arena *arena = binder->arena;
    bool batch = binder->plan.settings->mode == MODE_BATCH;
    Schema schema;
    ConfiguredTable source;
    ExprList columns;
    TRY(bind_schema(binder, entry->table, &schema, err));
    const ErrorsTable *errors = NULL;
    TRY(configure(binder, entry, hinted, USE_READ, (IndexList){0}, span, &source, &errors, err));
    if (batch && source.table.facts.unbounded) {
        error_describe(err, ERR_SQL, span, "batch mode cannot read `%s`, which has no end",
                       entry->name);
        error_hint(
            err, "bound the table with its options, or SET 'execution.runtime-mode' = 'streaming'");
        return ERR_SQL;
    }
    TRY(bind_declared(binder, entry->table, &schema, &source, &columns, err));
    PlanNode *scan = plan_node(&binder->plan, &PLAN_SCAN, source.row, NULL, 0, span);
    scan->scan.table = source.table;
    scan->scan.errors = errors;
    if (schema.watermark && !batch)
        add_watermark(arena, &schema, source.options, columns.items, scan);
    TRY(plan_read_changes(&binder->plan, scan, &scan, err));

    ColumnTraits *traits = ARENA_ARRAY(arena, ColumnTraits, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        traits[i] = schema_traits(&schema, i);
        traits[i].table = source.table.name;
        traits[i].column = schema.row->fields[i].name;
        if (schema.watermark) traits[i].watermarked = schema.row->fields[schema.time_column].name;
    }
    *out = (Relation){plan_calc(&binder->plan, scan, NULL, columns.items, schema.row, span),
                      schema.row, traits};
    return OK;
}

Status bind_lookup_table(Binder *binder, const CatalogEntry *entry, const Schema *schema,
                         Properties hinted, IndexList keys, Span span, LookupPlan *out,
                         Error *err) {
    ConfiguredTable stored;
    ExprList columns;
    TRY(configure(binder, entry, hinted, USE_LOOKUP, keys, span, &stored, NULL, err));
    TRY(bind_declared(binder, entry->table, schema, &stored, &columns, err));
    *out = (LookupPlan){.table = stored.table, .stored = stored.row, .columns = columns.items};
    return OK;
}
