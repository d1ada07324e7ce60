/* lookup.c: the cache in front of a lookup. Past its size it drops what was used longest ago. */
#include "connector/lookup.h"

#include "base/clock.h"
#include "base/hash.h"
#include "column/row_codec.h"
#include "connector/equal_keys.h"

#include <sys/queue.h>

typedef enum { CACHE_NONE, CACHE_PARTIAL, CACHE_FULL } CacheKind;

typedef struct {
    CacheKind kind;
    int64_t max_rows, after_write_ms, after_access_ms;
    bool keeps_misses;
} CacheOptions;

const Option lookup_cache_options[] = {
    {.key = "lookup.cache",
     OPT_CHOICE(CacheOptions, kind, "NONE", "PARTIAL", "FULL"),
     .fallback = "NONE",
     .doc = "`PARTIAL` keeps answers, within at least one of the limits below. `FULL` is refused."},
    {.key = "lookup.partial-cache.max-rows",
     OPT_INT(CacheOptions, max_rows),
     OPT_RANGE(1, INT64_MAX),
     .doc = "How many rows are kept; a miss counts as one."},
    {.key = "lookup.partial-cache.expire-after-write",
     OPT_DURATION(CacheOptions, after_write_ms),
     OPT_RANGE(1, INT64_MAX),
     .doc = "How long an answer is kept after it was fetched."},
    {.key = "lookup.partial-cache.expire-after-access",
     OPT_DURATION(CacheOptions, after_access_ms),
     OPT_RANGE(1, INT64_MAX),
     .doc = "How long an answer is kept after it was last used."},
    {.key = "lookup.partial-cache.cache-missing-key",
     .alias = "lookup.partial-cache.caching-missing-key",
     OPT_BOOL(CacheOptions, keeps_misses),
     .fallback = "true",
     .doc = "Whether a miss is kept too."},
    {0},
};

Status lookup_cache_configure(Arena *arena, Properties *options, LookupCacheSpec *out, Error *err) {
    CacheOptions given = {0};
    TRY(options_parse(arena, lookup_cache_options, "", options, &given, err));
    *out = (LookupCacheSpec){given.kind == CACHE_PARTIAL, given.max_rows, given.after_write_ms,
                             given.after_access_ms, given.keeps_misses};
    Span span = properties_span(options, "lookup.cache");
    if (given.kind == CACHE_FULL) {
        error_describe(err, ERR_SQL, span, "this table cannot be loaded whole into a cache");
        error_hint(err, "use 'PARTIAL', with 'lookup.partial-cache.expire-after-write'");
        return ERR_SQL;
    }
    if (out->enabled && !given.max_rows && !given.after_write_ms && !given.after_access_ms) {
        error_describe(err, ERR_SQL, span, "a PARTIAL cache needs a limit");
        error_hint(err, "set 'lookup.partial-cache.max-rows', '...expire-after-write' or "
                        "'...expire-after-access'");
        return ERR_SQL;
    }
    return OK;
}

/* The answer for one key. Its encoded key is followed by its encoded rows. */
typedef struct Entry Entry;
struct Entry {
    Entry *next_in_bucket;
    TAILQ_ENTRY(Entry) by_use;
    uint64_t hash;
    int64_t written_ms, used_ms;
    size_t key_size;
    uint32_t row_count;
    _Alignas(ROW_WORD) char bytes[];
};

typedef struct {
    Lookup base;
    Lookup *inner;
    LookupCacheSpec spec;
    Arena arena;
    RowCodec key_codec, row_codec;
    size_t width;   /* Of the table. */
    IndexList kept; /* The columns in demand, which are the fields of `row_codec`. */
    Entry **buckets;
    size_t bucket_count, entry_count;
    int64_t weight;
    TAILQ_HEAD(, Entry) by_use; /* Least recently used first. */
} Cache;

enum { FIRST_BUCKET_COUNT = 1024 };

static int64_t weight_of(const Entry *entry) {
    return MAX(entry->row_count, 1);
}

/* The link that points to a key's entry, or else the one that ends its bucket. */
static Entry **link_to(const Cache *cache, Str key, uint64_t hash) {
    Entry **link = &cache->buckets[hash & (cache->bucket_count - 1)];
    while (*link &&
           ((*link)->hash != hash || !str_equal((Str){(*link)->bytes, (*link)->key_size}, key)))
        link = &(*link)->next_in_bucket;
    return link;
}

static void rehash(Cache *cache, size_t bucket_count) {
    free(cache->buckets);
    cache->buckets = NEW_ARRAY(Entry *, bucket_count);
    cache->bucket_count = bucket_count;
    Entry *entry;
    TAILQ_FOREACH(entry, &cache->by_use, by_use) {
        Entry **bucket = &cache->buckets[entry->hash & (bucket_count - 1)];
        entry->next_in_bucket = *bucket;
        *bucket = entry;
    }
}

static void forget(Cache *cache, Entry *entry) {
    *link_to(cache, (Str){entry->bytes, entry->key_size}, entry->hash) = entry->next_in_bucket;
    TAILQ_REMOVE(&cache->by_use, entry, by_use);
    cache->weight -= weight_of(entry);
    cache->entry_count--;
    free(entry);
}

static bool has_expired(const Cache *cache, const Entry *entry, int64_t now_ms) {
    const LookupCacheSpec *spec = &cache->spec;
    return (spec->expire_after_write_ms &&
            now_ms - entry->written_ms >= spec->expire_after_write_ms) ||
           (spec->expire_after_access_ms &&
            now_ms - entry->used_ms >= spec->expire_after_access_ms);
}

/* Runs before a batch, never during one, since its answers point into the entries. */
static void trim(Cache *cache, int64_t now_ms) {
    for (Entry *oldest = TAILQ_FIRST(&cache->by_use), *next; oldest; oldest = next) {
        bool overfull = cache->spec.max_rows && cache->weight > cache->spec.max_rows;
        if (!overfull && !has_expired(cache, oldest, now_ms)) return;
        next = TAILQ_NEXT(oldest, by_use);
        forget(cache, oldest);
    }
}

static const Entry *recall(Cache *cache, Str key, int64_t now_ms) {
    Entry *entry = *link_to(cache, key, hash_bytes(key));
    if (!entry) return NULL;
    if (has_expired(cache, entry, now_ms)) {
        forget(cache, entry);
        return NULL;
    }
    entry->used_ms = now_ms;
    TAILQ_REMOVE(&cache->by_use, entry, by_use);
    TAILQ_INSERT_TAIL(&cache->by_use, entry, by_use);
    return entry;
}

/* Of a key that has no entry. NULL for a miss that is not kept. */
static const Entry *remember(Cache *cache, Str key, const Str *rows, Range range, int64_t now_ms) {
    if (!range.count && !cache->spec.keeps_misses) return NULL;
    uint64_t hash = hash_bytes(key);
    Entry **link = link_to(cache, key, hash);
    size_t rows_size = 0;
    for (size_t i = 0; i < range.count; i++) rows_size += rows[range.start + i].size;
    Entry *entry = *link = memory_alloc(sizeof *entry + key.size + rows_size + READ_PADDING);
    *entry = (Entry){.hash = hash,
                     .written_ms = now_ms,
                     .used_ms = now_ms,
                     .key_size = key.size,
                     .row_count = range.count};
    char *end = mempcpy(entry->bytes, key.data, key.size);
    for (size_t i = range.start; i < range.start + range.count; i++)
        end = mempcpy(end, rows[i].data, rows[i].size);
    TAILQ_INSERT_TAIL(&cache->by_use, entry, by_use);
    cache->weight += weight_of(entry);
    if (++cache->entry_count > cache->bucket_count) rehash(cache, cache->bucket_count * 2);
    return entry;
}

static const Str *encode_found(const Cache *cache, Arena *arena, const Batch *found) {
    if (!found->rows) return NULL;
    Column *columns = ARENA_ARRAY(arena, Column, cache->kept.count);
    for (size_t i = 0; i < cache->kept.count; i++)
        columns[i] = found->columns[cache->kept.items[i]];
    return row_encode(arena, &cache->row_codec, columns, selection_of_range(arena, 0, found->rows));
}

static Found decode_answers(const Cache *cache, Arena *arena, const Entry **answers, size_t count) {
    Range *matches = ARENA_ARRAY(arena, Range, count);
    uint32_t total = 0;
    for (size_t key = 0; key < count; key++) {
        matches[key] = (Range){total, answers[key] ? answers[key]->row_count : 0};
        total += matches[key].count;
    }
    const char **rows = ARENA_ARRAY(arena, const char *, total);
    for (size_t key = 0; key < count; key++) {
        if (!answers[key]) continue;
        const char *row = answers[key]->bytes + answers[key]->key_size;
        for (size_t i = 0; i < matches[key].count; i++) {
            rows[matches[key].start + i] = row;
            row += row_at(&cache->row_codec, row).size;
        }
    }
    const Column *decoded = row_decode(arena, &cache->row_codec, rows, total);
    Column *columns = ARENA_ARRAY(arena, Column, cache->width);
    for (size_t i = 0; i < cache->kept.count; i++) columns[cache->kept.items[i]] = decoded[i];
    return (Found){{.rows = total, .column_count = cache->width, .columns = columns}, matches};
}

/* Answers the unknown keys, asking for each only once. */
static Status fetch(Cache *cache, const Batch *keys, const Str *encoded, Selection unknown,
                    Arena *arena, const Entry **answers, Error *err) {
    const uint32_t *firsts = first_equals(arena, encoded, unknown);
    uint32_t *asked = arena_alloc(arena, unknown.count * sizeof *asked);
    size_t count = 0;
    for (size_t i = 0; i < unknown.count; i++)
        if (firsts[i] == unknown.rows[i]) asked[count++] = firsts[i];
    Batch distinct = batch_take(arena, keys, NULL, (Selection){asked, count});
    Found found;
    if (cache->inner->find(cache->inner, &distinct, arena, &found, err) != OK) {
        if (err->has_row) err->row = asked[err->row];
        return err->status;
    }
    int64_t now_ms = clock_steady_ms();
    const Str *rows = encode_found(cache, arena, &found.rows);
    for (size_t i = 0; i < count; i++)
        answers[asked[i]] = remember(cache, encoded[asked[i]], rows, found.matches[i], now_ms);
    for (size_t i = 0; i < unknown.count; i++) answers[unknown.rows[i]] = answers[firsts[i]];
    return OK;
}

static Status cache_find(Lookup *lookup, const Batch *keys, Arena *arena, Found *out, Error *err) {
    Cache *cache = (Cache *)lookup;
    int64_t now_ms = clock_steady_ms();
    trim(cache, now_ms);
    const Str *encoded = row_encode(arena, &cache->key_codec, keys->columns,
                                    selection_of_range(arena, 0, keys->rows));
    const Entry **answers = ARENA_ARRAY(arena, const Entry *, keys->rows);
    uint32_t *unknown = arena_alloc(arena, keys->rows * sizeof *unknown);
    size_t count = 0;
    for (size_t key = 0; key < keys->rows; key++) {
        answers[key] = recall(cache, encoded[key], now_ms);
        if (!answers[key]) unknown[count++] = (uint32_t)key;
    }
    if (count) TRY(fetch(cache, keys, encoded, (Selection){unknown, count}, arena, answers, err));
    *out = decode_answers(cache, arena, answers, keys->rows);
    return OK;
}

static void cache_close(Lookup *lookup) {
    Cache *cache = (Cache *)lookup;
    for (Entry *entry = TAILQ_FIRST(&cache->by_use), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, by_use);
        free(entry);
    }
    cache->inner->close(cache->inner);
    free(cache->buckets);
    arena_free(&cache->arena);
    free(cache);
}

static RowCodec codec_of(Arena *arena, const Type *row, const IndexList *columns) {
    const Type **types = ARENA_ARRAY(arena, const Type *, columns->count);
    for (size_t i = 0; i < columns->count; i++) types[i] = row->fields[columns->items[i]].type;
    return row_codec(arena, types, columns->count, true);
}

Status lookup_open(const Connector *connector, const TableFacts *facts, const Type *row,
                   const Demand *demand, const ConnectorContext *context, Lookup **out,
                   Error *err) {
    TRY(connector->open_lookup(facts->config, context, demand, out, err));
    if (!facts->cache.enabled) return OK;
    Cache *cache = NEW(Cache);
    *cache = (Cache){.base = {cache_find, cache_close},
                     .inner = *out,
                     .spec = facts->cache,
                     .width = row->field_count};
    for (size_t i = 0; i < row->field_count; i++)
        if (demand_needed(demand_field(demand, i))) LIST_PUSH(&cache->arena, &cache->kept, i);
    cache->key_codec = codec_of(&cache->arena, row, &facts->lookup_keys);
    cache->row_codec = codec_of(&cache->arena, row, &cache->kept);
    TAILQ_INIT(&cache->by_use);
    rehash(cache, FIRST_BUCKET_COUNT);
    *out = &cache->base;
    return OK;
}
