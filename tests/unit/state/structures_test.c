/* The heap and what is built in it, each against a plain model. */
#include "state/index.h"
#include "state/support.h"
#include "state/timers.h"

static void blocks_never_overlap_and_their_pages_come_back(void **state) {
    enum { BLOCKS = 2000 };
    Heap *heap = site_claim(*state, "blocks");
    struct {
        Ref ref;
        size_t size;
    } blocks[BLOCKS] = {{0}};
    uint64_t seed = 1;
    for (size_t step = 0; step < 11 * BLOCKS; step++) {
        bool emptying = step >= 10 * BLOCKS;
        size_t i = emptying ? step % BLOCKS : (size_t)draw(&seed, BLOCKS);
        if (blocks[i].ref) {
            const uint8_t *bytes = heap_read(heap, blocks[i].ref);
            assert_int_equal(bytes[0], i % 251);
            assert_int_equal(memcmp(bytes, bytes + 1, blocks[i].size - 1), 0);
            heap_free(heap, blocks[i].ref, blocks[i].size);
            blocks[i].ref = 0;
        } else if (!emptying) {
            size_t size = 1 + draw(&seed, draw(&seed, 1000) ? 4 << draw(&seed, 13) : 5 << 20);
            blocks[i].ref = heap_alloc(heap, blocks[i].size = size);
            memset(heap_edit(heap, blocks[i].ref, size), (int)(i % 251), size);
        }
    }
    assert_in_range(heap->used_pages, 1, 28); /* The first page, and a slab per class. */
}

/* Few tags, zero among them, so that they collide; and runs that wrap around the end. */
static void a_scan_stops_where_a_plain_search_would(void **state) {
    (void)state;
    enum { MOST_SLOTS = 32, TAGS = 12 };
    uint64_t seed = 4;
    for (size_t round = 0; round < 20000; round++) {
        Slot slots[MOST_SLOTS + SCAN_SLOTS];
        uint32_t mask = (FEWEST_SLOTS << draw(&seed, 4)) - 1;
        for (size_t i = 0; i < COUNT_OF(slots); i++)
            slots[i] = (Slot)draw(&seed, TAGS) << SLOT_REF_BITS | (Slot)draw(&seed, 4) << 32 | 1;
        slots[draw(&seed, mask + 1)] = 0;
        uint64_t tag = (uint64_t)draw(&seed, TAGS);
        Scan scan = {slots, (uint32_t)draw(&seed, mask + 1), mask};
        uint32_t at = scan.at;
        while (slots[at] >> SLOT_REF_BITS && slots[at] >> SLOT_REF_BITS != tag)
            at = (at + 1) & mask;
        assert_int_equal(scan_stop(&scan, tag << SLOT_REF_BITS | 12345), slots[at]);
        assert_int_equal(scan.at, at);
    }
}

static const Str *encode_keys(Arena *arena, const RowCodec *codec, const int64_t *numbers,
                              size_t count) {
    Column column = column_flat(arena, codec->fields[0].type, count);
    for (size_t i = 0; i < count; i++) {
        if (type_is_text(column.type)) {
            COLUMN_VALUES(Str, &column)
            [i] = str_of(arena_printf(arena, "%0*d", (int)(numbers[i] % 40), (int)numbers[i]));
        } else {
            COLUMN_VALUES(int64_t, &column)[i] = numbers[i];
        }
    }
    return row_encode(arena, codec, &column, selection_of_range(arena, 0, count));
}

typedef struct {
    int64_t number, hits;
} Counter;

/* Counts random keys, and sometimes removes them. Returns the model's counts. */
static int64_t *count_keys(Heap *heap, const TableType *type, Table *table, int64_t key_range) {
    enum { ROWS = 500 };
    int64_t *hits = NEW_ARRAY(int64_t, key_range);
    uint64_t seed = 2;
    Arena arena = {0};
    for (int64_t done = 0; done < key_range * 2; done += ROWS) {
        arena_reset(&arena);
        int64_t numbers[ROWS];
        for (size_t i = 0; i < ROWS; i++) numbers[i] = draw(&seed, key_range);
        const Str *keys = encode_keys(&arena, type->key, numbers, ROWS);
        TableEntries found = table_upsert_in(&arena, heap, type, table, keys, ROWS);
        size_t added = 0;
        for (size_t i = 0; i < ROWS; i++) {
            Counter *counter = (Counter *)found.values[i];
            if (!hits[numbers[i]]) assert_int_equal(found.added.rows[added++], i);
            assert_int_equal(counter->hits, hits[numbers[i]]++);
            *counter = (Counter){numbers[i], counter->hits + 1};
        }
        assert_int_equal(found.added.count, added);
        for (size_t i = 0; type->removable && i < ROWS; i += 5) {
            if (hits[numbers[i]]) table_remove(heap, type, table, found.refs[i]);
            hits[numbers[i]] = 0;
        }
    }
    arena_free(&arena);
    return hits;
}

static void a_table_keeps_its_entries_in_order_of_arrival(void **state) {
    enum { KEYS = 150000 };
    Heap *heap = site_claim(*state, "table");
    Arena arena = {0};
    RowCodec codec = row_codec(&arena, (const Type *[]){&STRING_TYPE}, 1, true);
    TableType type = {&codec, sizeof(Counter), false};
    Table table = {0};
    int64_t *hits = count_keys(heap, &type, &table, KEYS);
    assert_int_equal(heap->entries, table_count(&table));

    uint64_t seed = 2;
    LogCursor cursor = log_begin(&table.entries);
    for (size_t i = 0; i < KEYS * 2; i++) {
        int64_t number = draw(&seed, KEYS);
        if (!hits[number]) continue;
        Counter expected = {number, hits[number]};
        assert_memory_equal(table_next(heap, &type, &cursor), &expected, sizeof expected);
        hits[number] = 0;
    }
    assert_null(table_next(heap, &type, &cursor));
    table_clear(heap, &table);
    assert_int_equal(heap->entries, 0);
    assert_in_range(heap->used_pages, 1, 28);
    free(hits);
    arena_free(&arena);
}

static void a_table_shrinks_as_its_entries_are_removed(void **state) {
    Heap *heap = site_claim(*state, "table");
    for (int64_t key_range = 10; key_range < 300000; key_range *= 160) {
        Arena arena = {0};
        RowCodec codec = row_codec(&arena, (const Type *[]){&BIGINT_TYPE}, 1, true);
        TableType type = {&codec, sizeof(Counter), true};
        Table table = {0};
        int64_t *hits = count_keys(heap, &type, &table, key_range);
        Arena scratch = {0};
        for (int64_t number = 0; number < key_range; number++) {
            arena_reset(&scratch);
            const Str *key = encode_keys(&scratch, &codec, &number, 1);
            TableEntries found = table_upsert_in(&scratch, heap, &type, &table, key, 1);
            assert_int_equal(((Counter *)found.values[0])->hits, hits[number]);
            table_remove(heap, &type, &table, found.refs[0]);
        }
        assert_int_equal(heap->entries, 0);
        assert_in_range(heap->used_pages, 1, 28);
        free(hits);
        arena_free(&scratch);
        arena_free(&arena);
    }
}

static void a_timeline_finds_the_neighbours_of_any_time(void **state) {
    enum { TIMES = 300 };
    Heap *heap = site_claim(*state, "timeline");
    Timeline timeline = {0};
    Ref nodes[TIMES] = {0};
    uint64_t seed = 3;
    for (size_t step = 0; step < 20000; step++) {
        int64_t time = draw(&seed, TIMES);
        Neighbours expected = {0};
        for (int64_t t = 0; t < TIMES && !expected.after; t++)
            if (nodes[t]) *(t <= time ? &expected.at_or_before : &expected.after) = nodes[t];
        Neighbours found = timeline_around(heap, timeline, time);
        assert_memory_equal(&found, &expected, sizeof found);
        assert_int_equal(timeline_find(heap, timeline, time), nodes[time]);
        if (nodes[time]) {
            timeline_unlink(heap, &timeline, nodes[time]);
            heap_free(heap, nodes[time], sizeof(TimelineNode));
            nodes[time] = 0;
        } else {
            nodes[time] = timeline_add(heap, &timeline, time, sizeof(TimelineNode));
        }
    }
}

static void timers_go_off_once_and_in_order(void **state) {
    typedef struct {
        Timer timer;
        int64_t time;
    } Waiter;
    Heap *heap = site_claim(*state, "timers");
    Timers timers = {0};
    uint64_t seed = 4;
    size_t waiting = 0;
    for (; waiting < 5000; waiting++) {
        Ref ref;
        Waiter *waiter = heap_new(heap, sizeof *waiter, &ref);
        waiter->time = draw(&seed, 1000) - 500;
        timers_set(heap, &timers, waiter->time, ref);
    }
    for (int64_t last = INT64_MIN, time; (time = timers_next_time(heap, &timers)) != INT64_MAX;
         last = time) {
        assert_true(time > last);
        for (Ref ref = timers_take_next(heap, &timers); ref;
             ref = HEAP_READ(Timer, heap, ref)->next) {
            assert_int_equal(HEAP_READ(Waiter, heap, ref)->time, time);
            waiting--;
        }
    }
    assert_int_equal(waiting, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SITE_TEST(blocks_never_overlap_and_their_pages_come_back),
        cmocka_unit_test(a_scan_stops_where_a_plain_search_would),
        SITE_TEST(a_table_keeps_its_entries_in_order_of_arrival),
        SITE_TEST(a_table_shrinks_as_its_entries_are_removed),
        SITE_TEST(a_timeline_finds_the_neighbours_of_any_time),
        SITE_TEST(timers_go_off_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
