#include "function/text/memo.h"

#include "function/scalar/equality.h"

enum { MOST_ENTRIES = 512, SLOTS = 2 * MOST_ENTRIES, MOST_BYTES = 4 << 20 };

struct MemoEntry {
    Str text; /* With no data in a free slot. */
    void *value;
};

static MemoEntry *find_slot(const Memo *memo, Str text) {
    for (uint64_t hash = text_hash(text);; hash++) {
        MemoEntry *entry = &memo->entries[hash % SLOTS];
        if (!entry->text.data || text_equal(entry->text, text)) return entry;
    }
}

static void empty(Memo *memo) {
    arena_reset(&memo->arena);
    memo->entries = ARENA_ARRAY(&memo->arena, MemoEntry, SLOTS);
    memo->count = 0;
}

static NOINLINE Status add(Memo *memo, const Call *call, Str text, MemoMaker *make, void **out,
                           Error *err) {
    if (memo->count == MOST_ENTRIES || arena_used_bytes(&memo->arena) > MOST_BYTES) empty(memo);
    text = arena_str(&memo->arena, text);
    TRY(make(call, &memo->arena, text, out, err));
    *find_slot(memo, text) = (MemoEntry){text, *out};
    memo->count++;
    return OK;
}

Status memo_find(Memo *memo, const Call *call, size_t row, Str text, MemoMaker *make, void **out,
                 Error *err) {
    if (UNLIKELY(!memo->entries)) {
        arena_attach(call->lasting, &memo->arena);
        empty(memo);
    }
    const MemoEntry *entry = find_slot(memo, text);
    *out = entry->value;
    if (LIKELY(entry->text.data)) return OK;
    Status status = add(memo, call, text, make, out, err);
    if (status != OK) error_at_row(err, row);
    return status;
}
