/* infer.h: writes the CREATE TABLE that reads a file, a folder or a topic, from a sample of it. */
#pragma once

#include "connector/connector.h"

typedef struct {
    const char *source; /* A path, or kafka://host:port/topic. */
    const char *name;   /* Or NULL. */
    Properties options; /* They overrule what the data suggests. */
    const ValueRules *rules;
    const Reporter *reporter;
    const _Atomic bool *stopping;
} InferRequest;

MUST_USE Status infer_table(Arena *arena, const InferRequest *request, Buffer *out, Error *err);
