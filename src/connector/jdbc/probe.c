#include "connector/jdbc/probe.h"

#include "connector/jdbc/table.h"

enum { PATIENCE_MS = 5000 };

static Status probe(Database *database, const JdbcConfig *config, bool is_sink, Arena *arena,
                    Error *err) {
    const JdbcServer *server = &config->server;
    Link base = {server, database->context->stopping, PATIENCE_MS};
    if (database->dialect->connect(base, &database->link, err) != OK) {
        error_context(err, "cannot connect to %s", server->label);
        err->span = server->span;
        return err->status;
    }
    StoredTable stored;
    TRY(stored_table_load(arena, database, config, NULL, is_sink ? TABLE_WRITE : TABLE_READ,
                          &stored, err));
    return is_sink && config->primary_key.count ? stored_table_check_key(&stored, err) : OK;
}

Status jdbc_probe(const void *any_config, const TableSpec *table, const ConnectorContext *context,
                  Error *err) {
    const JdbcConfig *config = any_config;
    Database database = database_of(&config->server, context);
    Arena arena = {0};
    Status status = probe(&database, config, table->is_sink, &arena, err);
    arena_free(&arena);
    database_close(&database);
    return status;
}
