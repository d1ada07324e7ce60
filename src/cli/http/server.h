/* server.h: --http, which serves the dashboard, /metrics, /healthz and /readyz.
 *
 * One thread does all of it, from snapshots, and never waits for a client. So no client can slow a
 * job or hold up the end of the process.
 */
#pragma once

#include "cli/console.h"

/* Runs the command line's command with the server beside it. Returns the exit status. */
int http_serve_during_command(Console *console, const Arguments *arguments);
