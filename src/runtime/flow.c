#include "runtime/flow.h"

#include "base/clock.h"
#include "base/stopwatch.h"
#include "operator/diversion.h"
#include "runtime/metrics/monitor.h"
#include "runtime/prepare.h"
#include "runtime/sink_operator.h"

static Status push_polled(PipelineSource *source, const Polled *polled, int64_t now_ms,
                          Error *err) {
    if (!polled->split) return OK;
    TRY(divert_undecodable(source->head, &polled->split->origin, polled->rejected, err));
    return source->event_time
               ? event_time_push(source->event_time, polled->split, &polled->batch, now_ms, err)
               : operator_push(source->head, 0, &polled->batch, err);
}

static Status end_source(PipelineSource *source, Turn *turn, Error *err) {
    source->ended = true;
    turn->busy = true;
    return operator_end(source->head, 0, err);
}

/* Follows one path to a step that still wants rows. A pass over the whole plan after each poll
 * would make a job of many sources quadratic. */
static bool is_wanted(Operator *op) {
    if (op->satisfied || !op->outputs.count) return !op->satisfied;
    for (size_t i = 0; i < op->outputs.count; i++)
        if (is_wanted(op->outputs.items[i].op)) return true;
    op->satisfied = true;
    return false;
}

static Status turn_source(Pipeline *pipeline, PipelineSource *source, int64_t now_ms, Turn *turn,
                          Error *err) {
    if (source->ended_before || !is_wanted(source->head)) return end_source(source, turn, err);
    Polled polled = {0};
    Error poll_error;
    uint64_t began_ns = clock_steady_ns();
    Status polled_status = source->source->poll(source->source, &polled, &poll_error);
    source->head->busy_ns += clock_steady_ns() - began_ns + polled.helped_ns;
    /* The rows before a bad record go through first, as they would in smaller batches. */
    prepared_supply(polled.prepared, &polled.batch);
    Status pushed_status = push_polled(source, &polled, now_ms, err);
    prepared_withdraw(polled.prepared);
    monitor_polled(pipeline->job->monitor, source, &polled, now_ms);
    if (!is_wanted(source->head) && pushed_status == OK) return end_source(source, turn, err);
    TRY(pushed_status);
    if (polled_status != OK) {
        TRY(pipeline_settle(pipeline, err));
        *err = poll_error;
        return polled_status;
    }
    turn->busy |= polled.split != NULL;
    turn->moved_rows |= polled.batch.rows > 0;
    if (polled.ended) return end_source(source, turn, err);
    if (polled.wake_at_ms) turn->wake_at_ms = MIN(turn->wake_at_ms, polled.wake_at_ms);
    if (!source->event_time) return OK;
    TRY(event_time_tick(source->event_time, now_ms, !polled.split, err));
    turn->wake_at_ms = MIN(turn->wake_at_ms, source->event_time->timer_at_ms);
    return OK;
}

static const char *alignment_group(const PipelineSource *source) {
    return source->event_time && !source->ended ? source->node->scan.watermark->alignment_group
                                                : NULL;
}

/* The lowest watermark among the splits of a group that are being read. */
static int64_t slowest_in_group(const Pipeline *pipeline, const char *group) {
    int64_t slowest = WATERMARK_END;
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        const PipelineSource *source = &pipeline->sources.items[i];
        if (!alignment_group(source) || strcmp(alignment_group(source), group) != 0) continue;
        const Watermarks *splits = &source->event_time->splits;
        for (size_t k = splits->first_open; k < splits->clocks.count; k++) {
            const SplitClock *clock = &splits->clocks.items[k];
            const Split *split = source->source->splits.items[k];
            /* Files are read in turn, so to wait for one that has not begun would be for ever. */
            bool waits_its_turn = clock->watermark == WATERMARK_NONE &&
                                  !source->node->scan.table.facts.periodic_watermarks;
            if (!split->finished && !clock->idle && !waits_its_turn)
                slowest = MIN(slowest, clock->watermark);
        }
    }
    return slowest;
}

/* Pauses the splits that have run too far ahead of their alignment group. */
static void align(const Pipeline *pipeline, const PipelineSource *source, Turn *turn) {
    int64_t slowest = slowest_in_group(pipeline, alignment_group(source));
    int64_t drift_ms = source->node->scan.watermark->alignment_drift_ms;
    const Watermarks *splits = &source->event_time->splits;
    for (size_t k = splits->first_open; k < splits->clocks.count; k++) {
        Split *split = source->source->splits.items[k];
        bool ahead = (int128)splits->clocks.items[k].watermark - slowest > drift_ms;
        turn->busy |= split->paused && !ahead;
        split->paused = ahead;
    }
}

static Status ring_alarms(Pipeline *pipeline, int64_t now_ms, Turn *turn, Error *err) {
    for (size_t i = 0; i < pipeline->job->plan->nodes.count; i++) {
        Operator *op = pipeline->operators[i];
        if (operator_next_tick_ms(op) == NO_ALARM) continue;
        int64_t wall_ms = clock_wall_ms();
        TRY(operator_tick(op, wall_ms, err));
        int64_t next_ms = operator_next_tick_ms(op);
        if (next_ms != NO_ALARM)
            turn->wake_at_ms = MIN(turn->wake_at_ms, now_ms + (next_ms - wall_ms));
    }
    return OK;
}

Status flow_turn(Pipeline *pipeline, int64_t now_ms, Turn *out, Error *err) {
    *out = (Turn){.ended = true, .wake_at_ms = INT64_MAX};
    pipeline_pass_up_satisfaction(pipeline);
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        PipelineSource *source = &pipeline->sources.items[i];
        if (!source->ended) TRY(turn_source(pipeline, source, now_ms, out, err));
        out->ended &= source->ended;
    }
    for (size_t i = 0; i < pipeline->sources.count; i++)
        if (alignment_group(&pipeline->sources.items[i]))
            align(pipeline, &pipeline->sources.items[i], out);
    return ring_alarms(pipeline, now_ms, out, err);
}

Status flow_flush(Pipeline *pipeline, Error *err) {
    TRY(state_store_keep_limit(pipeline->state, err));
    for (size_t i = 0; i < pipeline->sinks.count; i++)
        TRY(sink_operator_flush(pipeline->operators[pipeline->sinks.items[i].node->index], err));
    return OK;
}
