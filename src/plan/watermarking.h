/* watermarking.h: event time that a program declares for rows from anywhere. */
#pragma once

#include "plan/relation.h"

extern const PlanKind PLAN_WATERMARK;

/* The input's columns and then the time attribute; earlier ones are attributes no more. spec.time
 * is over the input, and spec.watermark over the result. */
Relation relation_watermark(PlanBuilder *builder, Relation input, WatermarkSpec spec, Span span);

/* Where a PLAN_WATERMARK is all that reads a scan, hands its work to the scan, which keeps a
 * watermark for each split. Changes the nodes; `readers` counts theirs, by PlanNode.index. */
void watermark_move_into_scan(Arena *arena, PlanNode *node, const size_t *readers);
