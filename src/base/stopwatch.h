/* stopwatch.h: clocks that are fine enough to time one batch. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_steady_ns(void) {
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* The processor time of the calling thread. Unlike the other, it costs a system call. */
static inline uint64_t clock_thread_ns(void) {
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}
