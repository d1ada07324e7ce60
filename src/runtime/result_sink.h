/* result_sink.h: the sink of a SELECT, which shows its rows to the host. */
#pragma once

#include "connector/sink.h"
#include "runtime/host.h"

Sink *result_sink_new(const Host *host, const ResultShape *shape);
