/* table.c: a slot is the tag of a key's hash above its entry's Ref in words. */
#include "state/budget.h"
#include "state/index.h"

enum {
    GROUP = 64,                    /* Lookups in flight at once. */
    MOST_FETCHED = 4 * CACHE_LINE, /* Bytes of a value. */
    PAIR = 2 * ROW_WORD,
    SHORT_KEY = 2 * PAIR,
};

static Slot slot_make(uint64_t hash, Ref entry) {
    return hash >> SLOT_REF_BITS << SLOT_REF_BITS | entry / HEAP_ALIGNMENT;
}

static Ref slot_entry(Slot slot) {
    return (slot << TAG_BITS >> TAG_BITS) * HEAP_ALIGNMENT;
}

static ALWAYS_INLINE uint64_t word_difference(const char *stored, Str key, size_t offset) {
    uint64_t a, b;
    memcpy(&a, stored + offset, ROW_WORD);
    memcpy(&b, key.data + offset, ROW_WORD);
    return a ^ b;
}

/* Zero if the keys are equal. Short keys take no branch on their bytes. Keys of different sizes
 * differ in their first word, so no more than SHORT_KEY is read past `stored`. */
static ALWAYS_INLINE uint64_t key_difference(const char *stored, Str key) {
    if (UNLIKELY(!key.size)) return 0;
    uint64_t difference = word_difference(stored, key, 0);
    if (key.size <= PAIR) return difference | word_difference(stored, key, key.size - ROW_WORD);
    if (key.size > SHORT_KEY) return difference || memcmp(stored, key.data, key.size) != 0;
    return difference | word_difference(stored, key, ROW_WORD) |
           word_difference(stored, key, key.size - PAIR) |
           word_difference(stored, key, key.size - ROW_WORD);
}

/* The key's entry; or zero, with the scan at a vacancy. */
static ALWAYS_INLINE Ref scan_for_key(const Heap *heap, size_t value_size, Scan *scan, Str key,
                                      uint64_t hash) {
    for (Slot slot; (slot = scan_stop(scan, hash)); scan_pass(scan))
        if (!key_difference(HEAP_READ(char, heap, slot_entry(slot)) + value_size, key))
            return slot_entry(slot);
    return 0;
}

static ALWAYS_INLINE Scan scan_for(const Heap *heap, const Table *table, uint64_t hash) {
    return scan_begin(heap, shard_read(heap, &table->index, hash), hash);
}

static Ref find_entry(const Heap *heap, const TableType *type, const Table *table, Str key,
                      uint64_t hash) {
    Scan scan = scan_for(heap, table, hash);
    return scan_for_key(heap, type->value_size, &scan, key, hash);
}

static ALWAYS_INLINE Ref new_entry(Heap *heap, const TableType *type, Table *table, Str key) {
    size_t value_size = type->value_size, size = value_size + key.size;
    Ref entry = type->removable ? heap_alloc(heap, size) : log_append(heap, &table->entries, size);
    char *value = heap_edit(heap, entry, size);
    /* Entries are a few words, for which one loop beats two calls. */
    for (size_t i = 0; i < size; i += ROW_WORD)
        memcpy(value + i, i < value_size ? (char[ROW_WORD]){0} : key.data + (i - value_size),
               ROW_WORD);
    return entry;
}

/* Returns whether it added the key. */
static ALWAYS_INLINE bool ensure_entry(Heap *heap, const TableType *type, Table *table, Str key,
                                       uint64_t hash, Ref *entry) {
    Scan scan = scan_for(heap, table, hash);
    if ((*entry = scan_for_key(heap, type->value_size, &scan, key, hash))) return false;
    *entry = new_entry(heap, type, table, key);
    index_fill(heap, &table->index, scan, slot_make(hash, *entry), false);
    return true;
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

static ALWAYS_INLINE Str sized(Str key, size_t size) {
    return (Str){key.data, size ? size : key.size};
}

/* Whether it is another key's entry. Zero is none, and for a short key that takes no branch: the
 * start of the heap is compared instead. */
static ALWAYS_INLINE bool is_other_entry(Ref entry, const char *value, size_t value_size, Str key) {
    if (key.size > SHORT_KEY && !entry) return false;
    uint64_t exists = -(uint64_t)(entry != 0);
    return key_difference(value + (value_size & exists), key) & exists;
}

/* Up to GROUP lookups. Lookup i is in tables[i * stride]. */
typedef struct {
    Table *const *tables;
    size_t stride;
    const Str *keys;
    size_t count;
    /* The results, for each: */
    uint64_t *hashes;
    Ref *refs; /* Zero for a key that is not there. */
    const char **values;
} Lookups;

/* Fetches all the slots, then all the entries, so that the misses overlap. A `key_size` above zero
 * is that of every key, and known to the compiler. */
static ALWAYS_INLINE void look_up_sized(const Heap *heap, const TableType *type,
                                        const Lookups *group, size_t key_size, bool will_write) {
    Table *const *tables = group->tables;
    const Str *keys = group->keys;
    uint64_t *restrict hashes = group->hashes;
    Ref *restrict refs = group->refs;
    const char **restrict values = group->values;
    size_t count = group->count, stride = group->stride, value_size = type->value_size;
    Scan scans[GROUP];
    for (size_t i = 0; i < count; i++) hashes[i] = hash_bytes(sized(keys[i], key_size));
    if (!stride && tables[0]->index.mask != SHARDED) {
        Shard only = tables[0]->index;
        for (size_t i = 0; i < count; i++)
            scan_prefetch(scans[i] = scan_begin(heap, &only, hashes[i]));
    } else {
        for (size_t i = 0; i < count; i++)
            scan_prefetch(scans[i] = scan_for(heap, tables[i * stride], hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        Scan scan = scans[i];
        refs[i] = slot_entry(scan_stop(&scan, hashes[i]));
        values[i] = heap_read(heap, refs[i]);
        __builtin_prefetch(values[i]);
        __builtin_prefetch(values[i] + value_size + ROW_WORD);
    }
    for (size_t at = CACHE_LINE; at < MIN(value_size, MOST_FETCHED); at += CACHE_LINE)
        for (size_t i = 0; i < count; i++) __builtin_prefetch(values[i] + at);
    if (UNLIKELY(heap->spill))
        prepare_spilled(heap, value_size, tables, stride, hashes, refs, count, will_write);
    for (size_t i = 0; i < count; i++) {
        Str key = sized(keys[i], key_size);
        if (LIKELY(!is_other_entry(refs[i], values[i], value_size, key))) continue;
        refs[i] = find_entry(heap, type, tables[i * stride], key, hashes[i]);
        values[i] = heap_read(heap, refs[i]);
    }
}

/* Zero if they differ. */
static ALWAYS_INLINE size_t common_size(const Str *keys, size_t count) {
    size_t differences = 0;
    for (size_t i = 0; i < count; i++) differences |= keys[i].size ^ keys[0].size;
    return differences ? 0 : keys[0].size;
}

static VECTORISED void look_up(const Heap *heap, const TableType *type, const Lookups *group,
                               bool will_write) {
    switch (common_size(group->keys, group->count)) {
    case ROW_WORD: look_up_sized(heap, type, group, ROW_WORD, will_write); break;
    case PAIR: look_up_sized(heap, type, group, PAIR, will_write); break;
    case PAIR + ROW_WORD: look_up_sized(heap, type, group, PAIR + ROW_WORD, will_write); break;
    default: look_up_sized(heap, type, group, 0, will_write);
    }
}

static TableEntries upsert(Arena *arena, Heap *heap, const TableType *type, Table *const *tables,
                           size_t stride, const Str *keys, size_t count) {
    char **values = arena_alloc(arena, count * sizeof *values);
    Ref *refs = arena_alloc(arena, count * sizeof *refs);
    uint32_t *added = arena_alloc(arena, count * sizeof *added);
    size_t added_count = 0, value_size = type->value_size;
    for (size_t first = 0; first < count; first += GROUP) {
        size_t end = MIN(first + GROUP, count), missed = added_count;
        uint64_t hashes[GROUP];
        look_up(heap, type,
                &(Lookups){tables + first * stride, stride, keys + first, end - first, hashes,
                           refs + first, (const char **)values + first},
                true);
        for (size_t i = first; i < end; i++) {
            added[missed] = (uint32_t)i;
            missed += !refs[i];
        }
        /* A key that was missed may have been added by an earlier row since. */
        for (size_t k = added_count; k < missed; k++) {
            size_t i = added[added_count] = added[k];
            added_count +=
                ensure_entry(heap, type, tables[i * stride], keys[i], hashes[i - first], &refs[i]);
            values[i] = (char *)heap_read(heap, refs[i]);
        }
    }
    for (size_t i = 0; value_size && added_count < count && i < count; i++)
        heap_edit(heap, refs[i], value_size);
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

static Ref *find_all(Arena *arena, const Heap *heap, const TableType *type, Table *const *tables,
                     size_t stride, const Str *keys, size_t count) {
    Ref *refs = arena_alloc(arena, count * sizeof *refs);
    for (size_t first = 0; first < count; first += GROUP) {
        uint64_t hashes[GROUP];
        const char *values[GROUP];
        look_up(heap, type,
                &(Lookups){tables + first * stride, stride, keys + first, MIN(count - first, GROUP),
                           hashes, refs + first, values},
                false);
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
    Ref entry;
    ensure_entry(heap, type, table, key, hash_bytes(key), &entry);
    return entry;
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
