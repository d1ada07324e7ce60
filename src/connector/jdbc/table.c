#include "connector/jdbc/table.h"

#include "connector/jdbc/table_name.h"

typedef struct {
    Arena *arena;
    Database *database;
    StoredTable *table;
} Loader;

static Str quoted_text(Arena *arena, const Dialect *dialect, const char *text) {
    if (!text) return STR("NULL");
    Buffer quoted = {0};
    dialect_quote_text(&quoted, dialect, str_of(text));
    Str kept = arena_str(arena, buffer_view(&quoted));
    buffer_free(&quoted);
    return kept;
}

static const char *quoted_name(Arena *arena, const Dialect *dialect, TableName name) {
    Buffer quoted = {0};
    table_name_write(&quoted, dialect, name);
    const char *kept = arena_cstr(arena, buffer_view(&quoted));
    buffer_free(&quoted);
    return kept;
}

static Status ask_catalog(const Loader *loader, const char *query, TableName name, Error *err) {
    const Dialect *dialect = loader->database->dialect;
    Str texts[] = {quoted_text(loader->arena, dialect, loader->table->quoted),
                   quoted_text(loader->arena, dialect, name.schema),
                   quoted_text(loader->arena, dialect, name.name)};
    dialect_expand(&loader->database->sql, query, "NST", texts);
    return database_send(loader->database, err);
}

static bool is_one(Str cell) {
    return str_equal(cell, STR("1"));
}

static Status load_columns(const Loader *loader, TableName name, Error *err) {
    const Dialect *dialect = loader->database->dialect;
    StoredTable *table = loader->table;
    table->quoted = quoted_name(loader->arena, dialect, name);
    TRY(ask_catalog(loader, dialect->columns_query, name, err));
    for (const Str *cells = NULL;;) {
        TRY(database_next_row(loader->database, &cells, err));
        if (!cells) return OK;
        StoredColumn *column = ARENA_NEW(loader->arena, StoredColumn);
        column->name = arena_cstr(loader->arena, cells[0]);
        column->quoted = quoted_name(loader->arena, dialect, (TableName){.name = column->name});
        column->type = dialect_find_type(dialect, cells[1]);
        column->type_text = arena_cstr(loader->arena, cells[2]);
        column->is_array = is_one(cells[3]);
        table->plain = is_one(cells[4]);
        LIST_PUSH(loader->arena, &table->columns, column);
    }
}

static const StoredColumn *find_column(const StoredTable *table, Str name) {
    const StoredColumn *found = NULL;
    for (size_t i = 0; i < table->columns.count; i++) {
        const StoredColumn *column = table->columns.items[i];
        if (str_equal(str_of(column->name), name)) return column;
        if (!found && str_equal_nocase(str_of(column->name), name)) found = column;
    }
    return found;
}

static Status load_keys(const Loader *loader, TableName name, Error *err) {
    StoredTable *table = loader->table;
    TRY(ask_catalog(loader, loader->database->dialect->keys_query, name, err));
    Str key_name = {0};
    for (const Str *cells = NULL;;) {
        TRY(database_next_row(loader->database, &cells, err));
        if (!cells) return OK;
        if (!table->keys.count || !str_equal(key_name, cells[0])) {
            key_name = arena_str(loader->arena, cells[0]);
            LIST_PUSH(loader->arena, &table->keys, (StoredKey){.primary = is_one(cells[2])});
        }
        StoredKey *key = &table->keys.items[table->keys.count - 1];
        LIST_PUSH(loader->arena, &key->columns, find_column(table, cells[1]));
    }
}

static Status load(void *argument, Error *err) {
    const Loader *loader = argument;
    const JdbcConfig *config = loader->table->config;
    *loader->table = (StoredTable){.config = config};
    TableName readings[TABLE_NAME_READINGS];
    table_name_readings(loader->arena, config->server.dialect, config->table_name, readings);
    for (size_t i = 0; i < TABLE_NAME_READINGS; i++) {
        TRY(load_columns(loader, readings[i], err));
        if (loader->table->columns.count) return load_keys(loader, readings[i], err);
    }
    error_describe(err, ERR_IO, config->span, "%s has no table '%s' that this user can see",
                   config->server.label, str_excerpt(str_of(config->table_name)).text);
    error_hint(err, "create it in the database: CREATE TABLE in a script only describes it");
    return ERR_IO;
}

Status stored_table_find(const StoredTable *table, const char *name, const StoredColumn **out,
                         Error *err) {
    *out = find_column(table, str_of(name));
    if (*out) return OK;
    const JdbcConfig *config = table->config;
    error_describe(err, ERR_IO, config->span, "the table '%s' in %s has no column `%s`",
                   config->table_name, config->server.label, name);
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < table->columns.count; i++)
        nearest_offer(&nearest, table->columns.items[i]->name);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
    return ERR_IO;
}

#define ONE_OF(holds) (1U << (holds))
enum {
    EXACT_NUMBERS = ONE_OF(HOLDS_INTEGER) | ONE_OF(HOLDS_DECIMAL),
    NUMBERS = EXACT_NUMBERS | ONE_OF(HOLDS_FLOAT),
    TIMESTAMPS = ONE_OF(HOLDS_WALL_TIME) | ONE_OF(HOLDS_INSTANT),
};

/* The kinds of column that a type is read from or written to. Text goes with every kind, and any
 * value but bytes can be written as text. Each value is still checked. */
static unsigned partners_of(const Type *type, TableAccess access) {
    if (type_is_text(type)) return ~0U;
    if (type_is_binary(type)) return ONE_OF(HOLDS_BYTES);
    bool writes = access == TABLE_WRITE;
    unsigned always = ONE_OF(HOLDS_OTHER) | (writes ? ONE_OF(HOLDS_TEXT) : 0);
    if (type_is_integer(type) && !writes) return always | EXACT_NUMBERS;
    if (type_is_number(type)) return always | NUMBERS;
    if (type->kind == TYPE_BOOLEAN) return always | ONE_OF(HOLDS_BOOLEAN) | ONE_OF(HOLDS_INTEGER);
    if (type->kind == TYPE_TIME) return always | ONE_OF(HOLDS_TIME);
    if (writes) return always | ONE_OF(HOLDS_DATE) | TIMESTAMPS;
    return always | (type->kind == TYPE_DATE ? ONE_OF(HOLDS_DATE) : TIMESTAMPS);
}

static bool fits(const Type *type, const StoredColumn *column, TableAccess access) {
    if (type_is_text(type)) return true;
    return (type->kind == TYPE_ARRAY) == column->is_array &&
           (partners_of(innermost_type(type), access) & ONE_OF(column->type->holds));
}

Status stored_table_load(Arena *arena, Database *database, const JdbcConfig *config,
                         const Demand *demand, TableAccess access, StoredTable *out, Error *err) {
    out->config = config;
    Loader loader = {arena, database, out};
    TRY(database_attempt(database, DATABASE_DEFAULT_RETRIES, load, &loader, err));
    out->declared = ARENA_ARRAY(arena, const StoredColumn *, config->row->field_count);
    for (size_t i = 0; i < config->row->field_count; i++) {
        if (!demand_needed(demand_field(demand, i))) continue;
        const Field *field = &config->row->fields[i];
        TRY(stored_table_find(out, field->name, &out->declared[i], err));
        if (fits(field->type, out->declared[i], access)) continue;
        error_describe(err, ERR_IO, config->span, "column `%s` of `%s` is %s, but in %s it is %s",
                       field->name, config->name, type_name(field->type).text, config->server.label,
                       out->declared[i]->type_text);
        error_hint(err,
                   "declare it with the matching type, or as STRING, and CAST it in the query");
        return ERR_IO;
    }
    return OK;
}

static bool is_declared_among(const StoredTable *table, const StoredColumn *column, bool in_key) {
    const JdbcConfig *config = table->config;
    size_t count = in_key ? config->primary_key.count : config->row->field_count;
    for (size_t i = 0; i < count; i++)
        if (table->declared[in_key ? config->primary_key.items[i] : i] == column) return true;
    return false;
}

/* Where the statement names no key, any whose columns are all written can find the old row. */
static bool serves_upserts(const StoredTable *table, const StoredKey *key) {
    bool exact = table->config->server.dialect->names_conflict_key;
    for (size_t i = 0; i < key->columns.count; i++)
        if (key->columns.items[i] && !is_declared_among(table, key->columns.items[i], exact))
            return false;
    return !exact || key->columns.count == table->config->primary_key.count;
}

Status stored_table_check_key(const StoredTable *table, Error *err) {
    if (!table->plain) return OK; /* A view does not show its keys. */
    for (size_t i = 0; i < table->keys.count; i++)
        if (serves_upserts(table, &table->keys.items[i])) return OK;
    const JdbcConfig *config = table->config;
    error_describe(err, ERR_IO, config->span,
                   "the table '%s' in %s has no unique key on the PRIMARY KEY of `%s`, so its rows "
                   "cannot be updated",
                   config->table_name, config->server.label, config->name);
    error_hint(err, "add that key in the database, or declare no PRIMARY KEY to only append");
    return ERR_IO;
}

StoredColumns stored_table_select(Arena *arena, const StoredTable *table, IndexList declared) {
    StoredColumns columns = {0};
    for (size_t i = 0; i < declared.count; i++)
        LIST_PUSH(arena, &columns, table->declared[declared.items[i]]);
    return columns;
}

void stored_columns_write(Buffer *out, StoredColumns columns) {
    for (size_t i = 0; i < columns.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", columns.items[i]->quoted);
}

const Zone *stored_column_zone(const JdbcServer *server, const StoredColumn *column,
                               const Type *type) {
    bool stored_instant = column->type->holds == HOLDS_INSTANT;
    bool declared_instant = type->kind == TYPE_TIMESTAMP_LTZ;
    if (stored_instant && declared_instant && server->dialect->instant_to_utc.before) return NULL;
    return stored_instant || declared_instant ? server->session_zone : server->job_zone;
}
