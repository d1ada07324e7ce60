#include "routes.h"

#include "figures.h"
#include "page.h"
#include "prometheus.h"

#include <stdlib.h>

#define STATUS_PATH "/api/status"
#define PLAIN_TEXT "text/plain; charset=utf-8"

/* Returns the HTTP status. */
typedef unsigned Handler(const Site *site, const Request *request, Text *body);

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
    {"X-Accel-Buffering", "no"}, /* Or nginx, as a proxy, would hold the page's events back. */
    {"Allow", "GET, HEAD"},
};

static const char *header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static unsigned serve_status(const Site *site, const Request *request, Text *body) {
    Viewer viewer = request_viewer(request);
    status_write(body, site->history, &viewer);
    return MHD_HTTP_OK;
}

static unsigned serve_metrics(const Site *site, const Request *request, Text *body) {
    (void)request;
    weir_metrics *snapshot = weir_metrics_take(site->session);
    prometheus_write(body, snapshot);
    weir_metrics_free(snapshot);
    return MHD_HTTP_OK;
}

/* A job that fails ends the process, and killing it cures no trouble of a server's. */
static unsigned serve_health(const Site *site, const Request *request, Text *body) {
    (void)site;
    (void)request;
    text_put(body, "ok\n");
    return MHD_HTTP_OK;
}

static unsigned serve_readiness(const Site *site, const Request *request, Text *body) {
    (void)request;
    weir_metrics *snapshot = weir_metrics_take(site->session);
    bool any_runs = false;
    for (size_t i = 0; i < snapshot->job_count; i++) {
        const weir_job_metrics *job = &snapshot->jobs[i];
        any_runs |= job->phase == WEIR_PHASE_RUNNING;
        if (job->phase == WEIR_PHASE_RUNNING || job_has_ended(job)) continue;
        text_add_safe(body, text_of(job->title), SAFE_LINE);
        text_printf(body, " is %s\n", weir_phase_name(job->phase));
    }
    weir_metrics_free(snapshot);
    if (body->size) return MHD_HTTP_SERVICE_UNAVAILABLE;
    text_put(body, any_runs ? "ok\n" : "no job is running\n");
    return any_runs ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static const struct {
    const char *path, *type;
    Handler *serve;
} routes[] = {
    {STATUS_PATH, "application/json", serve_status},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", serve_metrics},
    {"/healthz", PLAIN_TEXT, serve_health},
    {"/readyz", PLAIN_TEXT, serve_readiness},
};

static const PageFile *find_file(const char *path) {
    if (*path != '/') return NULL;
    const char *name = path[1] ? path + 1 : "index.html";
    for (const PageFile *file = page_files; file->name; file++)
        if (strcmp(file->name, name) == 0) return file;
    return NULL;
}

static const char *type_of_file(const PageFile *file) {
    const char *extension = strrchr(file->name, '.');
    if (strcmp(extension, ".js") == 0) return "text/javascript; charset=utf-8";
    if (strcmp(extension, ".css") == 0) return "text/css; charset=utf-8";
    return strcmp(extension, ".svg") == 0 ? "image/svg+xml" : "text/html; charset=utf-8";
}

static unsigned serve(const Site *site, const Request *request, Text *body, const char **type) {
    if (!listener_accepts_host(&site->listener, header(request, "Host"))) {
        text_put(body, "weir listens on loopback, and answers only to localhost and loopback "
                       "addresses; for other names, give --http another address\n");
        return MHD_HTTP_FORBIDDEN;
    }
    if (!request_only_reads(request)) {
        text_put(body, "only GET and HEAD are answered\n");
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(routes[i].path, request->path) != 0) continue;
        *type = routes[i].type;
        return routes[i].serve(site, request, body);
    }
    const PageFile *file = find_file(request->path);
    if (!file) {
        text_put(body, "no such page; there are /, /metrics, /healthz and /readyz\n");
        return MHD_HTTP_NOT_FOUND;
    }
    *type = type_of_file(file);
    text_add(body, (weir_text){file->start, (size_t)(file->end - file->start)});
    return MHD_HTTP_OK;
}

bool request_only_reads(const Request *request) {
    return strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
}

Viewer request_viewer(const Request *request) {
    const char *id = MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, "job");
    return (Viewer){.wanted_id = id ? strtoull(id, NULL, 10) : 0};
}

bool request_is_for_feed(const Site *site, const Request *request) {
    const char *accept = header(request, "Accept");
    return strcmp(request->method, "GET") == 0 && strcmp(request->path, STATUS_PATH) == 0 &&
           accept && strcmp(accept, EVENT_STREAM) == 0 &&
           listener_accepts_host(&site->listener, header(request, "Host"));
}

enum MHD_Result request_send(const Request *request, unsigned status, const char *type,
                             struct MHD_Response *response) {
    MHD_add_response_header(checked(response), "Content-Type", type);
    for (size_t i = 0; i < sizeof fixed_headers / sizeof *fixed_headers; i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    enum MHD_Result queued = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result request_answer(const Site *site, const Request *request) {
    Text body = {0};
    const char *type = PLAIN_TEXT;
    unsigned status = serve(site, request, &body, &type);
    return request_send(
        request, status, type,
        MHD_create_response_from_buffer_with_free_callback(body.size, body.data, free));
}
