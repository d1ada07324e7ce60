/* store.h: all the state of a job's operators, and its snapshots.
 *
 * Operators keep their state here (see state.h) and have no snapshot code of their own. A store
 * belongs to one thread, the data thread; only state_snapshot_write may run on another. A snapshot
 * becomes data files in a folder, and a manifest that the caller keeps. docs/state-format.md
 * describes both.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/report.h"

typedef struct StateStore StateStore;
typedef struct StateSnapshot StateSnapshot;

StateStore *state_store_new(void);
/* Accepts NULL. Free the operators and release the snapshot first. */
void state_store_free(StateStore *store);

typedef struct {
    size_t bytes;         /* For the whole process. */
    size_t machine_bytes; /* What it may use together with the system's cache of files. */
    const char *folder;   /* Where state goes that does not fit. */
    const Reporter *reporter;
} MemoryLimit;

/* Before the store holds any state. What the limit points to outlives the store. */
void state_store_limit_memory(StateStore *store, const MemoryLimit *limit);
/* A few times a second: moves state to disk if the rest of the process has grown into its memory.
 * Fails once the disk has. */
MUST_USE Status state_store_keep_limit(StateStore *store, Error *err);
/* SIZE_MAX if there is no limit. */
size_t state_store_limit_bytes(const StateStore *store);

/* Whether anything is held that a restart without it would lose. */
bool state_store_has_state(const StateStore *store);
uint64_t state_store_written_bytes(const StateStore *store); /* By the last stored snapshot. */
bool state_store_is_frozen(const StateStore *store); /* A snapshot has yet to be released. */
size_t state_store_bytes(const StateStore *store);   /* Memory in use. */

typedef enum {
    SNAPSHOT_INCREMENTAL, /* May refer to the files of the last stored one, in the same folder. */
    SNAPSHOT_FULL,        /* Stands alone in any folder, and no later snapshot refers to it. */
} SnapshotKind;

/* Freezes the state as it is between two batches, without copying it. One at a time. */
StateSnapshot *state_snapshot_take(StateStore *store, SnapshotKind kind);
/* On any thread, at most once, while the data goes on. Writes what changed to the new file
 * `folder`/`name`, makes it durable, and appends the manifest. Writes no file if nothing changed,
 * and leaves none if it fails. `name` must never have been used in this folder. */
MUST_USE Status state_snapshot_write(StateSnapshot *snapshot, const char *folder, const char *name,
                                     Buffer *manifest, Error *err);
/* On the data thread, once no write is running. `stored` promises that the snapshot's files stay
 * until a later one is stored; otherwise the next snapshot holds this one's changes too. */
void state_snapshot_release(StateSnapshot *snapshot, bool stored);

/* Fills a new store, before any operator opens. Damage, a missing file included, is ERR_DATA; a
 * newer format and a refusal by the system are ERR_IO. After a failure, free the store. `kind` is
 * SNAPSHOT_INCREMENTAL only if later snapshots go to this same folder and may build on its files.
 */
MUST_USE Status state_store_restore(StateStore *store, Str manifest, const char *folder,
                                    SnapshotKind kind, Error *err);

/* From now on, restored state that does not fit the operator that claims it is dropped with a
 * warning, and not refused. */
void state_store_drop_misfits(StateStore *store, const Reporter *reporter);

/* One operator's state. */
typedef struct {
    const char *name, *meaning;
    uint64_t entries, bytes;
} StateSummary;
typedef LIST(StateSummary) StateSummaries;

/* Restored state that is not empty and that no operator has claimed. Later snapshots keep it unless
 * it is dropped. */
StateSummaries state_store_unclaimed(const StateStore *store, Arena *arena);
void state_store_drop_unclaimed(StateStore *store);

typedef struct {
    LIST(const char *) files; /* Names in the snapshot's folder. */
    StateSummaries states;
} ManifestSummary;

/* Reads no file. Fails as state_store_restore does. */
MUST_USE Status state_manifest_describe(Arena *arena, Str manifest, ManifestSummary *out,
                                        Error *err);
