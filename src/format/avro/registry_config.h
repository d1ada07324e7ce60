/* registry_config.h: where a schema registry is, and how to be admitted to it. */
#pragma once

#include "base/option.h"

typedef struct {
    const char *location, *password;
} StoreConfig;

/* The choices of the two `credentials-source` options. */
typedef enum { LOGIN_ANY, LOGIN_URL, LOGIN_USER_INFO } LoginSource;

typedef struct {
    const char *url, *subject, *packed_properties;
    LoginSource login_source;
    int token_source;
    const char *user_info, *token;
    StoreConfig keystore, truststore;
    /* From the properties alone: */
    const char *key_password, *identification, *proxy_host;
    int64_t proxy_port, connect_timeout_ms, read_timeout_ms;
    bool registers, uses_latest;
    /* Worked out from those: */
    StringList urls, shown_urls; /* Without a final slash; the latter also without a login. */
    StringList headers;          /* "Name: value" */
} RegistryConfig;

#define REGISTRY_LOGIN_SOURCES "ANY", "URL", "USER_INFO"

/* For a configuration `C` whose field `registry` is one of these. */
#define REGISTRY_OPTIONS(C)                                                                        \
    {.key = "url",                                                                                 \
     .alias = "schema-registry.url",                                                               \
     OPT_STRING(C, registry.url),                                                                  \
     .required = true,                                                                             \
     .doc = "The schema registry, as `http://host:8081`; or several, separated by commas."},       \
        {.key = "subject",                                                                         \
         .alias = "schema-registry.subject",                                                       \
         OPT_STRING(C, registry.subject),                                                          \
         .doc = "Where a sink registers its schema. By default `TOPIC-value` or `TOPIC-key`."},    \
        {.key = "basic-auth.credentials-source",                                                   \
         OPT_CHOICE(C, registry.login_source, REGISTRY_LOGIN_SOURCES),                             \
         .doc = "Where the login is. `ANY`, the default, takes whichever is given."},              \
        {.key = "basic-auth.user-info",                                                            \
         OPT_STRING(C, registry.user_info),                                                        \
         .doc = "`user:password`"},                                                                \
        {.key = "bearer-auth.credentials-source",                                                  \
         OPT_CHOICE(C, registry.token_source, "STATIC_TOKEN"),                                     \
         .doc = "Where the token is."},                                                            \
        {.key = "bearer-auth.token", OPT_STRING(C, registry.token), .doc = "A bearer token."},     \
        {.key = "ssl.truststore.location",                                                         \
         OPT_STRING(C, registry.truststore.location),                                              \
         .doc = "The authorities to trust, in PKCS12 or PEM. By default the system's."},           \
        {.key = "ssl.truststore.password",                                                         \
         OPT_STRING(C, registry.truststore.password),                                              \
         .doc = "Its password."},                                                                  \
        {.key = "ssl.keystore.location",                                                           \
         OPT_STRING(C, registry.keystore.location),                                                \
         .doc = "The client's key and certificate, in PKCS12 or PEM."},                            \
        {.key = "ssl.keystore.password",                                                           \
         OPT_STRING(C, registry.keystore.password),                                                \
         .doc = "Its password."},                                                                  \
    {                                                                                              \
        .key = "properties", OPT_STRING(C, registry.packed_properties),                            \
        .doc = "Settings of Confluent's client, as `key:value,key:value`, or each as "             \
               "`properties.KEY`."                                                                 \
    }

/* Adds the properties to what REGISTRY_OPTIONS have set, and checks the whole. */
MUST_USE Status registry_configure(Arena *arena, const char *prefix, const Properties *options,
                                   RegistryConfig *config, Error *err);
