/* routes.h: what each request is answered with. Nothing here changes anything. */
#pragma once

#include "cli/text.h"
#include "history.h"
#include "listener.h"

#include <microhttpd.h>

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
/* Whether it is a page's request for figures that are newer than the history has. */
bool request_wants_next_figures(const Site *site, const Request *request);
enum MHD_Result request_answer(const Site *site, const Request *request);
