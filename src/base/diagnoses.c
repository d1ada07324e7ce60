#include "base/diagnoses.h"

#include "base/clock.h"
#include "base/hash.h"

#include <pthread.h>

enum { MOST_DIAGNOSES = 64, CONDITION_REPEAT_MS = 300000 };

typedef enum {
    TOLD_ALWAYS,
    TOLD_AS_EVENTS,    /* As a Tally allows. */
    TOLD_AS_CONDITION, /* Once, and again every few minutes, even if it comes and goes. */
} Telling;

static const struct {
    const char *name;
    ReportLevel level;
    Telling telling;
} kinds[] = {
    [DIAGNOSIS_OTHER] = {"other", REPORT_WARNING, TOLD_ALWAYS},
    [DIAGNOSIS_BAD_RECORDS] = {"bad-records", REPORT_WARNING, TOLD_AS_EVENTS},
    [DIAGNOSIS_LATE_ROWS] = {"late-rows", REPORT_WARNING, TOLD_AS_EVENTS},
    [DIAGNOSIS_LATE_CAUSE] = {"late-cause", REPORT_WARNING, TOLD_AS_CONDITION},
    [DIAGNOSIS_SERVER] = {"server-away", REPORT_WARNING, TOLD_AS_EVENTS},
    [DIAGNOSIS_TOMBSTONES] = {"tombstones", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_TIME_UNIT] = {"time-unit", REPORT_WARNING, TOLD_AS_CONDITION},
    [DIAGNOSIS_COLUMN_MISSPELT] = {"column-misspelt", REPORT_WARNING, TOLD_AS_CONDITION},
    [DIAGNOSIS_COLUMN_ABSENT] = {"column-absent", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_NO_INPUT] = {"no-input", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_WATERMARK_HELD] = {"watermark-held", REPORT_WARNING, TOLD_AS_CONDITION},
    [DIAGNOSIS_WINDOW_OPEN] = {"window-open", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_NOTHING_PASSES] = {"nothing-passes", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_NO_MATCH] = {"no-match", REPORT_NOTE, TOLD_AS_CONDITION},
    [DIAGNOSIS_STATE_GROWTH] = {"state-growth", REPORT_WARNING, TOLD_AS_CONDITION},
};

typedef struct {
    DiagnosisKind kind;
    uint64_t subject_hash;
    char *text; /* NULL once withdrawn. The entry stays, to remember when it was told. */
    int64_t since_at_ms, updated_at_ms;
    Tally told;
} Entry;

struct Diagnoses {
    pthread_mutex_t lock;
    Entry entries[MOST_DIAGNOSES];
    size_t count;
};

Diagnoses *diagnoses_new(void) {
    Diagnoses *diagnoses = NEW(Diagnoses);
    pthread_mutex_init(&diagnoses->lock, NULL);
    return diagnoses;
}

void diagnoses_free(Diagnoses *diagnoses) {
    for (size_t i = 0; i < diagnoses->count; i++) free(diagnoses->entries[i].text);
    pthread_mutex_destroy(&diagnoses->lock);
    free(diagnoses);
}

ReportLevel diagnosis_level(DiagnosisKind kind) {
    return kinds[kind].level;
}

static Entry *find(Diagnoses *diagnoses, DiagnosisKind kind, uint64_t subject_hash) {
    for (size_t i = 0; i < diagnoses->count; i++) {
        Entry *entry = &diagnoses->entries[i];
        if (entry->kind == kind && entry->subject_hash == subject_hash) return entry;
    }
    return NULL;
}

/* A full list gives up the entry that has been quiet for longest. */
static Entry *make_room(Diagnoses *diagnoses) {
    if (diagnoses->count < MOST_DIAGNOSES) return &diagnoses->entries[diagnoses->count++];
    Entry *stalest = diagnoses->entries;
    for (size_t i = 1; i < MOST_DIAGNOSES; i++)
        if (diagnoses->entries[i].updated_at_ms < stalest->updated_at_ms)
            stalest = &diagnoses->entries[i];
    free(stalest->text);
    return stalest;
}

static bool is_time_to_tell(Entry *entry) {
    if (kinds[entry->kind].telling == TOLD_ALWAYS) return true;
    if (kinds[entry->kind].telling == TOLD_AS_EVENTS) return tally_add(&entry->told);
    int64_t now_ms = clock_steady_ms();
    if (now_ms < entry->told.quiet_until_ms) return false;
    entry->told.quiet_until_ms = now_ms + CONDITION_REPEAT_MS;
    return true;
}

bool diagnoses_put(Diagnoses *diagnoses, DiagnosisKind kind, const char *subject,
                   const char *text) {
    uint64_t subject_hash = hash_bytes(str_of(subject));
    size_t size = strlen(text) + 1;
    pthread_mutex_lock(&diagnoses->lock);
    Entry *entry = find(diagnoses, kind, subject_hash);
    if (!entry) {
        entry = make_room(diagnoses);
        *entry = (Entry){.kind = kind, .subject_hash = subject_hash};
    }
    entry->updated_at_ms = clock_wall_ms();
    if (!entry->text) entry->since_at_ms = entry->updated_at_ms;
    entry->text = memcpy(memory_resize(entry->text, size), text, size);
    bool tell = is_time_to_tell(entry);
    pthread_mutex_unlock(&diagnoses->lock);
    return tell;
}

static void withdraw(Entry *entry) {
    free(entry->text);
    entry->text = NULL;
}

void diagnoses_withdraw(Diagnoses *diagnoses, DiagnosisKind kind, const char *subject) {
    uint64_t subject_hash = hash_bytes(str_of(subject));
    pthread_mutex_lock(&diagnoses->lock);
    Entry *entry = find(diagnoses, kind, subject_hash);
    if (entry) withdraw(entry);
    pthread_mutex_unlock(&diagnoses->lock);
}

void diagnoses_withdraw_all(Diagnoses *diagnoses, DiagnosisKind kind) {
    pthread_mutex_lock(&diagnoses->lock);
    for (size_t i = 0; i < diagnoses->count; i++)
        if (diagnoses->entries[i].kind == kind) withdraw(&diagnoses->entries[i]);
    pthread_mutex_unlock(&diagnoses->lock);
}

bool diagnoses_include(Diagnoses *diagnoses, DiagnosisKind kind) {
    bool found = false;
    pthread_mutex_lock(&diagnoses->lock);
    for (size_t i = 0; i < diagnoses->count; i++)
        found |= diagnoses->entries[i].kind == kind && diagnoses->entries[i].text;
    pthread_mutex_unlock(&diagnoses->lock);
    return found;
}

static int by_age(const void *a, const void *b) {
    int64_t first = ((const Diagnosis *)a)->since_at_ms;
    int64_t second = ((const Diagnosis *)b)->since_at_ms;
    return (first > second) - (first < second);
}

DiagnosisList diagnoses_copy(Diagnoses *diagnoses, Arena *arena) {
    DiagnosisList list = {0};
    pthread_mutex_lock(&diagnoses->lock);
    for (size_t i = 0; i < diagnoses->count; i++) {
        const Entry *entry = &diagnoses->entries[i];
        if (!entry->text) continue;
        LIST_PUSH(arena, &list,
                  (Diagnosis){kinds[entry->kind].name, kinds[entry->kind].level,
                              arena_cstr(arena, str_of(entry->text)), entry->since_at_ms,
                              entry->updated_at_ms});
    }
    pthread_mutex_unlock(&diagnoses->lock);
    if (list.count) qsort(list.items, list.count, sizeof *list.items, by_age);
    return list;
}
