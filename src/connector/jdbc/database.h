/* database.h: a connection that comes back.
 *
 * A database that cannot be reached is waited for, with a warning now and then, until the job is
 * told to stop. A wrong password or a bad certificate is not.
 */
#pragma once

#include "connector/jdbc/dialect.h"

typedef struct {
    const JdbcServer *server;
    const Dialect *dialect;
    const ConnectorContext *context;
    Link *link;    /* NULL while it is not connected. */
    Buffer sql;    /* The statement that is being put together. */
    bool troubled; /* The user has been told of a fault that has yet to pass. */
} Database;

enum { DATABASE_DEFAULT_RETRIES = 3 };

Database database_of(const JdbcServer *server, const ConnectorContext *context);
void database_close(Database *database);

/* Connects if need be, and calls `work`. If that fails, the connection is dropped, and with it any
 * open transaction. After an ERR_TRANSIENT it starts again, up to `retries` times. */
MUST_USE Status database_attempt(Database *database, int64_t retries,
                                 Status (*work)(void *argument, Error *err), void *argument,
                                 Error *err);

/* The rest is for such work. */

/* Starts the statement in `sql`, and clears that. Its rows must be read to their end. */
MUST_USE Status database_send(Database *database, Error *err);
MUST_USE Status database_next_row(Database *database, const Str **cells, Error *err);
/* Runs the statement in `sql` to its end. */
MUST_USE Status database_run(Database *database, Error *err);
MUST_USE Status database_run_text(Database *database, const char *sql, Error *err);
/* Runs the COPY in `sql` on these lines. */
MUST_USE Status database_copy(Database *database, Str lines, Error *err);
