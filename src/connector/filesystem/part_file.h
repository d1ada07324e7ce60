/* part_file.h: one output file, from its first row to its final name.
 *
 * It is written as FOLDER/.NAME.inprogress.OWNER, which readers pass over, and published by a
 * rename to FOLDER/NAME. No descriptor stays open between calls, so any number may be in progress.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { PART_BLOCK_BYTES = 128 << 10 };

typedef struct {
    char *folder, *name;
    char *hidden_path;
    Buffer unwritten;
    int64_t written_bytes, synced_bytes;
    int64_t first_row_ms, last_row_ms; /* On the steady clock. */
    bool exists;
    bool in_checkpoint; /* A restart may need it, so it must outlive a failure. */
} PartFile;

/* Touches no file yet. */
PartFile *part_new(Str folder, Str name, const char *owner);
void part_free(PartFile *part);

static inline int64_t part_size(const PartFile *part) {
    return part->written_bytes + (int64_t)part->unwritten.size;
}

/* Writes what is buffered. With `durably`, all its bytes and its name then survive a power cut. */
MUST_USE Status part_flush(PartFile *part, bool durably, Error *err);
/* Writes up to a multiple of PART_BLOCK_BYTES, which the kernel can hold in large pages. It is
 * asked to free them once they are on disk, so that a long output does not go through all of
 * memory. */
MUST_USE Status part_flush_blocks(PartFile *part, Error *err);
MUST_USE Status part_publish(const PartFile *part, Error *err);
void part_discard(const PartFile *part);

typedef enum { PART_RECOVERED, PART_PUBLISHED_LONGER, PART_GONE } PartRecovery;

/* After a restart: publishes its first `size` bytes, unless an earlier process has published it.
 * Another run than its owner gives a unique name as `adopter`, and publishes a copy of those bytes.
 * The owner may still be writing, or be restarted: its whole file then takes the copy's place. */
MUST_USE Status part_recover(const PartFile *part, int64_t size, const char *adopter,
                             PartRecovery *out, Error *err);

typedef Status HiddenPartVisitor(void *context, const char *path, const char *owner, Error *err);
/* Visits the hidden files of every owner, in the folder and down to `depth` folders below it. */
MUST_USE Status part_visit_hidden(const char *folder, size_t depth, HiddenPartVisitor *visit,
                                  void *context, Error *err);

/* Creates an empty file, unless there is one. */
MUST_USE Status part_folder_mark(const char *path, const char *name, Error *err);
