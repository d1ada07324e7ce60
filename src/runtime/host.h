/* host.h: what the program that runs a script lends to its jobs. Any job's thread may call. */
#pragma once

#include "column/sort_key.h"
#include "plan/plan.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

typedef enum {
    RESULT_ROWS,
    RESULT_FLUSH, /* The rows so far must reach the user now. */
    RESULT_END,
} ResultEvent;

/* The rows of a SELECT or a listing. */
typedef struct {
    const Type *row;
    const ValueRules *rules;
    bool is_text;    /* As in JobPlan. */
    bool updates;    /* Its rows are not all inserts. */
    SortOrder order; /* See result_order.h. */
} ResultShape;

typedef struct {
    Reporter reporter;
    struct Board *board; /* For the jobs' metrics. */
    void *context;
    Status (*print)(void *context, bool to_stderr, Str text, Error *err);
    /* `rows` is NULL but for RESULT_ROWS. */
    Status (*show)(void *context, ResultEvent event, const ResultShape *shape, const Batch *rows,
                   Error *err);
    EmbeddedKafka *embedded_kafka; /* Or NULL. */
    bool fresh;
    bool accept_state_loss;
    bool distributed;
    _Atomic bool stopping;
    int stop_fd; /* An eventfd, readable while `stopping` is set. */
} Host;

/* Asks every job to stop on a last checkpoint. Safe in a signal handler. */
static inline void host_stop(Host *host) {
    atomic_store(&host->stopping, true);
    eventfd_write(host->stop_fd, 1);
}
