#include "base/crew.h"

#include "base/memory.h"
#include "base/stopwatch.h"

#include <pthread.h>

struct Crew {
    pthread_mutex_t lock; /* Guards the queue, the counts and the state of every task. */
    pthread_cond_t has_work, has_finished;
    Task *first, **end;
    size_t sleeping;
    const Task *awaited;
    bool closing;
    size_t started, most_helpers;
    pthread_t helpers[];
};

Crew *crew_new(size_t workers) {
    Crew *crew = memory_zeroed(1, sizeof *crew + workers * sizeof(pthread_t));
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->has_work, NULL);
    pthread_cond_init(&crew->has_finished, NULL);
    crew->end = &crew->first;
    crew->most_helpers = workers - 1;
    return crew;
}

void crew_free(Crew *crew) {
    if (!crew) return;
    pthread_mutex_lock(&crew->lock);
    assert(!crew->first);
    crew->closing = true;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->has_work);
    for (size_t i = 0; i < crew->started; i++) pthread_join(crew->helpers[i], NULL);
    pthread_cond_destroy(&crew->has_finished);
    pthread_cond_destroy(&crew->has_work);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static void unqueue(Crew *crew, Task *task) {
    Task **link = &crew->first;
    while (*link != task) link = &(*link)->later;
    *link = task->later;
    if (!task->later) crew->end = link;
    task->state = TASK_AT_REST;
}

/* The lock is held before and after. */
static void perform(Crew *crew, Task *task, bool as_helper) {
    unqueue(crew, task);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&crew->lock);
    uint64_t began_ns = clock_steady_ns();
    task->run(task);
    task->helped_ns = as_helper ? clock_steady_ns() - began_ns : 0;
    pthread_mutex_lock(&crew->lock);
    task->state = TASK_AT_REST;
    if (crew->awaited == task) pthread_cond_signal(&crew->has_finished);
}

static void *help(void *context) {
    Crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->closing) {
        if (crew->first) {
            perform(crew, crew->first, true);
        } else {
            crew->sleeping++;
            pthread_cond_wait(&crew->has_work, &crew->lock);
            crew->sleeping--;
        }
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void start_helper(Crew *crew) {
    if (pthread_create(&crew->helpers[crew->started], NULL, help, crew) == 0) {
        pthread_setname_np(crew->helpers[crew->started++], "weir-worker");
    } else {
        crew->most_helpers = crew->started;
    }
}

void crew_submit(Crew *crew, Task *const *tasks, size_t count) {
    pthread_mutex_lock(&crew->lock);
    for (size_t i = 0; i < count; i++) {
        assert(tasks[i]->state == TASK_AT_REST);
        tasks[i]->state = TASK_QUEUED;
        tasks[i]->later = NULL;
        *crew->end = tasks[i];
        crew->end = &tasks[i]->later;
    }
    size_t sleeping = crew->sleeping;
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < count; i++) {
        if (i < sleeping) {
            pthread_cond_signal(&crew->has_work);
        } else if (crew->started < crew->most_helpers) {
            start_helper(crew);
        }
    }
}

static void sleep_while_running(Crew *crew, const Task *task) {
    crew->awaited = task;
    while (task->state == TASK_RUNNING) pthread_cond_wait(&crew->has_finished, &crew->lock);
    crew->awaited = NULL;
}

void crew_await(Crew *crew, Task *task) {
    pthread_mutex_lock(&crew->lock);
    if (task->state == TASK_QUEUED) perform(crew, task, false);
    while (task->state == TASK_RUNNING && crew->first) perform(crew, crew->first, false);
    sleep_while_running(crew, task);
    pthread_mutex_unlock(&crew->lock);
}

void crew_cancel(Crew *crew, Task *task) {
    pthread_mutex_lock(&crew->lock);
    if (task->state == TASK_QUEUED) unqueue(crew, task);
    sleep_while_running(crew, task);
    pthread_mutex_unlock(&crew->lock);
}
