#include "runtime/metrics/posting.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_ENDED_JOBS = 256 };

struct BoardEntry {
    Board *board;
    BoardEntry *next;
    uint64_t id, restarts;
    weir_phase phase;
    Buffer error;
    Figures *figures;
    Diagnoses *diagnoses;
};

struct Board {
    pthread_mutex_t lock;
    BoardEntry *entries; /* Oldest first. */
    uint64_t last_id;
    size_t ended;
};

typedef struct {
    weir_metrics metrics;
    Arena arena; /* It keeps the figures alive. */
} Reading;

Figures *figures_new(void) {
    Figures *figures = NEW(Figures);
    figures->users = 1;
    return figures;
}

static void figures_release(void *any) {
    Figures *figures = any;
    if (atomic_fetch_sub(&figures->users, 1) > 1) return;
    arena_free(&figures->arena);
    free(figures);
}

Board *board_new(void) {
    Board *board = NEW(Board);
    pthread_mutex_init(&board->lock, NULL);
    return board;
}

static void remove_entry(BoardEntry **link) {
    BoardEntry *entry = *link;
    *link = entry->next;
    figures_release(entry->figures);
    diagnoses_free(entry->diagnoses);
    buffer_free(&entry->error);
    free(entry);
}

void board_free(Board *board) {
    while (board->entries) remove_entry(&board->entries);
    pthread_mutex_destroy(&board->lock);
    free(board);
}

BoardEntry *board_enter(Board *board, Figures *first) {
    BoardEntry *entry = NEW(BoardEntry);
    *entry = (BoardEntry){.board = board, .figures = first, .diagnoses = diagnoses_new()};
    pthread_mutex_lock(&board->lock);
    entry->id = ++board->last_id;
    BoardEntry **link = &board->entries;
    while (*link) link = &(*link)->next;
    *link = entry;
    pthread_mutex_unlock(&board->lock);
    return entry;
}

Diagnoses *board_diagnoses(BoardEntry *entry) {
    return entry->diagnoses;
}

void board_post(BoardEntry *entry, Figures *figures, bool wait) {
    pthread_mutex_t *lock = &entry->board->lock;
    Figures *spent = figures;
    if ((wait ? pthread_mutex_lock : pthread_mutex_trylock)(lock) == 0) {
        spent = entry->figures;
        entry->figures = figures;
        pthread_mutex_unlock(lock);
    }
    figures_release(spent);
}

static bool has_ended(const BoardEntry *entry) {
    return entry->phase >= WEIR_PHASE_FINISHED;
}

static void forget_oldest_ended(Board *board) {
    BoardEntry **link = &board->entries;
    while (!has_ended(*link)) link = &(*link)->next;
    remove_entry(link);
    board->ended--;
}

void board_set_phase(BoardEntry *entry, weir_phase phase, const char *error) {
    Board *board = entry->board;
    pthread_mutex_lock(&board->lock);
    if (board->ended == MOST_ENDED_JOBS && phase >= WEIR_PHASE_FINISHED) forget_oldest_ended(board);
    entry->phase = phase;
    entry->restarts += phase == WEIR_PHASE_RESTARTING;
    entry->error.size = 0;
    buffer_add_cstr(&entry->error, error);
    board->ended += has_ended(entry);
    pthread_mutex_unlock(&board->lock);
}

static void read_diagnoses(Arena *arena, Diagnoses *diagnoses, weir_job_metrics *job) {
    DiagnosisList list = diagnoses_copy(diagnoses, arena);
    weir_diagnosis *out = ARENA_ARRAY(arena, weir_diagnosis, list.count);
    for (size_t i = 0; i < list.count; i++) {
        const Diagnosis *one = &list.items[i];
        out[i] = (weir_diagnosis){one->kind, one->level == REPORT_NOTE ? WEIR_NOTE : WEIR_WARNING,
                                  one->text, one->since_at_ms, .updated_at_ms = one->updated_at_ms};
    }
    job->diagnoses = out;
    job->diagnosis_count = list.count;
}

/* The phase and the diagnoses are read apart from the figures, since a job that is stuck in a call
 * posts none. */
static weir_job_metrics read_entry(Arena *arena, const BoardEntry *entry) {
    atomic_fetch_add(&entry->figures->users, 1);
    arena_defer(arena, figures_release, entry->figures);
    weir_job_metrics job = entry->figures->job;
    job.id = entry->id;
    job.restarts = entry->restarts;
    job.error = arena_cstr(arena, buffer_view(&entry->error));
    bool waits =
        entry->phase <= WEIR_PHASE_RUNNING && diagnoses_include(entry->diagnoses, DIAGNOSIS_SERVER);
    job.phase = waits ? WEIR_PHASE_WAITING : entry->phase;
    read_diagnoses(arena, entry->diagnoses, &job);
    return job;
}

weir_metrics *board_read(Board *board) {
    Reading *reading = NEW(Reading);
    LIST(weir_job_metrics) jobs = {0};
    pthread_mutex_lock(&board->lock);
    for (const BoardEntry *entry = board->entries; entry; entry = entry->next)
        LIST_PUSH(&reading->arena, &jobs, read_entry(&reading->arena, entry));
    pthread_mutex_unlock(&board->lock);
    reading->metrics = (weir_metrics){clock_wall_ms(), jobs.items, jobs.count};
    return &reading->metrics;
}

void board_reading_free(weir_metrics *reading) {
    if (!reading) return;
    arena_free(&((Reading *)reading)->arena);
    free(reading);
}
