#include "format/avro/registry_http.h"

#include "base/clock.h"
#include "base/tls_store.h"

#include <curl/curl.h>
#include <poll.h>

enum {
    MAX_ANSWER_BYTES = 16 << 20,
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 2000,
    STOP_CHECK_MS = 25,
    /* A clean stop may still need a schema, so a request that is under way gets this long. */
    STOPPING_PATIENCE_MS = 2000,
};

struct RegistryHttp {
    const RegistryConfig *config;
    const Reporter *reporter;
    const _Atomic bool *stopping;
    bool never_waits;
    CURL *curl;
    struct curl_slist *headers;
    size_t server; /* The one that answered last. */
    int64_t asked_ms;
    Buffer url, answer;
    char cause[CURL_ERROR_SIZE];
};

RegistryHttp *registry_http_open(const RegistryConfig *config, const Reporter *reporter,
                                 const _Atomic bool *stopping) {
    RegistryHttp *http = NEW(RegistryHttp);
    *http = (RegistryHttp){config, reporter, .stopping = stopping};
    return http;
}

void registry_http_close(RegistryHttp *http) {
    if (!http) return;
    curl_easy_cleanup(http->curl);
    curl_slist_free_all(http->headers);
    buffer_free(&http->url);
    buffer_free(&http->answer);
    free(http);
}

const char *registry_http_escape(Arena *arena, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    if (!escaped) memory_exhausted("a URL");
    const char *copy = arena_cstr(arena, str_of(escaped));
    curl_free(escaped);
    /* These two would lead up the path. */
    return strcmp(copy, ".") == 0 ? "%2E" : strcmp(copy, "..") == 0 ? "%2E%2E" : copy;
}

void registry_http_never_wait(RegistryHttp *http) {
    http->never_waits = true;
}

static bool is_stopping(const RegistryHttp *http) {
    if (http->never_waits) return true;
    return http->stopping && *http->stopping;
}

static size_t collect(const char *data, size_t size, size_t count, void *context) {
    Buffer *answer = context;
    buffer_append(answer, data, size * count);
    return answer->size <= MAX_ANSWER_BYTES ? size * count : 0;
}

static int should_give_up(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                          curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const RegistryHttp *http = context;
    return is_stopping(http) && clock_steady_ms() - http->asked_ms > STOPPING_PATIENCE_MS;
}

static void set_pem(CURL *curl, CURLoption option, const char *pem) {
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_COPY};
    curl_easy_setopt(curl, option, &blob);
}

static Status set_tls(Arena *arena, CURL *curl, const RegistryConfig *config, Error *err) {
    Store store;
    if (config->identification && !*config->identification)
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    if (config->truststore.location) {
        TRY(store_read(arena, config->truststore.location, config->truststore.password, &store,
                       err));
        set_pem(curl, CURLOPT_CAINFO_BLOB, store.certificates);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    const StoreConfig *keystore = &config->keystore;
    if (!keystore->location) return OK;
    TRY(store_read(arena, keystore->location, keystore->password, &store, err));
    set_pem(curl, CURLOPT_SSLCERT_BLOB, store.certificates);
    set_pem(curl, CURLOPT_SSLKEY_BLOB, store.key ? store.key : store.certificates);
    /* With no password at all, OpenSSL would ask for one on the terminal. */
    const char *password = config->key_password ? config->key_password : keystore->password;
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, password ? password : "");
    return OK;
}

static void set_headers(RegistryHttp *http) {
    static const char *const own[] = {
        "Accept: application/vnd.schemaregistry.v1+json, application/json",
        "Content-Type: application/vnd.schemaregistry.v1+json",
        "Expect:",
    };
    const StringList *given = &http->config->headers;
    for (size_t i = 0; i < COUNT_OF(own) + given->count; i++) {
        http->headers = curl_slist_append(
            http->headers, i < COUNT_OF(own) ? own[i] : given->items[i - COUNT_OF(own)]);
        if (!http->headers) memory_exhausted("HTTP headers");
    }
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, http->headers);
}

static Status prepare(RegistryHttp *http, Error *err) {
    const RegistryConfig *config = http->config;
    CURL *curl = curl_easy_init();
    if (!curl) return error_set(err, ERR_IO, NO_SPAN, "libcurl cannot start");
    Arena arena = {0};
    Status status = set_tls(&arena, curl, config, err);
    arena_free(&arena);
    if (status != OK) {
        curl_easy_cleanup(curl);
        return status;
    }
    http->curl = curl;
    set_headers(http);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "weir");
    curl_easy_setopt(curl, CURLOPT_USERPWD, config->user_info);
    /* As in Java, the environment's proxy does not count. */
    curl_easy_setopt(curl, CURLOPT_PROXY, config->proxy_host ? config->proxy_host : "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_PROXYPORT, (long)config->proxy_port);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)config->connect_timeout_ms);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)(config->connect_timeout_ms + config->read_timeout_ms));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->answer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_give_up);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, http);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    return OK;
}

/* NULL for a failure that may pass; otherwise a hint, which may be empty. */
static const char *remedy_for(CURLcode code, const char *cause) {
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return "'ssl.truststore.location' must hold the authority that signed its certificate, "
               "and the URL must use a name that the certificate has";
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:
        return "'ssl.keystore.location' must hold a key and its certificate, and the password "
               "must open them";
    case CURLE_WRITE_ERROR: return "an answer may be 16 MB long";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_URL_MALFORMAT: return "check the URL's scheme and port";
    default: break;
    }
    /* libcurl has one code for a connection that was cut and a handshake that was refused. */
    if (strstr(cause, "wrong version number")) return "if it has no TLS, use http://";
    if (strstr(cause, " alert ") && !strstr(cause, "internal error"))
        return "if it asks for a client certificate, set 'ssl.keystore.location'";
    return NULL;
}

static bool says_come_back(long status) {
    return status >= 500 || status == 408 || status == 429;
}

static Status ask_once(RegistryHttp *http, const char *path, RegistryAnswer *out, Error *err) {
    http->url.size = http->answer.size = 0;
    buffer_printf(&http->url, "%s%s", http->config->urls.items[http->server], path);
    curl_easy_setopt(http->curl, CURLOPT_URL, buffer_cstr(&http->url));
    http->asked_ms = clock_steady_ms();
    CURLcode code = curl_easy_perform(http->curl);
    *out = (RegistryAnswer){0, buffer_view(&http->answer),
                            http->config->shown_urls.items[http->server]};
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &out->status);
    if (code == CURLE_OK && !says_come_back(out->status)) return OK;
    if (code == CURLE_OK)
        return error_set(err, ERR_TRANSIENT, NO_SPAN,
                         "the schema registry at %s answers with the HTTP status %ld", out->server,
                         out->status);
    const char *cause = *http->cause ? http->cause : curl_easy_strerror(code);
    const char *remedy = remedy_for(code, cause);
    error_describe(err, remedy ? ERR_IO : ERR_TRANSIENT, NO_SPAN,
                   "cannot reach the schema registry at %s: %s", out->server, cause);
    if (remedy) error_hint(err, "%s", remedy);
    return remedy ? ERR_IO : ERR_TRANSIENT;
}

static Status ask_each(RegistryHttp *http, const char *path, RegistryAnswer *out, Error *err) {
    size_t count = http->config->urls.count;
    Status status = ask_once(http, path, out, err);
    for (size_t tried = 1; status == ERR_TRANSIENT && tried < count; tried++) {
        http->server = (http->server + 1) % count;
        status = ask_once(http, path, out, err);
    }
    return status;
}

static void pause_for(const RegistryHttp *http, int64_t pause_ms) {
    for (; pause_ms > 0 && !is_stopping(http); pause_ms -= STOP_CHECK_MS)
        poll(NULL, 0, STOP_CHECK_MS);
}

Status registry_http_ask(RegistryHttp *http, const char *path, const char *body,
                         RegistryAnswer *out, Error *err) {
    if (!http->curl) TRY(prepare(http, err));
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(http->curl, CURLOPT_HTTPGET, body ? 0L : 1L);
    Status status = ask_each(http, path, out, err);
    if (status != ERR_TRANSIENT || http->never_waits) return status;
    const char *subject = http->config->shown_urls.items[0];
    for (int64_t pause_ms = FIRST_PAUSE_MS; status == ERR_TRANSIENT && !is_stopping(http);
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        report_diagnosis(http->reporter, DIAGNOSIS_SERVER, subject, "%s; waiting for it",
                         err->message);
        pause_for(http, pause_ms);
        if (!is_stopping(http)) status = ask_each(http, path, out, err);
    }
    report_withdraw(http->reporter, DIAGNOSIS_SERVER, subject);
    if (status == OK) report_note(http->reporter, "the schema registry at %s is back", out->server);
    if (status == ERR_TRANSIENT) error_context(err, "stopped while waiting");
    return status;
}
