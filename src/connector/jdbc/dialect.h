/* dialect.h: all that differs between the databases. The rest of the connector is written once.
 *
 * Statements and answers are text. A failure is an ERR_TRANSIENT if the same statement may yet
 * succeed, an ERR_DATA if one of its values is to blame, and otherwise an ERR_IO. After any failure
 * a link is good only for `close`, which rolls back what was not committed.
 */
#pragma once

#include "connector/jdbc/server.h"

/* What a column of the database holds, as far as it matters here. */
typedef enum {
    HOLDS_OTHER, /* Known only by its text: JSON, an enum, an address. */
    HOLDS_BOOLEAN,
    HOLDS_INTEGER,
    HOLDS_DECIMAL,
    HOLDS_FLOAT,
    HOLDS_TEXT,
    HOLDS_BYTES,
    HOLDS_DATE,
    HOLDS_TIME,
    HOLDS_WALL_TIME,
    HOLDS_INSTANT,
} Holds;

typedef struct {
    const char *names; /* Separated by spaces. */
    Holds holds;
    bool plain_equality; /* Two values are equal only if they read the same. */
    const char *in_full; /* Or NULL: put after a column, it makes its text the whole number. */
} StoredType;

/* One connection. A dialect puts it at the start of its own struct. */
typedef struct {
    const JdbcServer *server;
    const _Atomic bool *stopping; /* Or NULL. */
    int64_t silence_limit_ms;     /* Zero is no limit. */
} Link;

/* Waits for poll's `events`. Fails once the server has been silent for the limit, or for a few
 * seconds when the job is to stop. */
MUST_USE Status link_wait(const Link *link, int socket, short events, Error *err);
/* Ends the time of connecting, and has the system notice a peer that vanishes. */
void link_established(Link *link, int socket);

typedef struct {
    const char *before, *after;
} Wrapping;

struct Dialect {
    const char *name;
    int64_t default_port;
    Status (*read_parameters)(Arena *arena, Properties *parameters, JdbcServer *server, Error *err);

    char name_quote;
    bool folds_names;         /* A name without quotes stands for its lower case. */
    const char *text_opening; /* Of a literal in which quotes and backslashes are doubled. */
    bool has_booleans, has_arrays;
    bool text_holds_zero_bytes;
    bool bytes_are_hex; /* As text, both ways: \x00ff. Otherwise only in literals: X'00ff'. */
    /* Where the text of an instant has no offset: SQL that takes it from, and to, UTC. */
    Wrapping instant_from_utc, instant_to_utc;
    const StoredType *types; /* Ends in {0}. */

    /* Catalog queries, with $N for the table's whole quoted name, $S for its schema or NULL, and $T
     * for its own name. A row per column: its name, the name of its type or its elements', its type
     * in full, whether it is an array, and whether this is a plain table (1 or 0). */
    const char *columns_query;
    /* A row per column of each unique key, in order: the key's name, the column's, and whether it
     * is the primary key. */
    const char *keys_query;
    const char *steady_order; /* Or NULL: makes scans of an unchanged table agree on the order. */
    const char *on_conflict;  /* Ends an INSERT, before the assignments. $K is the key. */
    Wrapping new_value;       /* Of a column, in such an assignment. */
    bool names_conflict_key;  /* So a unique key must have just those columns. */

    /* Sets *out even if it fails. */
    Status (*connect)(Link base, Link **out, Error *err);
    void (*close)(Link *link);
    /* Starts a statement. A zero byte follows `sql`. `next_row` must then be called to the end. */
    Status (*send)(Link *link, Str sql, Error *err);
    /* The cells are valid until the next call, and a NULL has NULL data. *cells is NULL at the end.
     */
    Status (*next_row)(Link *link, const Str **cells, Error *err);
    /* Or NULL: starts a COPY FROM STDIN and sends its lines. `next_row` then ends it. */
    Status (*copy)(Link *link, Str sql, Str lines, Error *err);
};

extern const Dialect postgres_dialect, mysql_dialect;

/* Appends a template of a dialect, with the text for each $LETTER from `texts`, by its place in
 * `letters`. */
void dialect_expand(Buffer *out, const char *template, const char *letters, const Str *texts);
void dialect_quote_name(Buffer *out, const Dialect *dialect, const char *name);
void dialect_quote_text(Buffer *out, const Dialect *dialect, Str text);
const StoredType *dialect_find_type(const Dialect *dialect, Str name); /* Never NULL. */

/* How many keys of this many columns suit one IN list. From 1000 on, MariaDB's DELETE passes over
 * the index, and its time to plan a list of rows grows with the square of their number. */
static inline size_t dialect_list_length(size_t columns) {
    return columns == 1 ? 900 : 64;
}

/* Whether a list that is separated by spaces has the word, in any letter case. */
bool words_include(const char *words, Str word);
