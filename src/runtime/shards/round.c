#include "runtime/shards/round.h"

#include <stdatomic.h>

static Status take_rows(Instance *instance, const Event *event, Error *err) {
    if (!event->dealt) return operator_push(instance->op, event->input, &event->batch, err);
    arena_reset(&instance->scratch);
    Batch own = batch_take(&instance->scratch, &event->batch, NULL, event->dealt[instance->place]);
    return operator_push(instance->op, event->input, &own, err);
}

static Status take_event(Instance *instance, const Event *event, Error *err) {
    Operator *op = instance->op;
    if (event->kind == EVENT_ROWS) return take_rows(instance, event, err);
    if (event->kind == EVENT_END) return operator_end(op, event->input, err);
    for (size_t input = 0; input < op->context.input_count; input++)
        TRY(operator_watermark(op, input, event->watermark, err));
    return OK;
}

static Status take_events(Instance *instance, const Events *events, Error *err) {
    for (size_t i = 0; i < events->count; i++) TRY(take_event(instance, &events->items[i], err));
    return OK;
}

static void help(Task *task) {
    Instance *instance = (Instance *)task;
    /* The job's thread, if it came here while it waits for another task, could never drain it. */
    if (pthread_equal(pthread_self(), instance->job_thread)) return;
    if (atomic_exchange(&instance->is_claimed, true)) return;
    outlet_begin(instance->outlet);
    instance->failure.status = take_events(instance, instance->events, &instance->failure);
    outlet_end(instance->outlet);
}

static void offer(Crew *crew, Instance *instance, const Events *events) {
    instance->task.run = help;
    instance->events = events;
    instance->job_thread = pthread_self();
    atomic_store(&instance->is_claimed, false);
    crew_submit(crew, (Task *[]){&instance->task}, 1);
}

/* Does the shard's work unless a helper has begun it. `status` is that of the round so far. */
static Status collect(Instance *instance, Status status, Error *err) {
    if (!atomic_exchange(&instance->is_claimed, true))
        return status == OK ? take_events(instance, instance->events, err) : status;
    TRY(outlet_drain(instance->outlet, status, err));
    if (instance->failure.status != OK) *err = instance->failure;
    return instance->failure.status;
}

Status round_run(Crew *crew, Instance *const *instances, size_t count, const Events *events,
                 Error *err) {
    if (!crew) {
        for (size_t i = 0; i < count; i++) TRY(take_events(instances[i], events, err));
        return OK;
    }
    /* Helpers start from the last, and this thread from the first. */
    for (size_t i = count; i-- > 1;) offer(crew, instances[i], events);
    Status status = take_events(instances[0], events, err);
    for (size_t i = 1; i < count; i++) {
        status = collect(instances[i], status, err);
        crew_cancel(crew, &instances[i]->task);
    }
    return status;
}
