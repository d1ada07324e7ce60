/* scan.c: one query, whose rows stream in, and which can be taken up where it was cut off.
 *
 * A job that keeps checkpoints reads in the order of the table's primary key, and goes on after the
 * last key. Otherwise the query is run again, and the rows that were given are passed over,
 * provided that they prove to be the same ones.
 */
#include "base/hash.h"
#include "connector/jdbc/decode.h"
#include "connector/jdbc/encode.h"
#include "connector/source.h"

#include <inttypes.h>

enum { SNAPSHOT_VERSION = 1, BATCH_BYTES = 4 << 20 };

/* Of the rows so far. */
typedef struct {
    int64_t rows;
    uint64_t digest; /* The same in whatever order they came. */
} Progress;

typedef struct {
    Source base;
    Split split;
    Split *only_split;
    const JdbcConfig *config;
    Database database;
    Arena arena, batch_arena;
    StoredTable table;
    RowDecoder decoder;
    const StoredColumn *range_column;
    StoredColumns key; /* That orders the scan; may be empty. Its cells follow the decoder's. */
    const char *key_list;
    bool streaming;
    Progress given, read; /* Up to the last batch, and with the one that is being read. */
    Buffer given_key;     /* As literals. */
    Str *read_key;
    bool at_end;
    /* Of the batch's rows: */
    int64_t *positions;
    const Original **originals; /* Only for an errors table, as is the rest. */
    Rejections rejected;
    Buffer line;
} JdbcScan;

static void count_row(const JdbcScan *scan, Progress *progress, const Str *cells) {
    progress->rows++;
    if (scan->key.count) return;
    uint64_t hash = 0;
    for (size_t i = 0; i < scan->decoder.values.count; i++)
        hash = hash * 0x9e3779b97f4a7c15 + (cells[i].data ? hash_bytes(cells[i]) : 1);
    progress->digest += hash_bytes((Str){(const char *)&hash, sizeof hash});
}

static void write_query(JdbcScan *scan) {
    Buffer *sql = &scan->database.sql;
    const char *columns = scan->decoder.select_list;
    buffer_printf(sql, "SELECT %s%s%s FROM %s AS t WHERE 1 = 1", columns, *columns ? ", " : "",
                  scan->key.count ? scan->key_list : "1", scan->table.quoted);
    if (scan->range_column)
        buffer_printf(sql, " AND %s BETWEEN %" PRId64 " AND %" PRId64, scan->range_column->quoted,
                      scan->config->lower_bound, scan->config->upper_bound);
    if (scan->given_key.size) {
        buffer_printf(sql, " AND (%s) > (", scan->key_list);
        buffer_add(sql, buffer_view(&scan->given_key));
        buffer_add_char(sql, ')');
    }
    for (size_t i = 0; i < scan->key.count; i++)
        buffer_printf(sql, "%s t.%s", i ? "," : " ORDER BY", scan->key.items[i]->quoted);
}

static Status refuse_to_go_on(const JdbcScan *scan, const char *why, Error *err) {
    error_describe(err, ERR_IO, scan->config->span,
                   "the scan of `%s` cannot go on after row %" PRId64 ": %s", scan->config->name,
                   scan->given.rows, why);
    error_hint(err, "--fresh starts over. With checkpoints, a scan survives changes to a table "
                    "whose primary key is of integers, text or dates");
    return ERR_IO;
}

static Status check_not_stopping(const JdbcScan *scan, Error *err) {
    if (!job_is_stopping(scan->database.context)) return OK;
    return error_set(err, ERR_TRANSIENT, NO_SPAN, "the job is stopping");
}

static Status pass_over_given(JdbcScan *scan, Error *err) {
    Progress again = {0};
    while (again.rows < scan->given.rows) {
        const Str *cells = NULL;
        TRY(check_not_stopping(scan, err));
        TRY(database_next_row(&scan->database, &cells, err));
        if (!cells) break;
        count_row(scan, &again, cells);
    }
    if (again.rows == scan->given.rows && again.digest == scan->given.digest) return OK;
    return refuse_to_go_on(scan, "the rows up to there are no longer the same", err);
}

static Status start_query(JdbcScan *scan, Error *err) {
    TRY(check_not_stopping(scan, err));
    const char *steady_order = scan->database.dialect->steady_order;
    if (steady_order) TRY(database_run_text(&scan->database, steady_order, err));
    write_query(scan);
    TRY(database_send(&scan->database, err));
    return scan->key.count ? OK : pass_over_given(scan, err);
}

static const Original *original_of(JdbcScan *scan, const Str *cells) {
    scan->line.size = 0;
    cells_write(&scan->line, cells, scan->decoder.values.count);
    Original original = {.bytes = arena_str(&scan->batch_arena, buffer_view(&scan->line))};
    return arena_copy(&scan->batch_arena, &original, sizeof original);
}

static Status add_row(JdbcScan *scan, const Str *cells, Error *err) {
    Arena *arena = &scan->batch_arena;
    size_t row = scan->decoder.rows;
    int64_t position = scan->positions[row] = scan->read.rows + 1;
    if (scan->originals) scan->originals[row] = original_of(scan, cells);
    if (row_decoder_add(&scan->decoder, cells, err) != OK) {
        if (!scan->originals) {
            error_context(err, "%s", origin_place(&scan->split.origin, position).text);
            return err->status;
        }
        LIST_PUSH(
            arena, &scan->rejected,
            (Rejection){*scan->originals[row], position, arena_str(arena, str_of(err->message))});
    }
    count_row(scan, &scan->read, cells);
    for (size_t i = 0; i < scan->key.count; i++)
        scan->read_key[i] = arena_str(arena, cells[scan->decoder.values.count + i]);
    return OK;
}

static void begin_batch(JdbcScan *scan) {
    Arena *arena = &scan->batch_arena;
    size_t most_rows = scan->database.context->batch_rows;
    arena_reset(arena);
    row_decoder_begin(&scan->decoder, arena, most_rows);
    scan->positions = ARENA_ARRAY(arena, int64_t, most_rows);
    if (scan->config->diverts) scan->originals = ARENA_ARRAY(arena, const Original *, most_rows);
    scan->rejected = (Rejections){0};
    scan->read = scan->given;
}

static Status read_batch(void *argument, Error *err) {
    JdbcScan *scan = argument;
    begin_batch(scan);
    bool was_streaming = scan->streaming;
    scan->streaming = false; /* Any failure ends the query. */
    if (!was_streaming) TRY(start_query(scan, err));
    for (size_t rows = 0, bytes = 0;
         rows < scan->database.context->batch_rows && bytes < BATCH_BYTES; rows++) {
        const Str *cells = NULL;
        TRY(database_next_row(&scan->database, &cells, err));
        scan->at_end = !cells;
        if (!cells) return OK;
        TRY(add_row(scan, cells, err));
        for (size_t i = 0; i < scan->decoder.values.count; i++) bytes += cells[i].size;
    }
    scan->streaming = true;
    return OK;
}

static void remember_key(JdbcScan *scan) {
    scan->given_key.size = 0;
    for (size_t i = 0; i < scan->key.count; i++) {
        Str text = scan->read_key[i];
        if (i) buffer_add_char(&scan->given_key, ',');
        /* MySQL may compare an integer with a quoted one as doubles. */
        if (scan->key.items[i]->type->holds == HOLDS_INTEGER &&
            strspn(arena_cstr(&scan->batch_arena, text), "-0123456789") == text.size) {
            buffer_add(&scan->given_key, text);
        } else {
            dialect_quote_text(&scan->given_key, scan->database.dialect, text);
        }
    }
}

static Batch give_batch(JdbcScan *scan) {
    Batch batch = row_decoder_finish(&scan->decoder);
    batch.origin = &scan->split.origin;
    batch.positions = scan->positions;
    batch.originals = scan->originals;
    if (scan->read.rows > scan->given.rows) remember_key(scan);
    scan->given = scan->read;
    return batch;
}

static Status scan_poll(Source *base, Polled *out, Error *err) {
    JdbcScan *scan = (JdbcScan *)base;
    if (scan->split.paused && !scan->at_end) return OK;
    Status status = OK;
    if (scan->at_end) {
        begin_batch(scan);
    } else {
        status = database_attempt(&scan->database, DATABASE_DEFAULT_RETRIES, read_batch, scan, err);
    }
    if (status == ERR_TRANSIENT && job_is_stopping(scan->database.context)) return OK;
    if (status != OK && status != ERR_DATA) return status;
    out->split = &scan->split;
    out->batch = give_batch(scan);
    out->rejected = scan->rejected;
    out->ended = scan->split.finished = scan->at_end;
    if (scan->at_end) database_close(&scan->database);
    return status;
}

typedef struct {
    bool valid, at_end;
    Progress given;
    Str key_list, key;
} SavedScan;

static void scan_snapshot(Source *base, Buffer *out) {
    const JdbcScan *scan = (JdbcScan *)base;
    buffer_put_int(out, SNAPSHOT_VERSION);
    buffer_put_int(out, scan->at_end);
    buffer_put_int(out, scan->given.rows);
    buffer_put_int(out, (int64_t)scan->given.digest);
    buffer_put_str(out, str_of(scan->key_list));
    buffer_put_str(out, buffer_view(&scan->given_key));
}

static SavedScan read_saved(Str bytes) {
    Reader reader = {.rest = bytes};
    int64_t version = reader_int(&reader);
    SavedScan saved = {.at_end = reader_int(&reader)};
    saved.given.rows = reader_int(&reader);
    saved.given.digest = (uint64_t)reader_int(&reader);
    saved.key_list = reader_str(&reader);
    saved.key = reader_str(&reader);
    saved.valid = version == SNAPSHOT_VERSION && !reader.damaged;
    return saved;
}

void jdbc_describe_scan(Buffer *out, Str saved) {
    SavedScan scan = read_saved(saved);
    buffer_printf(out, "%s row %" PRId64 "\n", scan.at_end ? "ended with" : "read up to",
                  scan.given.rows);
}

/* The primary key, if its text can stand for it in a comparison. */
static StoredColumns ordering_key(const StoredTable *table) {
    for (size_t k = 0; k < table->keys.count; k++) {
        const StoredKey *key = &table->keys.items[k];
        bool usable = key->primary;
        for (size_t i = 0; usable && i < key->columns.count; i++) {
            const StoredColumn *column = key->columns.items[i];
            Holds holds = column && !column->type->in_full ? column->type->holds : HOLDS_OTHER;
            usable = holds == HOLDS_INTEGER || holds == HOLDS_TEXT || holds == HOLDS_DATE;
        }
        if (usable) return key->columns;
    }
    return (StoredColumns){0};
}

static Status prepare(JdbcScan *scan, const Demand *demand, Str bytes, Error *err) {
    const JdbcConfig *config = scan->config;
    SavedScan saved = read_saved(bytes);
    if (bytes.size && !saved.valid)
        return error_set(err, ERR_IO, NO_SPAN, "the saved position of `%s` cannot be read",
                         config->name);
    TRY(stored_table_load(&scan->arena, &scan->database, config, demand, TABLE_READ, &scan->table,
                          err));
    if (config->range_column)
        TRY(stored_table_find(&scan->table, config->range_column, &scan->range_column, err));
    scan->decoder = row_decoder(&scan->arena, &scan->table);
    scan->given = saved.given;
    scan->at_end = saved.at_end;
    if (saved.given.rows ? saved.key_list.size : scan->database.context->keeps_checkpoints)
        scan->key = ordering_key(&scan->table);
    scan->read_key = ARENA_ARRAY(&scan->arena, Str, scan->key.count);
    stored_columns_write(&scan->given_key, scan->key);
    scan->key_list = arena_cstr(&scan->arena, buffer_view(&scan->given_key));
    scan->given_key.size = 0;
    buffer_add(&scan->given_key, saved.key);
    if (saved.given.rows && !saved.at_end && !str_equal(saved.key_list, str_of(scan->key_list)))
        return refuse_to_go_on(scan, "its primary key has changed", err);
    return OK;
}

static void scan_close(Source *base) {
    JdbcScan *scan = (JdbcScan *)base;
    database_close(&scan->database);
    buffer_free(&scan->given_key);
    buffer_free(&scan->line);
    arena_free(&scan->batch_arena);
    arena_free(&scan->arena);
    free(scan);
}

Status jdbc_open_scan(const void *any_config, const ConnectorContext *context, const Demand *demand,
                      Str saved, Source **out, Error *err) {
    const JdbcConfig *config = any_config;
    JdbcScan *scan = NEW(JdbcScan);
    scan->base = (Source){.splits = {&scan->only_split, 1, 1},
                          .poll = scan_poll,
                          .snapshot = scan_snapshot,
                          .close = scan_close};
    scan->only_split = &scan->split;
    scan->split.origin =
        (Origin){.name = arena_printf(&scan->arena, "table %s", config->table_name), .unit = "row"};
    scan->config = config;
    scan->database = database_of(&config->server, context);
    if (prepare(scan, demand, saved, err) != OK) {
        scan_close(&scan->base);
        return err->status;
    }
    *out = &scan->base;
    return OK;
}
