/* routes.h: what each request is answered with. Nothing here changes anything. */
#pragma once

#include "listener.h"
#include "status.h"

#include <microhttpd.h>

#define EVENT_STREAM "text/event-stream"

typedef struct {
    weir_session *session;
    History *history;
    Listener listener;
} Site;

typedef struct {
    struct MHD_Connection *connection;
    const char *method, *path;
} Request;

bool request_only_reads(const Request *request); /* GET or HEAD. */
Viewer request_viewer(const Request *request);
/* Whether a page asks for the status as a stream of events. That is for the caller to answer. */
bool request_is_for_feed(const Site *site, const Request *request);

enum MHD_Result request_answer(const Site *site, const Request *request);
/* Adds the headers that every answer has, and takes the response over. */
enum MHD_Result request_send(const Request *request, unsigned status, const char *type,
                             struct MHD_Response *response);
