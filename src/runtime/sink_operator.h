/* sink_operator.h: the last step of a job, which hands rows to a sink. */
#pragma once

#include "connector/sink.h"
#include "runtime/pipeline.h"

/* Enforces the table's NOT NULL and length constraints first. The sink is borrowed. */
Operator *sink_operator_open(const PlanNode *node, const Pipeline *pipeline, Sink *sink,
                             const OperatorContext *context);
/* Has the sink pass on what it has buffered. */
MUST_USE Status sink_operator_flush(Operator *op, Error *err);
