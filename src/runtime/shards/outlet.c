#include "runtime/shards/outlet.h"

enum { QUEUE_BYTES = 4 << 20 };

static Status outlet_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Outlet *outlet = (Outlet *)op;
    if (!outlet->queues) return operator_emit(outlet->owner, in, err);
    LIST_PUSH(&outlet->arena, &outlet->batches, batch_copy(&outlet->arena, in));
    if (arena_used_bytes(&outlet->arena) < QUEUE_BYTES) return OK;
    pthread_mutex_lock(&outlet->lock);
    outlet->is_full = true;
    pthread_cond_signal(&outlet->changed);
    while (outlet->is_full) pthread_cond_wait(&outlet->changed, &outlet->lock);
    bool is_abandoned = outlet->is_abandoned;
    pthread_mutex_unlock(&outlet->lock);
    return is_abandoned ? error_set(err, ERR_IO, NO_SPAN, "the job has failed") : OK;
}

static void outlet_close(Operator *op) {
    Outlet *outlet = (Outlet *)op;
    pthread_cond_destroy(&outlet->changed);
    pthread_mutex_destroy(&outlet->lock);
    arena_free(&outlet->arena);
}

Outlet *outlet_open(Operator *owner) {
    static const OperatorType type = {.push = outlet_push, .close = outlet_close};
    Outlet *outlet = operator_new(&type, sizeof *outlet, &(OperatorContext){.input_count = 1});
    outlet->owner = owner;
    pthread_mutex_init(&outlet->lock, NULL);
    pthread_cond_init(&outlet->changed, NULL);
    return outlet;
}

void outlet_begin(Outlet *outlet) {
    outlet->queues = true;
}

void outlet_end(Outlet *outlet) {
    outlet->queues = false;
    pthread_mutex_lock(&outlet->lock);
    outlet->is_done = true;
    pthread_cond_signal(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
}

Status outlet_drain(Outlet *outlet, Status status, Error *err) {
    pthread_mutex_lock(&outlet->lock);
    for (bool is_done = false; !is_done;) {
        while (!outlet->is_full && !outlet->is_done)
            pthread_cond_wait(&outlet->changed, &outlet->lock);
        for (size_t i = 0; status == OK && i < outlet->batches.count; i++)
            status = operator_emit(outlet->owner, &outlet->batches.items[i], err);
        arena_reset(&outlet->arena);
        memset(&outlet->batches, 0, sizeof outlet->batches);
        is_done = outlet->is_done;
        outlet->is_full = outlet->is_done = false;
        outlet->is_abandoned = status != OK;
        pthread_cond_signal(&outlet->changed);
    }
    pthread_mutex_unlock(&outlet->lock);
    return status;
}
