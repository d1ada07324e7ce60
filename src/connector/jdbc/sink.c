/* sink.c: changes wait as text, and go to the database a transaction at a time.
 *
 * COMMIT is sent only once the statements before it have been answered. So a process that is killed
 * leaves nothing behind that could still overwrite what its successor writes.
 */
#include "connector/sink.h"

#include "base/clock.h"
#include "connector/equal_keys.h"
#include "connector/jdbc/encode.h"

enum {
    MAX_WAITING_BYTES = 8 << 20,
    IDLE_FLUSH_ROWS = 100, /* Flink's default for 'sink.buffer-flush.max-rows'. */
    STATEMENT_BYTES = 512 << 10,
    INSERT_ROWS = 1000,
};

/* In the waiting text, its key is followed by its row. An append has no key, and a delete no row.
 */
typedef struct {
    size_t start;
    uint32_t key_size, row_size;
    const Origin *origin; /* Or NULL. */
    int64_t position;
} Change;

typedef struct {
    Change *items;
    size_t count;
} Changes;

typedef struct {
    Sink base;
    const JdbcConfig *config;
    Database database;
    Arena arena;
    StoredTable table;
    RowEncoder keys, rows;
    Wrapping inserting, deleting; /* The statements, around their lists. */
    /* What waits: */
    Arena waiting;
    Buffer text, changes;
    const Origin *origin; /* A copy of the latest batch's. */
    int64_t since_ms;
    Changes in_flight;
} JdbcSink;

static Changes waiting_changes(const JdbcSink *sink) {
    return (Changes){(Change *)sink->changes.data, sink->changes.size / sizeof(Change)};
}

static bool is_delete(const Change *change) {
    return !change->row_size;
}

static Str key_of(const JdbcSink *sink, const Change *change) {
    return (Str){sink->text.data + change->start, change->key_size};
}

/* What its statement lists. */
static Str item_of(const JdbcSink *sink, const Change *change) {
    if (is_delete(change)) return key_of(sink, change);
    return (Str){sink->text.data + change->start + change->key_size, change->row_size};
}

/* The last change of each key, in their order, with the deletes first: they free unique values. */
static Changes reduce(JdbcSink *sink, Changes all) {
    Str *keys = arena_alloc(&sink->waiting, all.count * sizeof *keys);
    uint32_t *backwards = arena_alloc(&sink->waiting, all.count * sizeof *backwards);
    for (size_t i = 0; i < all.count; i++) {
        keys[i] = key_of(sink, &all.items[i]);
        backwards[i] = (uint32_t)(all.count - 1 - i);
    }
    const uint32_t *lasts = first_equals(&sink->waiting, keys, (Selection){backwards, all.count});
    Changes kept = {arena_alloc(&sink->waiting, all.count * sizeof(Change)), 0};
    for (int deletes = 1; deletes >= 0; deletes--)
        for (size_t i = 0; i < all.count; i++)
            if (lasts[all.count - 1 - i] == i && is_delete(&all.items[i]) == deletes)
                kept.items[kept.count++] = all.items[i];
    return kept;
}

/* Runs one statement, for as many of the changes as suit it. */
static Status run_statement(JdbcSink *sink, Changes *rest, Error *err) {
    Buffer *sql = &sink->database.sql;
    bool deletes = is_delete(rest->items);
    Wrapping statement = deletes ? sink->deleting : sink->inserting;
    size_t most = deletes ? dialect_list_length(sink->keys.count) : INSERT_ROWS;
    buffer_add_cstr(sql, statement.before);
    if (deletes && sink->keys.count > 1) {
        /* Given a list of just one row, MariaDB would search the whole table. */
        buffer_add(sql, item_of(sink, rest->items));
        buffer_add_char(sql, ',');
    }
    for (size_t count = 0; rest->count && is_delete(rest->items) == deletes && count < most &&
                           (!count || sql->size < STATEMENT_BYTES);
         count++) {
        if (count) buffer_add_char(sql, ',');
        buffer_add(sql, item_of(sink, rest->items));
        *rest = (Changes){rest->items + 1, rest->count - 1};
    }
    buffer_add_cstr(sql, statement.after);
    return database_run(&sink->database, err);
}

static Status run_copy(JdbcSink *sink, Changes changes, Error *err) {
    const Change *first = changes.items, *last = &changes.items[changes.count - 1];
    Str lines = {sink->text.data + first->start, last->start + last->row_size - first->start};
    buffer_add_cstr(&sink->database.sql, sink->inserting.before);
    return database_copy(&sink->database, lines, err);
}

static Status run_transaction(void *argument, Error *err) {
    JdbcSink *sink = argument;
    TRY(database_run_text(&sink->database, "BEGIN", err));
    if (sink->rows.form == AS_COPY_LINE) {
        TRY(run_copy(sink, sink->in_flight, err));
    } else {
        for (Changes rest = sink->in_flight; rest.count;) TRY(run_statement(sink, &rest, err));
    }
    return database_run_text(&sink->database, "COMMIT", err);
}

static COLD Status blame(const JdbcSink *sink, const Change *change, Error *err) {
    error_context(err, "cannot %s %s %s `%s`",
                  is_delete(change) ? "delete the key" : "write the row",
                  str_excerpt(str_trim(item_of(sink, change))).text,
                  is_delete(change) ? "from" : "to", sink->config->name);
    if (change->origin)
        error_context(err, "%s", origin_place(change->origin, change->position).text);
    return ERR_DATA;
}

/* Changes that are rejected together are tried in halves. That finds the one to blame, and also
 * parts two keys that differ here and are the same to the database. */
static Status deliver(JdbcSink *sink, Changes changes, Error *err) {
    sink->in_flight = changes;
    Status status =
        database_attempt(&sink->database, sink->config->sink_retries, run_transaction, sink, err);
    if (status != ERR_DATA) return status;
    if (changes.count == 1) return blame(sink, changes.items, err);
    size_t half = changes.count / 2;
    TRY(deliver(sink, (Changes){changes.items, half}, err));
    return deliver(sink, (Changes){changes.items + half, changes.count - half}, err);
}

static Status flush(JdbcSink *sink, Error *err) {
    Changes changes = waiting_changes(sink);
    if (!changes.count) return OK;
    TRY(deliver(sink, sink->keys.count ? reduce(sink, changes) : changes, err));
    arena_reset(&sink->waiting);
    sink->text.size = sink->changes.size = 0;
    sink->origin = NULL;
    return OK;
}

static const Origin *keep_origin(JdbcSink *sink, const Origin *origin) {
    if (!origin) return NULL;
    if (!sink->origin || strcmp(sink->origin->name, origin->name) != 0) {
        Origin copy = {.name = arena_cstr(&sink->waiting, str_of(origin->name)),
                       .unit = arena_cstr(&sink->waiting, str_of(origin->unit))};
        sink->origin = arena_copy(&sink->waiting, &copy, sizeof copy);
    }
    return sink->origin;
}

static Status encode_change(JdbcSink *sink, const Batch *in, const Column *key_columns, size_t row,
                            Change *change, Error *err) {
    Buffer *text = &sink->text;
    if (sink->keys.count) TRY(row_encoder_write(&sink->keys, text, key_columns, row, err));
    change->key_size = (uint32_t)(text->size - change->start);
    if (change_retracts(batch_change(in, row))) return OK;
    TRY(row_encoder_write(&sink->rows, text, in->columns, row, err));
    change->row_size = (uint32_t)(text->size - change->start - change->key_size);
    return OK;
}

static Status sink_write(Sink *base, const Batch *in, Error *err) {
    JdbcSink *sink = (JdbcSink *)base;
    if (!sink->changes.size) sink->since_ms = clock_steady_ms();
    const Origin *origin = keep_origin(sink, in->origin);
    const Column *key_columns = columns_at(&sink->waiting, in->columns, sink->config->primary_key);
    for (size_t row = 0; row < in->rows; row++) {
        Change change = {.start = sink->text.size,
                         .origin = origin,
                         .position = origin ? in->positions[row] : 0};
        if (encode_change(sink, in, key_columns, row, &change, err) != OK) {
            error_at_row(err, row);
            return err->status;
        }
        buffer_append(&sink->changes, &change, sizeof change);
    }
    int64_t limit = sink->config->flush_rows;
    bool full = sink->text.size + sink->changes.size >= MAX_WAITING_BYTES ||
                (limit > 0 && waiting_changes(sink).count >= (size_t)limit);
    return full ? flush(sink, err) : OK;
}

static Status sink_idle(Sink *base, Error *err) {
    JdbcSink *sink = (JdbcSink *)base;
    const JdbcConfig *config = sink->config;
    bool due =
        (config->flush_rows == JDBC_UNSET && waiting_changes(sink).count >= IDLE_FLUSH_ROWS) ||
        (config->flush_interval_ms &&
         clock_steady_ms() - sink->since_ms >= config->flush_interval_ms);
    return due ? flush(sink, err) : OK;
}

static Status sink_prepare(Sink *base, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)barrier;
    (void)saved;
    return flush((JdbcSink *)base, err);
}

static size_t sink_unacknowledged(Sink *base) {
    return waiting_changes((JdbcSink *)base).count;
}

static void sink_close(Sink *base) {
    JdbcSink *sink = (JdbcSink *)base;
    database_close(&sink->database);
    buffer_free(&sink->text);
    buffer_free(&sink->changes);
    arena_free(&sink->waiting);
    arena_free(&sink->arena);
    free(sink);
}

static const char *take_text(JdbcSink *sink) {
    const char *text = arena_cstr(&sink->arena, buffer_view(&sink->text));
    sink->text.size = 0;
    return text;
}

static const char *list_of(JdbcSink *sink, IndexList declared) {
    stored_columns_write(&sink->text, stored_table_select(&sink->arena, &sink->table, declared));
    return take_text(sink);
}

static void plan_upserts(JdbcSink *sink) {
    const Dialect *dialect = sink->database.dialect;
    IndexList key = sink->config->primary_key;
    const char *key_list = list_of(sink, key);
    dialect_expand(&sink->text, dialect->on_conflict, "K", (Str[]){str_of(key_list)});
    for (size_t i = 0; i < sink->config->row->field_count; i++) {
        const char *name = sink->table.declared[i]->quoted;
        buffer_printf(&sink->text, "%s%s = %s%s%s", i ? ", " : "", name, dialect->new_value.before,
                      name, dialect->new_value.after);
    }
    sink->inserting.after = take_text(sink);
    sink->deleting = (Wrapping){
        arena_printf(&sink->arena, "DELETE FROM %s WHERE (%s) IN (", sink->table.quoted, key_list),
        ")"};
    sink->keys = row_encoder(&sink->arena, &sink->table, key, AS_LITERALS);
}

static Status plan_statements(JdbcSink *sink, Error *err) {
    const JdbcConfig *config = sink->config;
    TRY(stored_table_load(&sink->arena, &sink->database, config, NULL, TABLE_WRITE, &sink->table,
                          err));
    IndexList all = {0};
    for (size_t i = 0; i < config->row->field_count; i++) LIST_PUSH(&sink->arena, &all, i);
    bool copies = !config->primary_key.count && sink->database.dialect->copy && sink->table.plain;
    sink->rows = row_encoder(&sink->arena, &sink->table, all, copies ? AS_COPY_LINE : AS_LITERALS);
    sink->inserting = (Wrapping){
        arena_printf(&sink->arena, "%s %s (%s) %s", copies ? "COPY" : "INSERT INTO",
                     sink->table.quoted, list_of(sink, all), copies ? "FROM STDIN" : "VALUES "),
        ""};
    if (!config->primary_key.count) return OK;
    plan_upserts(sink);
    return stored_table_check_key(&sink->table, err);
}

Status jdbc_open_sink(const void *any_config, const ConnectorContext *context, Sink **out,
                      Error *err) {
    const JdbcConfig *config = any_config;
    JdbcSink *sink = NEW(JdbcSink);
    sink->base = (Sink){.write = sink_write,
                        .idle = sink_idle,
                        .prepare = sink_prepare,
                        .unacknowledged = sink_unacknowledged,
                        .close = sink_close};
    sink->config = config;
    sink->database = database_of(&config->server, context);
    if (plan_statements(sink, err) != OK) {
        sink_close(&sink->base);
        return err->status;
    }
    *out = &sink->base;
    return OK;
}
