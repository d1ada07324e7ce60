/* lookup.c: a database table in a lookup join. Each key of a batch is asked for once, many at a
 * time.
 *
 * The database decides which rows match a key. Where that is plain equality, one IN list asks, and
 * a row's own key says whom it answers. Where it is not, as under MySQL's collations, each key gets
 * a numbered branch of a UNION ALL.
 */
#include "connector/lookup.h"

#include "base/number_text.h"
#include "connector/equal_keys.h"
#include "connector/jdbc/decode.h"
#include "connector/jdbc/encode.h"

enum { UNION_KEYS = 64, QUERY_BYTES = 512 << 10 };

typedef struct {
    Lookup base;
    const JdbcConfig *config;
    Database database;
    Arena arena;
    StoredTable table;
    RowDecoder decoder;
    RowEncoder encoder;
    bool plain_equality;
    const char *from_where; /* FROM t WHERE (a, b) */
    Buffer literal;
} JdbcLookup;

/* The search for one batch of keys. */
typedef struct {
    JdbcLookup *lookup;
    Arena *arena;
    LIST(Str) literals; /* Of the keys. Empty for one that no row can have. */
    Selection distinct; /* The keys to ask for. */
    size_t keys_per_query;
    uint32_t last_asked;
    LIST(uint32_t) answers; /* For each row, the key that it answers. */
} Search;

static void add_literals(Search *search, const Column *columns, size_t count) {
    Buffer *literal = &search->lookup->literal;
    for (size_t row = 0; row < count; row++) {
        literal->size = 0;
        Error unstorable;
        if (row_encoder_write(&search->lookup->encoder, literal, columns, row, &unstorable) != OK)
            literal->size = 0;
        LIST_PUSH(search->arena, &search->literals, arena_str(search->arena, buffer_view(literal)));
    }
}

/* Asks for the distinct keys from `first` on, and returns where the next query is to start. */
static size_t write_query(Search *search, size_t first) {
    JdbcLookup *lookup = search->lookup;
    Buffer *sql = &lookup->database.sql;
    const char *columns = lookup->decoder.select_list;
    size_t at = first, end = MIN(search->distinct.count, first + search->keys_per_query);
    if (lookup->plain_equality) buffer_printf(sql, "SELECT %s%s IN (", columns, lookup->from_where);
    for (; at < end && (at == first || sql->size < QUERY_BYTES); at++) {
        search->last_asked = search->distinct.rows[at];
        if (at > first) buffer_add_cstr(sql, lookup->plain_equality ? "," : " UNION ALL ");
        if (!lookup->plain_equality)
            buffer_printf(sql, "SELECT %s, %u%s = ", columns, search->last_asked,
                          lookup->from_where);
        buffer_add(sql, search->literals.items[search->last_asked]);
    }
    if (lookup->plain_equality) buffer_add_char(sql, ')');
    return at;
}

static Status read_rows(Search *search, Error *err) {
    JdbcLookup *lookup = search->lookup;
    for (const Str *cells = NULL;;) {
        TRY(database_next_row(&lookup->database, &cells, err));
        if (!cells) return OK;
        if (row_decoder_add(&lookup->decoder, cells, err) != OK) {
            error_context(err, "table %s", lookup->config->table_name);
            return err->status;
        }
        int64_t key = 0;
        if (!lookup->plain_equality) int_parse(cells[lookup->decoder.values.count], &key);
        LIST_PUSH(search->arena, &search->answers, (uint32_t)key);
    }
}

static Status ask(void *argument, Error *err) {
    Search *search = argument;
    row_decoder_begin(&search->lookup->decoder, search->arena, search->distinct.count);
    search->answers.count = 0;
    for (size_t first = 0; first < search->distinct.count;) {
        first = write_query(search, first);
        TRY(database_send(&search->lookup->database, err));
        TRY(read_rows(search, err));
    }
    return OK;
}

/* After a failure that a value is to blame for, asks key by key to learn which. */
static Status fetch(Search *search, Error *err) {
    JdbcLookup *lookup = search->lookup;
    int64_t retries = lookup->config->lookup_retries;
    search->keys_per_query =
        lookup->plain_equality ? dialect_list_length(lookup->encoder.count) : UNION_KEYS;
    Status status = database_attempt(&lookup->database, retries, ask, search, err);
    if (status != ERR_DATA) return status;
    search->keys_per_query = 1;
    status = database_attempt(&lookup->database, retries, ask, search, err);
    if (status != ERR_DATA) return status;
    error_context(err, "cannot look up %s in `%s`",
                  str_excerpt(search->literals.items[search->last_asked]).text,
                  lookup->config->name);
    error_at_row(err, search->last_asked);
    return ERR_DATA;
}

static const uint32_t *first_equal_literals(const Search *search) {
    return first_equals(search->arena, search->literals.items,
                        selection_of_range(search->arena, 0, search->literals.count));
}

static const uint32_t *match_by_own_keys(Search *search, const Batch *rows) {
    size_t key_count = search->literals.count;
    IndexList key = search->lookup->config->lookup_keys;
    add_literals(search, columns_at(search->arena, rows->columns, key), rows->rows);
    return first_equal_literals(search) + key_count;
}

/* Puts the rows of each key side by side, in the order in which they came. */
static Found group(Arena *arena, const Batch *rows, const uint32_t *answers, const uint32_t *firsts,
                   size_t key_count) {
    Range *matches = ARENA_ARRAY(arena, Range, key_count);
    for (size_t row = 0; row < rows->rows; row++)
        if (answers[row] < key_count) matches[answers[row]].count++;
    uint32_t total = 0;
    for (size_t key = 0; key < key_count; key++) {
        uint32_t count = matches[key].count;
        matches[key] = (Range){total, 0};
        total += count;
    }
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, total);
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (answers[row] >= key_count) continue;
        Range *range = &matches[answers[row]];
        order[range->start + range->count++] = row;
    }
    for (size_t key = 0; key < key_count; key++) matches[key] = matches[firsts[key]];
    return (Found){batch_take(arena, rows, NULL, (Selection){order, total}), matches};
}

static Status lookup_find(Lookup *base, const Batch *keys, Arena *arena, Found *out, Error *err) {
    JdbcLookup *lookup = (JdbcLookup *)base;
    Search search = {.lookup = lookup, .arena = arena};
    add_literals(&search, keys->columns, keys->rows);
    const uint32_t *firsts = first_equal_literals(&search);
    uint32_t *distinct = ARENA_ARRAY(arena, uint32_t, keys->rows);
    search.distinct.rows = distinct;
    for (uint32_t key = 0; key < keys->rows; key++)
        if (firsts[key] == key && search.literals.items[key].size)
            distinct[search.distinct.count++] = key;
    TRY(fetch(&search, err));
    Batch rows = row_decoder_finish(&lookup->decoder);
    const uint32_t *answers =
        lookup->plain_equality ? match_by_own_keys(&search, &rows) : search.answers.items;
    *out = group(arena, &rows, answers, firsts, keys->rows);
    return OK;
}

static bool has_plain_equality(const StoredTable *table) {
    IndexList keys = table->config->lookup_keys;
    for (size_t i = 0; i < keys.count; i++) {
        const Type *type = table->config->row->fields[keys.items[i]].type;
        const StoredColumn *column = table->declared[keys.items[i]];
        bool alike = column->type->holds == HOLDS_TEXT ? type_is_text(type) : type_is_integer(type);
        if (!alike || !column->type->plain_equality || column->is_array) return false;
    }
    return true;
}

static Status prepare(JdbcLookup *lookup, const Demand *demand, Error *err) {
    const JdbcConfig *config = lookup->config;
    Arena *arena = &lookup->arena;
    Demand *fields = ARENA_ARRAY(arena, Demand, config->row->field_count);
    for (size_t i = 0; i < config->row->field_count; i++)
        fields[i].needed = demand_needed(demand_field(demand, i));
    for (size_t i = 0; i < config->lookup_keys.count; i++)
        fields[config->lookup_keys.items[i]].needed = true;
    StoredTable *table = &lookup->table;
    TRY(stored_table_load(arena, &lookup->database, config, &(Demand){true, fields}, TABLE_READ,
                          table, err));
    lookup->decoder = row_decoder(arena, table);
    lookup->encoder = row_encoder(arena, table, config->lookup_keys, AS_SOUGHT_KEY);
    lookup->plain_equality = has_plain_equality(table);
    stored_columns_write(&lookup->literal, stored_table_select(arena, table, config->lookup_keys));
    lookup->from_where =
        arena_printf(arena, " FROM %s WHERE (%s)", table->quoted, buffer_cstr(&lookup->literal));
    return OK;
}

static void lookup_close(Lookup *base) {
    JdbcLookup *lookup = (JdbcLookup *)base;
    database_close(&lookup->database);
    buffer_free(&lookup->literal);
    arena_free(&lookup->arena);
    free(lookup);
}

Status jdbc_open_lookup(const void *any_config, const ConnectorContext *context,
                        const Demand *demand, Lookup **out, Error *err) {
    const JdbcConfig *config = any_config;
    JdbcLookup *lookup = NEW(JdbcLookup);
    lookup->base = (Lookup){.find = lookup_find, .close = lookup_close};
    lookup->config = config;
    lookup->database = database_of(&config->server, context);
    if (prepare(lookup, demand, err) != OK) {
        lookup_close(&lookup->base);
        return err->status;
    }
    *out = &lookup->base;
    return OK;
}
