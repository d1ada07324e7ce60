/* window.h: the windows of a stream that SQL's window operators cannot run. */
#pragma once

#include "api/stream/caller.h"
#include "operator/process/panes.h"

typedef struct {
    CallSpec call;
    PaneSpec panes;
    weir_windows windows; /* For its callbacks. */
    const Type *key_type;
    /* Without callbacks. The output then has the key, their results and the window's two bounds. */
    LIST(AggregateCall) calls;
} StreamWindowSpec;

extern const PlanKind PLAN_STREAM_WINDOW;
