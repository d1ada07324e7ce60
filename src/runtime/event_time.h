/* event_time.h: gives a source's rows their time, and sends watermarks where Flink would.
 *
 * Flink sends a file's watermark right after the row that raises it by more than the interval. To
 * cut the batch there every time would shrink batches to a row or two, so a watermark that is due
 * waits for the end of its batch, unless a later row is far enough behind it to tell the
 * difference. Results are therefore the same at every batch size.
 */
#pragma once

#include "expr/program.h"
#include "plan/plan.h"
#include "runtime/late_causes.h"
#include "runtime/watermarks.h"

typedef struct {
    const PlanNode *scan;
    const Reporter *reporter;
    Operator *head; /* Receives rows and watermarks, and knows what those after it need. */
    Watermarks splits;
    Program *time, *watermark;
    Arena scratch; /* For one batch. */
    Arena part;    /* For one part of it. */
    int64_t interval_ms;
    int64_t step_ms; /* A row sends a watermark that gains more than this; INT64_MAX on Kafka. */
    int64_t due;     /* The last watermark that was decided on, whether sent yet or not. */
    int64_t floor;   /* No watermark up to this one is sent. */
    int64_t timer_at_ms;
    /* For messages: */
    int64_t delay_ms; /* How far a recent row's watermark was behind its time. */
    const Zone *zone;
    bool checked_unit;
    LateCauses causes;
} EventTime;

/* `saved` is what event_time_save wrote, or empty. */
EventTime *event_time_new(const PlanNode *scan, const Settings *settings, const Source *source,
                          Operator *head, const Reporter *reporter, Str saved);
void event_time_free(EventTime *event_time); /* Accepts NULL. */
void event_time_save(const EventTime *event_time, Buffer *out);

/* Sends the restored watermark. It comes before any row. */
MUST_USE Status event_time_start(EventTime *event_time, Error *err);
/* Appends the time attribute to a split's rows, and pushes them. The batch may be empty. */
MUST_USE Status event_time_push(EventTime *event_time, const Split *split, const Batch *in,
                                int64_t now_ms, Error *err);
/* Does what depends on the clock, if timer_at_ms has come. `quiet`: the source has no news. */
MUST_USE Status event_time_tick(EventTime *event_time, int64_t now_ms, bool quiet, Error *err);
