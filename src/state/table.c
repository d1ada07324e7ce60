/* table.c: a slot is the tag of a key's hash above its entry's Ref in words. */
#include "state/budget.h"
#include "state/index.h"

static Slot slot_make(uint64_t hash, Ref entry) {
    return hash >> SLOT_REF_BITS << SLOT_REF_BITS | entry / HEAP_ALIGNMENT;
}

static Ref slot_entry(Slot slot) {
    return (slot << TAG_BITS >> TAG_BITS) * HEAP_ALIGNMENT;
}

static Ref add_entry(Heap *heap, const TableType *type, Table *table, Str key, uint64_t hash) {
    size_t size = type->value_size + key.size;
    Ref entry = type->removable ? heap_alloc(heap, size) : log_append(heap, &table->entries, size);
    char *value = heap_edit(heap, entry, size);
    /* Entries are a few words, for which one loop beats two calls. */
    for (size_t i = 0, value_size = type->value_size; i < size; i += ROW_WORD)
        memcpy(value + i, i < value_size ? (char[ROW_WORD]){0} : key.data + (i - value_size),
               ROW_WORD);
    index_add(heap, &table->index, slot_make(hash, entry), false);
    return entry;
}

/* Keys of different sizes differ in their first word, so this never reads past `stored`. */
static ALWAYS_INLINE bool key_equal(const char *stored, Str key) {
    for (size_t i = 0; i < key.size; i += ROW_WORD)
        if (memcmp(stored + i, key.data + i, ROW_WORD) != 0) return false;
    return true;
}

static ALWAYS_INLINE bool same_tag(Slot slot, uint64_t hash) {
    return (slot ^ hash) >> SLOT_REF_BITS == 0;
}

static ALWAYS_INLINE bool has_key(const Heap *heap, size_t value_size, Ref entry, Str key) {
    return key_equal(HEAP_READ(char, heap, entry) + value_size, key);
}

static Ref find_entry(const Heap *heap, const TableType *type, const Table *table, Str key,
                      uint64_t hash) {
    const Shard *shard = shard_read(heap, &table->index, hash);
    if (!shard->slots) return 0;
    const Slot *slots = heap_read(heap, shard->slots);
    for (size_t at = home_of(hash, shard->mask); slots[at]; at = (at + 1) & shard->mask)
        if (same_tag(slots[at], hash) &&
            has_key(heap, type->value_size, slot_entry(slots[at]), key))
            return slot_entry(slots[at]);
    return 0;
}

/* An entry with the hash's tag, or zero. Where a key lies is random, so this has no branch. */
static ALWAYS_INLINE Ref guess_entry(const Slot *slots, uint64_t hash) {
    Slot found = 0;
    for (size_t i = 0; i < FEWEST_SLOTS; i++)
        found ^= (found ^ slots[i]) & -(Slot)same_tag(slots[i], hash);
    return slot_entry(found);
}

/* Reading a page of a file first would fault twice, and map its fifteen neighbours for nothing. */
__attribute__((no_sanitize("thread"))) static void touch_for_writing(const void *place) {
    __atomic_fetch_or((char *)place, 0, __ATOMIC_RELAXED);
}

/* Whatever in a value looks like a Ref is likely to be followed next. */
static void fetch_referents(const Heap *heap, Ref entry, size_t value_size) {
    for (size_t at = 0; at < value_size; at += sizeof(Ref)) {
        Ref ref = *HEAP_READ(Ref, heap, entry + at);
        if (ref >= HEAP_CHUNK && ref % HEAP_ALIGNMENT == 0 && ref / HEAP_PAGE < heap->page_count)
            spill_fetch(heap_read(heap, ref), 1);
    }
}

/* Prefetch instructions do nothing for pages that are not mapped. */
static NOINLINE void prepare_spilled(const Heap *heap, size_t value_size, Table *const *tables,
                                     size_t stride, const uint64_t *hashes, const Ref *guesses,
                                     size_t count, bool will_write) {
    budget_pace(heap->budget, count * READ_PAGES);
    bool is_reading = budget_is_reading(heap->budget);
    for (size_t i = 0; i < count; i++) {
        const Shard *index = &tables[i * stride]->index;
        const Shard *shard = shard_read(heap, index, hashes[i]);
        if (shard != index)
            spill_keep_warm(heap->spill,
                            shard->slots + home_of(hashes[i], shard->mask) * sizeof(Slot));
        if (guesses[i] && is_reading) spill_fetch(heap_read(heap, guesses[i]), 1);
    }
    for (size_t i = 0; i < count; i++) {
        if (guesses[i] && will_write) touch_for_writing(heap_read(heap, guesses[i]));
        if (guesses[i] && is_reading) fetch_referents(heap, guesses[i], value_size);
    }
}

/* Fetches all the slots of a group of lookups, then all the entries, so that the misses overlap. */
static ALWAYS_INLINE void guess_entries(const Heap *heap, size_t value_size, Table *const *tables,
                                        size_t stride, const Str *keys, size_t count,
                                        uint64_t *restrict hashes, Ref *restrict guesses) {
    const Slot *slots[GROUP];
    for (size_t i = 0; i < count; i++) hashes[i] = hash_bytes(keys[i]);
    for (size_t i = 0; i < count; i++) {
        slots[i] = likely_slots(heap, &tables[i * stride]->index, hashes[i]);
        __builtin_prefetch(slots[i]);
        __builtin_prefetch(slots[i] + FEWEST_SLOTS - 1);
    }
    for (size_t i = 0; i < count; i++) {
        guesses[i] = guess_entry(slots[i], hashes[i]);
        const char *value = heap_read(heap, guesses[i]);
        __builtin_prefetch(value);
        __builtin_prefetch(value + value_size + ROW_WORD);
    }
}

/* Lookup i is in tables[i * stride]. */
static NOINLINE TableEntries upsert(Arena *arena, Heap *heap, const TableType *type,
                                    Table *const *tables, size_t stride, const Str *keys,
                                    size_t count) {
    char **restrict values = arena_alloc(arena, count * sizeof *values);
    Ref *restrict refs = arena_alloc(arena, count * sizeof *refs);
    uint32_t *added = arena_alloc(arena, count * sizeof *added);
    size_t added_count = 0;
    size_t value_size = type->value_size;
    for (size_t first = 0; first < count; first += GROUP) {
        uint64_t hashes[GROUP];
        size_t end = MIN(first + GROUP, count);
        guess_entries(heap, value_size, tables + first * stride, stride, keys + first, end - first,
                      hashes, refs + first);
        if (UNLIKELY(heap->spill))
            prepare_spilled(heap, type->value_size, tables + first * stride, stride, hashes,
                            refs + first, end - first, true);
        for (size_t i = first; i < end; i++) {
            if (UNLIKELY(!refs[i] || !has_key(heap, value_size, refs[i], keys[i]))) {
                Table *table = tables[i * stride];
                refs[i] = find_entry(heap, type, table, keys[i], hashes[i - first]);
                if (!refs[i]) {
                    refs[i] = add_entry(heap, type, table, keys[i], hashes[i - first]);
                    added[added_count++] = (uint32_t)i;
                }
            }
            values[i] = value_size ? heap_edit(heap, refs[i], value_size) : NULL;
        }
    }
    return (TableEntries){values, refs, {added, added_count}};
}

TableEntries table_upsert(Arena *arena, Heap *heap, const TableType *type, Table *const *tables,
                          const Str *keys, size_t count) {
    return upsert(arena, heap, type, tables, 1, keys, count);
}

TableEntries table_upsert_in(Arena *arena, Heap *heap, const TableType *type, Table *table,
                             const Str *keys, size_t count) {
    return upsert(arena, heap, type, &table, 0, keys, count);
}

/* Lookup i is in tables[i * stride]. */
static NOINLINE Ref *find_all(Arena *arena, const Heap *heap, const TableType *type,
                              Table *const *tables, size_t stride, const Str *keys, size_t count) {
    Ref *refs = arena_alloc(arena, count * sizeof *refs);
    for (size_t first = 0; first < count; first += GROUP) {
        uint64_t hashes[GROUP];
        size_t end = MIN(first + GROUP, count);
        guess_entries(heap, type->value_size, tables + first * stride, stride, keys + first,
                      end - first, hashes, refs + first);
        if (UNLIKELY(heap->spill))
            prepare_spilled(heap, type->value_size, tables + first * stride, stride, hashes,
                            refs + first, end - first, false);
        for (size_t i = first; i < end; i++)
            if (!refs[i] || !has_key(heap, type->value_size, refs[i], keys[i]))
                refs[i] = find_entry(heap, type, tables[i * stride], keys[i], hashes[i - first]);
    }
    return refs;
}

Ref *table_find_each(Arena *arena, const Heap *heap, const TableType *type, Table *const *tables,
                     const Str *keys, size_t count) {
    return find_all(arena, heap, type, tables, 1, keys, count);
}

Ref *table_find_in(Arena *arena, const Heap *heap, const TableType *type, const Table *table,
                   const Str *keys, size_t count) {
    return find_all(arena, heap, type, (Table *const *)&table, 0, keys, count);
}

Ref table_find(const Heap *heap, const TableType *type, const Table *table, Str key) {
    return find_entry(heap, type, table, key, hash_bytes(key));
}

Ref table_ensure(Heap *heap, const TableType *type, Table *table, Str key) {
    uint64_t hash = hash_bytes(key);
    Ref entry = find_entry(heap, type, table, key, hash);
    return entry ? entry : add_entry(heap, type, table, key, hash);
}

size_t table_part_count(const Table *table) {
    return index_part_count(&table->index);
}

void table_list_part(Arena *arena, const Heap *heap, const Table *table, size_t part,
                     RefList *out) {
    const Shard *shard = index_part(heap, &table->index, part);
    const Slot *slots = heap_read(heap, shard->slots);
    for (size_t i = 0; i < slot_count(shard); i++)
        if (slots[i]) LIST_PUSH(arena, out, slot_entry(slots[i]));
}

RefList table_list(Arena *arena, const Heap *heap, const TableType *type, const Table *table) {
    RefList all = {0};
    for (size_t part = 0; type->removable && part < table_part_count(table); part++)
        table_list_part(arena, heap, table, part, &all);
    LogCursor cursor = log_begin(&table->entries);
    for (const char *value; (value = table_next(heap, type, &cursor));)
        LIST_PUSH(arena, &all,
                  table_find(heap, type, table, row_at(type->key, table_key(type, value))));
    return all;
}

void table_remove(Heap *heap, const TableType *type, Table *table, Ref entry) {
    Str key = row_at(type->key, table_key(type, heap_read(heap, entry)));
    uint64_t hash = hash_bytes(key);
    index_remove(heap, &table->index, slot_make(hash, entry));
    heap_free(heap, entry, type->value_size + key.size);
    if (!table_count(table)) table_clear(heap, table);
}

void table_free(Heap *heap, const TableType *type, Table *table) {
    for (size_t part = 0; type->removable && part < table_part_count(table); part++) {
        const Shard *shard = index_part(heap, &table->index, part);
        const Slot *slots = heap_read(heap, shard->slots);
        for (size_t i = 0; i < slot_count(shard); i++) {
            if (!slots[i]) continue;
            const char *key = table_key(type, heap_read(heap, slot_entry(slots[i])));
            heap_free(heap, slot_entry(slots[i]), type->value_size + row_at(type->key, key).size);
        }
    }
    table_clear(heap, table);
}

void table_clear(Heap *heap, Table *table) {
    index_free(heap, &table->index);
    log_clear(heap, &table->entries);
    *table = (Table){0};
}
