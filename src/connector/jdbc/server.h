/* server.h: what a JDBC URL says: which database, as whom, and how safely. */
#pragma once

#include "connector/connector.h"

typedef struct Dialect Dialect;

typedef enum {
    TLS_DISABLED,
    TLS_ALLOWED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFY_CA,
    TLS_VERIFY_HOST,
    TLS_UNSET,
} TlsMode;

typedef enum { ZERO_DATE_FAILS, ZERO_DATE_IS_NULL, ZERO_DATE_ROUNDS } ZeroDates;

typedef struct {
    const char *name;
    int64_t port;
} JdbcHost;

/* A text that the URL does not give is NULL. */
typedef struct {
    const Dialect *dialect;
    Span span;         /* Of the URL. */
    const char *label; /* Without secrets: "PostgreSQL at db:5432/shop" */
    bool mariadb_url;  /* That driver reads some parameters in its own way. */
    LIST(JdbcHost) hosts;
    const char *database, *user, *password;
    TlsMode tls;
    const char *ca_file, *ca_password, *certificate_file, *key_file, *key_password;
    int64_t connect_timeout_ms, socket_timeout_ms; /* Zero is no limit. */
    const char *search_path, *application, *startup_options, *host_role, *channel_binding;
    const Zone *job_zone;
    const Zone *session_zone; /* What the URL says that the server's clock shows, else the job's. */
    ZeroDates zero_dates;
} JdbcServer;

/* Fills in `server`, whose span, job zone and connect timeout are set. No error shows a secret. */
MUST_USE Status jdbc_url_parse(Arena *arena, const char *url, JdbcServer *server, Error *err);

/* The dialects' own parameters. They take those that they know. */
MUST_USE Status postgres_read_parameters(Arena *arena, Properties *parameters, JdbcServer *server,
                                         Error *err);
MUST_USE Status mysql_read_parameters(Arena *arena, Properties *parameters, JdbcServer *server,
                                      Error *err);
