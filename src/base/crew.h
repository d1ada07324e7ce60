/* crew.h: the threads that help one job.
 *
 * The job's own thread is one of the workers, and the only one that calls these functions. It hands
 * out tasks, and does them itself rather than wait. The other threads start when there is first
 * work for them, and sleep when there is none. A task is done even if no thread can be started.
 */
#pragma once

#include "base/compiler.h"

typedef struct Crew Crew;

typedef enum { TASK_AT_REST, TASK_QUEUED, TASK_RUNNING } TaskState;

/* Goes at the start of the struct that holds the task's input and its results. From crew_submit
 * until crew_await or crew_cancel returns, that struct belongs to the crew. */
typedef struct Task Task;
struct Task {
    void (*run)(Task *task);
    uint64_t helped_ns; /* How long its last run took, if that was on another thread. */
    TaskState state;
    Task *later;
};

Crew *crew_new(size_t workers);
void crew_free(Crew *crew); /* Every task is at rest. Accepts NULL. */

/* Tasks begin in order. Waking a thread costs microseconds, so give several at once. */
void crew_submit(Crew *crew, Task *const *tasks, size_t count);
/* Returns once the task has run. Meanwhile the caller does that task, or others. */
void crew_await(Crew *crew, Task *task);
/* Returns once the task has run, or never will. */
void crew_cancel(Crew *crew, Task *task);
