#include "connector/jdbc/database.h"

#include "base/clock.h"

#include <poll.h>

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 1000 };

Database database_of(const JdbcServer *server, const ConnectorContext *context) {
    return (Database){.server = server, .dialect = server->dialect, .context = context};
}

static void disconnect(Database *database) {
    if (database->link) database->dialect->close(database->link);
    database->link = NULL;
}

void database_close(Database *database) {
    disconnect(database);
    buffer_free(&database->sql);
}

/* Says so, and pauses: the longer, the more failures there have been. False if the job is to stop.
 */
static bool bear(Database *database, int64_t failures, const Error *fault) {
    if (job_is_stopping(database->context)) return false;
    report_diagnosis(database->context->reporter, DIAGNOSIS_SERVER, database->server->label,
                     "%s; trying again", fault->message);
    database->troubled = true;
    int64_t until_ms =
        clock_steady_ms() + MIN(FIRST_PAUSE_MS << MIN(failures, 8), LONGEST_PAUSE_MS);
    while (clock_steady_ms() < until_ms && !job_is_stopping(database->context))
        poll(NULL, 0, FIRST_PAUSE_MS);
    return true;
}

static Status connect_patiently(Database *database, Error *err) {
    const JdbcServer *server = database->server;
    Link base = {server, database->context->stopping, server->connect_timeout_ms};
    for (int64_t failures = 0;; failures++) {
        if (database->dialect->connect(base, &database->link, err) == OK) return OK;
        disconnect(database);
        error_context(err, "cannot connect to %s", server->label);
        if (err->status != ERR_TRANSIENT) {
            err->span = server->span;
            return err->status = ERR_IO;
        }
        if (!bear(database, failures, err)) return ERR_TRANSIENT;
    }
}

static Status recovered(Database *database) {
    if (database->troubled)
        report_withdraw(database->context->reporter, DIAGNOSIS_SERVER, database->server->label);
    database->troubled = false;
    return OK;
}

Status database_attempt(Database *database, int64_t retries,
                        Status (*work)(void *argument, Error *err), void *argument, Error *err) {
    for (int64_t failures = 0;; failures++) {
        if (!database->link) TRY(connect_patiently(database, err));
        database->sql.size = 0;
        if (work(argument, err) == OK) return recovered(database);
        disconnect(database);
        if (err->status != ERR_TRANSIENT || failures >= retries) return err->status;
        /* A job that stops gets one more try, since its connection may merely have gone stale. */
        if (!bear(database, failures, err) && failures) return ERR_TRANSIENT;
    }
}

static Status name_server(const Database *database, Status status, Error *err) {
    if (status != OK) error_context(err, "%s", database->server->label);
    return status;
}

static Str take_sql(Database *database) {
    Str sql = {buffer_cstr(&database->sql), database->sql.size};
    database->sql.size = 0;
    return sql;
}

Status database_send(Database *database, Error *err) {
    return name_server(database, database->dialect->send(database->link, take_sql(database), err),
                       err);
}

Status database_next_row(Database *database, const Str **cells, Error *err) {
    return name_server(database, database->dialect->next_row(database->link, cells, err), err);
}

static Status await_end(Database *database, Error *err) {
    const Str *cells = NULL;
    do {
        TRY(database_next_row(database, &cells, err));
    } while (cells);
    return OK;
}

Status database_run(Database *database, Error *err) {
    TRY(database_send(database, err));
    return await_end(database, err);
}

Status database_run_text(Database *database, const char *sql, Error *err) {
    buffer_add_cstr(&database->sql, sql);
    return database_run(database, err);
}

Status database_copy(Database *database, Str lines, Error *err) {
    Status status = database->dialect->copy(database->link, take_sql(database), lines, err);
    TRY(name_server(database, status, err));
    return await_end(database, err);
}
