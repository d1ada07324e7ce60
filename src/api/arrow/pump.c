#include "api/arrow/pump.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>

enum { ARRAYS_AHEAD = 2, CLOSING_WAIT_S = 1 };

struct Pump {
    struct ArrowArrayStream stream; /* The thread's. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct ArrowArray arrays[ARRAYS_AHEAD];
    size_t given, taken;
    int wake_fd;
    bool ended, closed;
    int users; /* The last of the thread and the job frees it. */
    Error failure;
};

void arrow_describe_failure(struct ArrowArrayStream *stream, int code, Error *err) {
    const char *why = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    errno = code;
    if (why) {
        error_describe(err, ERR_IO, NO_SPAN, "the Arrow stream failed: %s", why);
    } else {
        error_describe_errno(err, "the Arrow stream failed");
    }
}

static void leave(Pump *pump) {
    pthread_mutex_lock(&pump->lock);
    bool is_last = --pump->users == 0;
    pthread_mutex_unlock(&pump->lock);
    if (!is_last) return;
    for (size_t i = 0; i < ARRAYS_AHEAD; i++)
        if (pump->arrays[i].release) pump->arrays[i].release(&pump->arrays[i]);
    pthread_cond_destroy(&pump->changed);
    pthread_mutex_destroy(&pump->lock);
    free(pump);
}

/* Returns, once there is room, whether another array is wanted. */
static bool pull(Pump *pump) {
    struct ArrowArray array = {0};
    Error failure = {0};
    int code = pump->stream.get_next(&pump->stream, &array);
    if (code) arrow_describe_failure(&pump->stream, code, &failure);
    pthread_mutex_lock(&pump->lock);
    pump->failure = failure;
    pump->ended = code || !array.release;
    if (!pump->ended) pump->arrays[pump->given++ % ARRAYS_AHEAD] = array;
    if (!pump->closed) eventfd_write(pump->wake_fd, 1);
    while (pump->given - pump->taken == ARRAYS_AHEAD && !pump->closed)
        pthread_cond_wait(&pump->changed, &pump->lock);
    bool goes_on = !pump->ended && !pump->closed;
    pthread_mutex_unlock(&pump->lock);
    return goes_on;
}

static void *run_pump(void *argument) {
    Pump *pump = argument;
    while (pull(pump)) continue;
    pump->stream.release(&pump->stream);
    leave(pump);
    return NULL;
}

Status pump_start(struct ArrowArrayStream *stream, int wake_fd, Pump **out, Error *err) {
    Pump *pump = NEW(Pump);
    *pump = (Pump){.stream = *stream, .wake_fd = wake_fd, .users = 2};
    stream->release = NULL;
    pthread_mutex_init(&pump->lock, NULL);
    pthread_cond_init(&pump->changed, NULL);
    errno = pthread_create(&pump->thread, NULL, run_pump, pump);
    if (errno == 0) {
        *out = pump;
        return OK;
    }
    error_describe_errno(err, "cannot start a thread");
    pump->stream.release(&pump->stream);
    pump->users = 1;
    leave(pump);
    return ERR_IO;
}

Status pump_take(Pump *pump, struct ArrowArray *out, bool *ended, Error *err) {
    pthread_mutex_lock(&pump->lock);
    struct ArrowArray *next = &pump->arrays[pump->taken % ARRAYS_AHEAD];
    *out = *next;
    next->release = NULL;
    pump->taken += out->release != NULL;
    Status status = out->release ? OK : pump->failure.status;
    if (status != OK) *err = pump->failure;
    *ended = !out->release && pump->ended && status == OK;
    pthread_cond_signal(&pump->changed);
    pthread_mutex_unlock(&pump->lock);
    return status;
}

void pump_close(Pump *pump) {
    pthread_mutex_lock(&pump->lock);
    pump->closed = true;
    pthread_cond_signal(&pump->changed);
    pthread_mutex_unlock(&pump->lock);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CLOSING_WAIT_S;
    if (pthread_timedjoin_np(pump->thread, NULL, &deadline) != 0) pthread_detach(pump->thread);
    leave(pump);
}
