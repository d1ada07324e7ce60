#include "connector/program/inlet.h"

#include <pthread.h>
#include <sys/eventfd.h>

typedef struct Parcel Parcel;
struct Parcel {
    Arena memory; /* Holds the parcel too. */
    Batch rows;
    Parcel *next;
};

struct Inlet {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Parcel *first, *last;
    size_t count, capacity;
    Parcel *taken; /* The job's. */
    int wake_fd;   /* -1 unless it is open. */
    int64_t first_row;
    pthread_t reader; /* Once there is a first row. */
    bool ended, shut;
    Error failure;
};

static void free_parcels(Parcel *parcel) {
    while (parcel) {
        Arena memory = parcel->memory;
        parcel = parcel->next;
        arena_free(&memory);
    }
}

static void free_inlet(void *resource) {
    Inlet *inlet = resource;
    inlet_shut(inlet);
    pthread_cond_destroy(&inlet->changed);
    pthread_mutex_destroy(&inlet->lock);
}

Inlet *inlet_new(Arena *arena, size_t capacity) {
    Inlet *inlet = ARENA_NEW(arena, Inlet);
    pthread_mutex_init(&inlet->lock, NULL);
    pthread_cond_init(&inlet->changed, NULL);
    inlet->capacity = capacity;
    inlet->wake_fd = -1;
    inlet->first_row = -1;
    arena_defer(arena, free_inlet, inlet);
    return inlet;
}

static void wake_job(const Inlet *inlet) {
    if (inlet->wake_fd >= 0) eventfd_write(inlet->wake_fd, 1);
}

static bool must_wait(const Inlet *inlet) {
    bool is_reader = inlet->first_row >= 0 && pthread_equal(inlet->reader, pthread_self());
    return inlet->count >= inlet->capacity && !inlet->shut && !is_reader;
}

bool inlet_put(Inlet *inlet, Arena *memory, const Batch *rows) {
    Parcel *parcel = arena_alloc(memory, sizeof *parcel);
    *parcel = (Parcel){*memory, *rows, NULL};
    *memory = (Arena){0};
    pthread_mutex_lock(&inlet->lock);
    while (rows->rows && must_wait(inlet)) pthread_cond_wait(&inlet->changed, &inlet->lock);
    bool accepts = !inlet->ended && !inlet->shut;
    if (accepts && rows->rows) {
        *(inlet->count++ ? &inlet->last->next : &inlet->first) = parcel;
        inlet->last = parcel;
        parcel = NULL;
        if (inlet->count == 1) wake_job(inlet);
    }
    pthread_mutex_unlock(&inlet->lock);
    free_parcels(parcel);
    return accepts;
}

void inlet_end(Inlet *inlet, const Error *failure) {
    pthread_mutex_lock(&inlet->lock);
    if (failure && !inlet->ended) inlet->failure = *failure;
    inlet->ended = true;
    wake_job(inlet);
    pthread_mutex_unlock(&inlet->lock);
}

int64_t inlet_first_row(Inlet *inlet) {
    pthread_mutex_lock(&inlet->lock);
    while (inlet->first_row < 0 && !inlet->shut) pthread_cond_wait(&inlet->changed, &inlet->lock);
    int64_t first_row = inlet->first_row;
    pthread_mutex_unlock(&inlet->lock);
    return first_row;
}

bool inlet_open(Inlet *inlet, int wake_fd, int64_t first_row) {
    pthread_mutex_lock(&inlet->lock);
    bool unused = inlet->first_row < 0 && !inlet->shut;
    if (unused) {
        inlet->wake_fd = wake_fd;
        inlet->first_row = first_row;
        inlet->reader = pthread_self();
        pthread_cond_broadcast(&inlet->changed);
    }
    pthread_mutex_unlock(&inlet->lock);
    return unused;
}

Status inlet_take(Inlet *inlet, const Batch **out, bool *ended, Error *err) {
    free_parcels(inlet->taken);
    pthread_mutex_lock(&inlet->lock);
    Parcel *parcel = inlet->taken = inlet->first;
    if (parcel) {
        inlet->first = parcel->next;
        parcel->next = NULL;
        inlet->count--;
        pthread_cond_broadcast(&inlet->changed);
    }
    *out = parcel ? &parcel->rows : NULL;
    Status status = parcel ? OK : inlet->failure.status;
    *ended = !parcel && inlet->ended && status == OK;
    if (status != OK) *err = inlet->failure;
    pthread_mutex_unlock(&inlet->lock);
    return status;
}

void inlet_shut(Inlet *inlet) {
    pthread_mutex_lock(&inlet->lock);
    Parcel *waiting = inlet->first, *taken = inlet->taken;
    inlet->first = inlet->taken = NULL;
    inlet->count = 0;
    inlet->shut = true;
    inlet->wake_fd = -1;
    pthread_cond_broadcast(&inlet->changed);
    pthread_mutex_unlock(&inlet->lock);
    free_parcels(waiting);
    free_parcels(taken);
}

void inlet_abandon(Inlet *inlet) {
    pthread_mutex_lock(&inlet->lock);
    bool unused = inlet->first_row < 0;
    inlet->shut |= unused;
    pthread_mutex_unlock(&inlet->lock);
    if (unused) inlet_shut(inlet);
}
