/* table.h: values by row-encoded key.
 *
 * An entry is a value of fixed size followed by its key, and never moves. An index with open
 * addressing finds it. A large index is cut into shards that grow one by one, so no insertion pays
 * for more than a small part of the table. A zeroed Table is empty and owns no memory, so there can
 * be one per window, or one inside each entry of another table.
 */
#pragma once

#include "base/hash.h"
#include "column/row_codec.h"
#include "state/log.h"

typedef struct {
    const RowCodec *key;
    size_t value_size; /* A multiple of HEAP_ALIGNMENT. */
    /* Entries can be removed one by one. If not, they can be read in the order they came. */
    bool removable;
} TableType;

typedef struct {
    Ref slots; /* Or, in a table that is cut into shards, the array of those. */
    uint32_t count;
    uint32_t mask; /* The number of slots less one. */
} Shard;

typedef struct {
    Shard index;
    Log entries;
} Table;

static inline size_t table_count(const Table *table) {
    return table->index.count;
}

static inline const char *table_key(const TableType *type, const char *value) {
    return value + type->value_size;
}

/* The unit in which keys are dealt to workers. The index uses other bits of the hash. */
enum { KEY_GROUPS = 1024 };

static inline size_t key_group(Str key) {
    return hash_bytes(key) % KEY_GROUPS;
}

/* What a batch of lookups found, in their order. */
typedef struct {
    char **values;   /* Writable. Those of new keys are zeroed. */
    Ref *refs;       /* Of the values. */
    Selection added; /* The lookups that added their key. */
} TableEntries;

/* Finds or adds keys[i] in tables[i], for each i in turn. The tables are writable. */
TableEntries table_upsert(Arena *arena, Heap *heap, const TableType *type, Table *const *tables,
                          const Str *keys, size_t count);
/* The same, in one table. */
TableEntries table_upsert_in(Arena *arena, Heap *heap, const TableType *type, Table *table,
                             const Str *keys, size_t count);

/* The entry of each key, or zero. */
Ref *table_find_in(Arena *arena, const Heap *heap, const TableType *type, const Table *table,
                   const Str *keys, size_t count);

/* The same, of keys[i] in tables[i]. */
Ref *table_find_each(Arena *arena, const Heap *heap, const TableType *type, Table *const *tables,
                     const Str *keys, size_t count);

/* For one key, where there is no batch of them. The first gives zero if it is not there. */
Ref table_find(const Heap *heap, const TableType *type, const Table *table, Str key);
Ref table_ensure(Heap *heap, const TableType *type, Table *table, Str key);

typedef LIST(Ref) RefList;

/* A table comes in parts of bounded size, until it next changes. This appends the entries of one,
 * in no particular order. */
size_t table_part_count(const Table *table);
void table_list_part(Arena *arena, const Heap *heap, const Table *table, size_t part, RefList *out);

/* All entries; those of a table that is not removable in the order they came. */
RefList table_list(Arena *arena, const Heap *heap, const TableType *type, const Table *table);

/* Empties a table of either kind. */
void table_free(Heap *heap, const TableType *type, Table *table);

/* Of a removable table. */
void table_remove(Heap *heap, const TableType *type, Table *table, Ref entry);

/* The rest is for tables that are not removable. */

/* Frees all entries, without looking at them. */
void table_clear(Heap *heap, Table *table);

/* The next value on a cursor from log_begin(&table->entries), or NULL. */
static inline const char *table_next(const Heap *heap, const TableType *type, LogCursor *cursor) {
    if (!log_has_record(heap, cursor)) return NULL;
    const char *value = cursor->at;
    cursor->at += type->value_size + row_at(type->key, table_key(type, value)).size;
    return value;
}
