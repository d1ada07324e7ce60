#include "runtime/pipeline.h"

#include "base/cgroup.h"
#include "plan/result_order.h"
#include "plan/side_outputs.h"
#include "plan/spread.h"
#include "runtime/metrics/monitor.h"
#include "runtime/prepare.h"
#include "runtime/result_sink.h"
#include "runtime/shards/shard_states.h"
#include "runtime/shards/shards.h"
#include "runtime/sink_operator.h"
#include "runtime/values_source.h"

#include <unistd.h>

static Status open_sink(Pipeline *pipeline, const PlanNode *node, Error *err) {
    Sink *sink = NULL;
    ResultShape shape;
    if (node->kind == &PLAN_RESULT && job_result_shape(pipeline->job, &shape)) {
        shape.order = result_order(&pipeline->arena, node);
        sink = result_sink_new(pipeline->job->host, &shape);
    } else {
        const PlanTable *table = &node->sink.table;
        TRY(table->connector->open_sink(table->facts.config, &pipeline->context, &sink, err));
        sink->connector = table->connector;
    }
    LIST_PUSH(&pipeline->arena, pipeline->context.sinks, sink);
    LIST_PUSH(&pipeline->arena, &pipeline->sinks, (PipelineSink){.node = node, .sink = sink});
    if (!sink->decides) return OK;
    if (pipeline->deciding_sink) {
        error_describe(err, ERR_SQL, node->span,
                       "`%s` cannot share one transaction with this job's other exactly-once sink",
                       node->sink.table.name);
        error_hint(err, "give both the same brokers and client properties, or write them in "
                        "separate INSERT statements");
        return ERR_SQL;
    }
    pipeline->deciding_sink = sink;
    return OK;
}

static size_t choose_batch_rows(const JobPlan *plan) {
    if (plan->settings->batch_rows) return (size_t)plan->settings->batch_rows;
    for (size_t i = 0; i < plan->nodes.count; i++)
        if (plan->nodes.items[i]->kind->waits_per_batch) return (size_t)8 * BATCH_DEFAULT_ROWS;
    return BATCH_DEFAULT_ROWS;
}

Status pipeline_open_sinks(Pipeline *pipeline, const Job *job, Error *err) {
    Host *host = job->host;
    const Settings *settings = job->plan->settings;
    size_t workers = settings->parallelism > 0 ? (size_t)settings->parallelism : cores_allowed();
    if (job->shard) workers = 1; /* Each shard of a distributed job has a thread of its own. */
    *pipeline = (Pipeline){.job = job};
    pipeline->context = (ConnectorContext){
        .reporter = monitor_reporter(job),
        .print = host->print,
        .host = host->context,
        .embedded_kafka = host->embedded_kafka,
        .batch_rows = choose_batch_rows(job->plan),
        .piece_bytes = (size_t)settings->piece_bytes,
        .workers = workers,
        .crew = crew_new(workers),
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .stopping = &host->stopping,
        .keeps_checkpoints = job->folder || job->shard,
        .checkpoint_interval_ms = job->barrier_interval_ms,
        .accept_state_loss = host->accept_state_loss,
        .fresh = host->fresh,
        .shard = job->shard,
        .sinks = arena_zeroed(&pipeline->arena, sizeof *pipeline->context.sinks),
    };
    if (pipeline->context.wake_fd < 0) return error_system(err, "cannot make an event descriptor");
    for (size_t i = 0; i < job->plan->nodes.count; i++) {
        const PlanNode *node = job->plan->nodes.items[i];
        if (node->kind == &PLAN_SINK || node->kind == &PLAN_RESULT)
            TRY(open_sink(pipeline, node, err));
    }
    return OK;
}

static Status open_share(Pipeline *pipeline, const PlanNode *node, const OperatorContext *context,
                         Operator **out, Error *err) {
    Spread spread = plan_spread(&pipeline->arena, node);
    KeyShard share = pipeline->share;
    if (spread == SPREAD_NOT || (pipeline->undivided && pipeline->undivided[node->index])) {
        if (share.index && spread != SPREAD_ANYHOW)
            shard_states_drop(pipeline->state, node->state_name);
        share = (KeyShard){0};
    }
    return spread == SPREAD_BY_KEY
               ? shards_open(pipeline->job->plan, node, share, context, out, err)
               : node->kind->open(node, context, out, err);
}

static Status open_operator(Pipeline *pipeline, const PlanNode *node, Operator **out, Error *err) {
    OperatorContext context = {
        .input = node->input_count ? node->inputs[0]->type : node->type,
        .output = node->type,
        .demand = node->demand,
        .input_count = MAX(node->input_count, 1),
        .batch_rows = pipeline->context.batch_rows,
        .reporter = pipeline->context.reporter,
        .outside = &pipeline->context,
        .state = pipeline->state,
        .state_name = node->state_name,
        .state_meaning = node->state_meaning,
        .gives_before = node->gives_before,
        .state_ttl_ms = {node->state_ttl_ms[0], node->state_ttl_ms[1]},
    };
    if (node->kind->open) return open_share(pipeline, node, &context, out, err);
    if (!node->input_count) {
        *out = union_open(&context); /* Fans the source's rows out. */
        return OK;
    }
    const PipelineSink *sink = pipeline->sinks.items;
    while (sink->node != node) sink++;
    *out = sink_operator_open(node, pipeline, sink->sink, &context);
    return OK;
}

static Status open_operators(Pipeline *pipeline, Error *err) {
    const JobPlan *plan = pipeline->job->plan;
    Operator **operators = ARENA_ARRAY(&pipeline->arena, Operator *, plan->nodes.count);
    pipeline->operators = operators;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (open_operator(pipeline, node, &operators[i], err) != OK) {
            if (!err->span.script) err->span = node->span;
            return err->status;
        }
        for (size_t input = 0; input < node->input_count; input++)
            operator_connect(operators[node->inputs[input]->index], operators[i], input);
    }
    return OK;
}

/* Passes each operator's needs of the watermark up to those that feed it, and so to the sources. */
static void pass_up_time_needs(Pipeline *pipeline) {
    for (size_t i = pipeline->job->plan->nodes.count; i-- > 0;) {
        Operator *op = pipeline->operators[i];
        for (size_t k = 0; k < op->outputs.count; k++) {
            const Operator *next = op->outputs.items[k].op;
            op->needs_every_watermark |= next->needs_every_watermark;
            op->lateness_grain_ms =
                greatest_divisor(op->lateness_grain_ms, next->lateness_grain_ms);
        }
    }
}

void pipeline_pass_up_satisfaction(Pipeline *pipeline) {
    for (size_t i = pipeline->job->plan->nodes.count; i-- > 0;) {
        Operator *op = pipeline->operators[i];
        bool wanted = op->outputs.count == 0;
        for (size_t k = 0; k < op->outputs.count; k++)
            wanted |= !op->outputs.items[k].op->satisfied;
        op->satisfied |= !wanted;
    }
}

SavedTable saved_table_of(const PlanNode *node) {
    const PlanTable *table = plan_node_table(node);
    const char *kind = node->kind == &PLAN_VALUES ? "VALUES" : "the result";
    return (SavedTable){
        .name = table ? node->state_name : kind,
        .connector = table ? table->connector->name : "",
        .identity = table ? table->facts.identity : kind,
    };
}

SavedTable *saved_table_claim(const SavedTables *tables, bool *claimed, const PlanNode *node) {
    SavedTable wanted = saved_table_of(node);
    SavedTable *found = NULL;
    /* What is read or written must be the same. The name only breaks ties, so it may change. */
    for (size_t i = tables->count; i-- > 0;) {
        SavedTable *table = &tables->items[i];
        if (claimed[i] || strcmp(table->identity, wanted.identity) != 0) continue;
        if (!found || strcmp(found->name, wanted.name) != 0 ||
            strcmp(table->name, wanted.name) == 0)
            found = table;
    }
    if (found) claimed[found - tables->items] = true;
    return found;
}

static bool may_drop_state(const Job *job) {
    return job->plan->settings->ignore_unclaimed_state || job->host->accept_state_loss;
}

static Status handle_unclaimed(const Pipeline *pipeline, const char *name, const char *meaning,
                               Error *err) {
    const Job *job = pipeline->job;
    if (may_drop_state(job)) {
        report_warning(&job->host->reporter, "%s: dropping the stored state of %s (%s)", job->title,
                       name, meaning);
        return OK;
    }
    error_describe(err, ERR_SQL, job->plan->span,
                   "the checkpoint holds state for which this statement has no place: %s (%s)",
                   name, meaning);
    error_hint(err, "undo the edit; or drop that state and keep the rest with --accept-state-loss; "
                    "or start over with --fresh");
    return ERR_SQL;
}

static Status check_all_claimed(const Pipeline *pipeline, const SavedTables *tables,
                                const bool *claimed, Error *err) {
    for (size_t i = 0; i < tables->count; i++) {
        const SavedTable *table = &tables->items[i];
        if (!claimed[i] && table->saved.size && *table->connector)
            TRY(handle_unclaimed(pipeline, table->name, table->identity, err));
    }
    return OK;
}

static MemoryLimit memory_limit_of(const Pipeline *pipeline) {
    enum { DEFAULT_PERCENT = 90 };
    const Settings *settings = pipeline->job->plan->settings;
    const char *folders[] = {settings->spill_dir, pipeline->job->folder,
                             pipeline->job->cache_folder, getenv("TMPDIR"), "/var/tmp"};
    const char *const *folder = folders;
    while (!*folder) folder++;
    size_t bytes = (size_t)settings->memory_bytes;
    size_t at_hand = memory_at_hand("");
    return (MemoryLimit){bytes ? bytes : at_hand / 100 * DEFAULT_PERCENT, at_hand, *folder,
                         pipeline->context.reporter};
}

Status pipeline_restore_state(Pipeline *pipeline, const StartingPoint *from, Error *err) {
    pipeline->state = state_store_new();
    MemoryLimit limit = memory_limit_of(pipeline);
    state_store_limit_memory(pipeline->state, &limit);
    if (!from->checkpoint) return OK;
    return state_store_restore(pipeline->state, from->checkpoint->manifest, from->folder,
                               from->is_savepoint ? SNAPSHOT_FULL : SNAPSHOT_INCREMENTAL, err);
}

static Status restore_operators(Pipeline *pipeline, Error *err) {
    if (may_drop_state(pipeline->job))
        state_store_drop_misfits(pipeline->state, pipeline->context.reporter);
    TRY(open_operators(pipeline, err));
    side_outputs_connect(pipeline->job->plan, pipeline->operators);
    pass_up_time_needs(pipeline);
    StateSummaries unclaimed = state_store_unclaimed(pipeline->state, &pipeline->arena);
    for (size_t i = 0; i < unclaimed.count; i++)
        TRY(handle_unclaimed(pipeline, unclaimed.items[i].name, unclaimed.items[i].meaning, err));
    state_store_drop_unclaimed(pipeline->state);
    return OK;
}

static Status restore_sinks(Pipeline *pipeline, const SavedTables *saved, Error *err) {
    bool *claimed = ARENA_ARRAY(&pipeline->arena, bool, saved->count);
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        PipelineSink *sink = &pipeline->sinks.items[i];
        const SavedTable *table = saved_table_claim(saved, claimed, sink->node);
        if (table) sink->restored = table->saved;
    }
    return check_all_claimed(pipeline, saved, claimed, err);
}

static Status open_source(Pipeline *pipeline, PipelineSource *source, const SavedTable *saved,
                          Error *err) {
    const PlanNode *node = source->node;
    if (node->kind == &PLAN_VALUES) {
        source->source =
            values_source_open(&node->values, pipeline->context.batch_rows, saved->saved);
        return OK;
    }
    const PlanTable *table = &node->scan.table;
    TRY(table->connector->open_source(table->facts.config, &pipeline->context, node->demand,
                                      saved->saved, &source->source, err));
    if (node->scan.watermark)
        source->event_time =
            event_time_new(node, pipeline->job->plan->settings, source->source, source->head,
                           pipeline->context.reporter, saved->watermarks);
    return OK;
}

static Status open_sources(Pipeline *pipeline, const SavedTables *saved, Error *err) {
    const JobPlan *plan = pipeline->job->plan;
    bool *claimed = ARENA_ARRAY(&pipeline->arena, bool, saved->count);
    SavedTables positions = {0};
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->input_count) continue;
        const SavedTable *table = saved_table_claim(saved, claimed, node);
        LIST_PUSH(&pipeline->arena, &positions, table ? *table : (SavedTable){0});
        LIST_PUSH(&pipeline->arena, &pipeline->sources,
                  (PipelineSource){
                      .node = node,
                      .head = pipeline->operators[i],
                      .ended_before = table && table->ended,
                  });
    }
    TRY(check_all_claimed(pipeline, saved, claimed, err));
    for (size_t i = 0; i < positions.count; i++)
        TRY(open_source(pipeline, &pipeline->sources.items[i], &positions.items[i], err));
    return OK;
}

/* An edit may have taken away the bound, or the LIMIT, at which a source had ended. */
static Status check_still_ended(Pipeline *pipeline, Error *err) {
    pipeline_pass_up_satisfaction(pipeline);
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        PipelineSource *source = &pipeline->sources.items[i];
        const PlanTable *table = plan_node_table(source->node);
        if (!source->ended_before || source->head->satisfied || !table || !table->facts.unbounded ||
            table->facts.may_end)
            continue;
        source->ended_before = false;
        if (may_drop_state(pipeline->job)) continue;
        error_describe(err, ERR_SQL, source->node->span,
                       "`%s` had ended before the checkpoint, and now has no end", table->name);
        error_hint(err, "undo the edit; or read on with --accept-state-loss, although its end has "
                        "already closed the windows that were open; or start over with --fresh");
        return ERR_SQL;
    }
    return OK;
}

Status pipeline_open_rest(Pipeline *pipeline, const StartingPoint *from, Error *err) {
    static const SavedTables none;
    const Checkpoint *checkpoint = from->checkpoint;
    TRY(restore_operators(pipeline, err));
    TRY(restore_sinks(pipeline, checkpoint && !from->is_savepoint ? &checkpoint->sinks : &none,
                      err));
    pipeline->context.has_state = state_store_has_state(pipeline->state);
    TRY(open_sources(pipeline, checkpoint ? &checkpoint->sources : &none, err));
    return checkpoint && !checkpoint->finished ? check_still_ended(pipeline, err) : OK;
}

static Status start_sinks(Pipeline *pipeline, const Barrier *from, bool carrying_positions,
                          Error *err) {
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        Sink *sink = pipeline->sinks.items[i].sink;
        if (sink->start && sink->carries_positions == carrying_positions)
            TRY(sink->start(sink, from, pipeline->sinks.items[i].restored, err));
    }
    return OK;
}

Status pipeline_start(Pipeline *pipeline, const Barrier *from, Error *err) {
    TRY(start_sinks(pipeline, from, false, err));
    TRY(start_sinks(pipeline, from, true, err));
    prepare_enable(pipeline);
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        EventTime *event_time = pipeline->sources.items[i].event_time;
        if (event_time) TRY(event_time_start(event_time, err));
    }
    return OK;
}

Status pipeline_settle(Pipeline *pipeline, Error *err) {
    for (size_t i = 0; i < pipeline->job->plan->nodes.count; i++)
        TRY(shards_settle(pipeline->operators[i], err));
    return OK;
}

void pipeline_close(Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        PipelineSource *source = &pipeline->sources.items[i];
        event_time_free(source->event_time);
        if (source->source) source->source->close(source->source);
    }
    for (size_t i = 0; pipeline->operators && i < pipeline->job->plan->nodes.count; i++)
        operator_free(pipeline->operators[i]);
    /* Last first: a sink may use what an earlier one opened. */
    for (size_t i = pipeline->sinks.count; i-- > 0;)
        pipeline->sinks.items[i].sink->close(pipeline->sinks.items[i].sink);
    crew_free(pipeline->context.crew);
    state_store_free(pipeline->state);
    if (pipeline->context.wake_fd >= 0) close(pipeline->context.wake_fd);
    arena_free(&pipeline->arena);
}
