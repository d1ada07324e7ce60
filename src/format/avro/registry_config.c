#include "format/avro/registry_config.h"

#include "base/cursor.h"

#include <curl/curl.h>
#include <strings.h>

#define HEADER_PREFIX "request.header."

/* As Confluent's client names them. */
static const Option client_options[] = {
    {"basic.auth.credentials.source",
     OPT_CHOICE(RegistryConfig, login_source, REGISTRY_LOGIN_SOURCES)},
    {"basic.auth.user.info", OPT_STRING(RegistryConfig, user_info)},
    {"bearer.auth.credentials.source", OPT_CHOICE(RegistryConfig, token_source, "STATIC_TOKEN")},
    {"bearer.auth.token", OPT_STRING(RegistryConfig, token)},
    {"ssl.truststore.location", OPT_STRING(RegistryConfig, truststore.location)},
    {"ssl.truststore.password", OPT_STRING(RegistryConfig, truststore.password)},
    {"ssl.keystore.location", OPT_STRING(RegistryConfig, keystore.location)},
    {"ssl.keystore.password", OPT_STRING(RegistryConfig, keystore.password)},
    {"ssl.key.password", OPT_STRING(RegistryConfig, key_password)},
    {"ssl.endpoint.identification.algorithm", OPT_STRING(RegistryConfig, identification)},
    {"proxy.host", OPT_STRING(RegistryConfig, proxy_host)},
    {"proxy.port", OPT_INT(RegistryConfig, proxy_port), OPT_RANGE(1, UINT16_MAX)},
    {"http.connect.timeout.ms", OPT_INT(RegistryConfig, connect_timeout_ms), .fallback = "10000",
     OPT_RANGE(1, INT32_MAX)},
    {"http.read.timeout.ms", OPT_INT(RegistryConfig, read_timeout_ms), .fallback = "30000",
     OPT_RANGE(1, INT32_MAX)},
    {"auto.register.schemas", OPT_BOOL(RegistryConfig, registers), .fallback = "true"},
    {"use.latest.version", OPT_BOOL(RegistryConfig, uses_latest)},
    {.key = "ssl.truststore.type"},
    {.key = "ssl.keystore.type"},
    {.key = "specific.avro.reader"},
    {.key = "max.schemas.per.subject"},
    {.key = "max.retries"},
    {.key = "retries.*"},
    {0},
};

typedef struct {
    Arena *arena;
    const char *prefix;
    const Properties *options;
    RegistryConfig *config;
    Error *err;
} Configuring;

static Span span_of(const Configuring *work, const char *key) {
    return properties_span(work->options, arena_printf(work->arena, "%s%s", work->prefix, key));
}

static void add_property(Arena *arena, Properties *client, Str key, Property property) {
    cursor_take_word(&key, STR("schema.registry."));
    property.key = arena_cstr(arena, key);
    property.used = false;
    properties_set(arena, client, property);
}

/* Takes the text up to a separator that is outside quotes, and unquotes it. */
static Str take_item(Str *rest, char separator) {
    size_t size = 0;
    for (char quote = 0; size < rest->size && (quote || rest->data[size] != separator); size++) {
        char c = rest->data[size];
        if (c == quote) {
            quote = 0;
        } else if (!quote && (c == '\'' || c == '"')) {
            quote = c;
        }
    }
    Str item = str_trim((Str){rest->data, size});
    *rest = str_from(*rest, MIN(size + 1, rest->size));
    bool is_quoted =
        item.size > 1 && strchr("'\"", *item.data) && item.data[item.size - 1] == *item.data;
    return is_quoted ? (Str){item.data + 1, item.size - 2} : item;
}

static Status unpack_properties(const Configuring *work, Properties *client) {
    Span span = span_of(work, "properties");
    for (Str rest = str_of(work->config->packed_properties); rest.size;) {
        Str pair = take_item(&rest, ','), key = take_item(&pair, ':');
        /* What is no key may be the rest of a password, and must not be quoted as one. */
        if (!pair.size || !memchr(key.data, '.', key.size))
            return error_set(work->err, ERR_SQL, span,
                             "'%sproperties' must be key:value,key:value, with quotes around a "
                             "value that has a comma",
                             work->prefix);
        const char *value = arena_cstr(work->arena, take_item(&pair, '\0'));
        add_property(work->arena, client, key, (Property){NULL, value, span, .value_span = span});
    }
    return OK;
}

static void take_properties(const Configuring *work, Properties *client) {
    Arena *arena = work->arena;
    Str family = str_of(arena_printf(arena, "%sproperties.", work->prefix));
    for (size_t i = 0; i < work->options->pairs.count; i++) {
        Property *property = &work->options->pairs.items[i];
        if (!str_starts_with(str_of(property->key), family)) continue;
        add_property(arena, client, str_of(property->key + family.size), *property);
        property->used = true;
    }
}

static Status add_header(const Configuring *work, const char *name, const char *value, Span span) {
    const char *header = arena_printf(work->arena, "%s: %s", name, value);
    if (strpbrk(header, "\r\n"))
        return error_set(work->err, ERR_SQL, span, "an HTTP header cannot hold a line break");
    LIST_PUSH(work->arena, &work->config->headers, header);
    return OK;
}

/* An option of its own overrules a property. */
static void restore_options(RegistryConfig *config, const RegistryConfig *own) {
    if (own->login_source) config->login_source = own->login_source;
    if (own->user_info) config->user_info = own->user_info;
    if (own->token) config->token = own->token;
    if (own->keystore.location) config->keystore.location = own->keystore.location;
    if (own->keystore.password) config->keystore.password = own->keystore.password;
    if (own->truststore.location) config->truststore.location = own->truststore.location;
    if (own->truststore.password) config->truststore.password = own->truststore.password;
}

static Status apply_properties(const Configuring *work) {
    RegistryConfig *config = work->config, own = *config;
    Properties client = {.span = work->options->span};
    if (config->packed_properties) TRY(unpack_properties(work, &client));
    take_properties(work, &client);
    TRY(options_parse(work->arena, client_options, "", &client, config, work->err));
    restore_options(config, &own);
    for (size_t i = 0; i < client.pairs.count; i++) {
        Property *property = &client.pairs.items[i];
        if (!str_starts_with(str_of(property->key), STR(HEADER_PREFIX))) continue;
        property->used = true;
        TRY(add_header(work, property->key + strlen(HEADER_PREFIX), property->value,
                       property->key_span));
    }
    if (config->uses_latest) {
        error_describe(work->err, ERR_SQL, properties_span(&client, "use.latest.version"),
                       "'use.latest.version' cannot be 'true'");
        error_hint(work->err, "put the schema to write with in '%sschema'", work->prefix);
        return ERR_SQL;
    }
    return properties_check_used(&client, "weir's schema registry client", work->err);
}

/* Yields what may be shown of it, or NULL if it is not the address of an HTTP server. */
static const char *shown_url(Arena *arena, const char *url) {
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return NULL;
    CURLU *parts = curl_url();
    char *text = NULL;
    if (!strpbrk(url, "?#") && !curl_url_set(parts, CURLUPART_URL, url, 0) &&
        !curl_url_set(parts, CURLUPART_USER, NULL, 0) &&
        !curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0))
        curl_url_get(parts, CURLUPART_URL, &text, 0);
    /* An '@' that is left belongs to a password with an unescaped '/'. */
    char *shown = text && !strchr(text, '@') ? arena_cstr(arena, str_of(text)) : NULL;
    if (shown && shown[strlen(shown) - 1] == '/') shown[strlen(shown) - 1] = '\0';
    curl_free(text);
    curl_url_cleanup(parts);
    return shown;
}

static Status split_urls(const Configuring *work) {
    RegistryConfig *config = work->config;
    Str item;
    bool valid = true;
    for (Str rest = str_of(config->url); valid && str_split(&rest, ',', &item);) {
        item = str_trim(item);
        while (item.size && item.data[item.size - 1] == '/') item.size--;
        const char *url = arena_cstr(work->arena, item), *shown = shown_url(work->arena, url);
        LIST_PUSH(work->arena, &config->urls,
                  config->login_source == LOGIN_USER_INFO ? shown : url);
        LIST_PUSH(work->arena, &config->shown_urls, shown);
        valid = shown;
    }
    if (valid && config->urls.count) return OK;
    error_describe(work->err, ERR_SQL, span_of(work, "url"),
                   "the schema registry's address must be an http:// or https:// URL");
    error_hint(work->err, "'%surl' = 'http://localhost:8081', for example", work->prefix);
    return ERR_SQL;
}

Status registry_configure(Arena *arena, const char *prefix, const Properties *options,
                          RegistryConfig *config, Error *err) {
    Configuring work = {arena, prefix, options, config, err};
    TRY(apply_properties(&work));
    TRY(split_urls(&work));
    if (config->login_source == LOGIN_URL) config->user_info = NULL;
    if (config->login_source == LOGIN_USER_INFO && !config->user_info)
        return error_set(err, ERR_SQL, span_of(&work, "basic-auth.credentials-source"),
                         "'USER_INFO' needs the option '%sbasic-auth.user-info'", prefix);
    if (!config->token) return OK;
    Span span = span_of(&work, "bearer-auth.token");
    if (config->user_info)
        return error_set(err, ERR_SQL, span, "a registry takes a login or a token, but not both");
    return add_header(&work, "Authorization", arena_printf(arena, "Bearer %s", config->token),
                      span);
}
