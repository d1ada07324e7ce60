/* The page log: a log that keeps each key's newest record brings the state back, and no more. */
#include "state/page_log.h"
#include "state/support.h"

enum { MOST_PAGES = 2048, BLOCKS = 100, BLOCK_BYTES = 4 * HEAP_PAGE };

/* A compacted log of one state. */
typedef struct {
    char *pages[MOST_PAGES];
    size_t count, put_bytes;
} Kept;

static Status put(void *context, PageKey key, const char *bytes, Error *err) {
    (void)err;
    Kept *kept = context;
    assert_in_range(key.page, 0, MOST_PAGES - 1);
    kept->put_bytes += page_key_size(key);
    if (key.line != WHOLE_PAGE) {
        if (bytes)
            memcpy(kept->pages[key.page] + page_key_start(key) % HEAP_PAGE, bytes, LINE_BYTES);
        return OK;
    }
    kept->count += (bytes != NULL) - (kept->pages[key.page] != NULL);
    free(kept->pages[key.page]);
    kept->pages[key.page] = bytes ? memcpy(memory_alloc(HEAP_PAGE), bytes, HEAP_PAGE) : NULL;
    return OK;
}

static Status get(void *context, PageKey key, char *bytes, Error *err) {
    (void)err;
    const Kept *kept = context;
    if (kept->pages[key.page]) memcpy(bytes, kept->pages[key.page], HEAP_PAGE);
    return OK;
}

static void forget(Kept *kept) {
    for (size_t page = 0; page < MOST_PAGES; page++) free(kept->pages[page]);
}

static void write_changes(Site *site, PageLog *log, Kept *kept) {
    site->manifest.size = kept->put_bytes = 0;
    assert_ok(
        page_log_write(log, site->store, (PagePlace){put, get, kept}, &site->manifest, &site->err),
        &site->err);
}

static Status restore(Site *site, PageLog *log, Kept *from) {
    site_start_over(site);
    page_log_free(log);
    return page_log_restore(log, site->store, buffer_view(&site->manifest),
                            (PagePlace){put, get, from}, &site->err);
}

/* The root holds the blocks' refs. Each is filled with one byte; zero stands for no block. */
static void change_blocks(Heap *heap, uint8_t *fills, uint64_t *seed) {
    for (int64_t left = draw(seed, 40); left > 0; left--) {
        size_t index = (size_t)draw(seed, BLOCKS);
        Ref *ref = HEAP_EDIT(Ref, heap, HEAP_ROOT + index * sizeof(Ref));
        fills[index] = draw(seed, 3) ? (uint8_t)(1 + draw(seed, 255)) : 0;
        if (*ref && !fills[index]) heap_free(heap, *ref, BLOCK_BYTES);
        *ref = !fills[index] ? 0 : *ref ? *ref : heap_alloc(heap, BLOCK_BYTES);
        if (*ref) memset(heap_edit(heap, *ref, BLOCK_BYTES), fills[index], BLOCK_BYTES);
    }
}

static void state_comes_back_from_the_log_and_from_its_mirror(void **state) {
    Site *site = *state;
    Kept kept = {0}, mirror = {0};
    PageLog log = {0};
    uint8_t fills[BLOCKS] = {0};
    uint64_t seed = 1;
    Heap *heap = site_claim(site, "blocks");
    for (size_t round = 0; round < 60; round++) {
        change_blocks(heap, fills, &seed);
        write_changes(site, &log, &kept);
        assert_int_equal(kept.count, heap->used_pages);
        if (round % 3) continue;
        assert_ok(page_log_mirror(&log, site->store, (PagePlace){put, get, &mirror}, &site->err),
                  &site->err);
        assert_ok(restore(site, &log, round % 2 ? &kept : &mirror), &site->err);
        heap = site_claim(site, "blocks");
        for (size_t i = 0; i < BLOCKS; i++) {
            Ref ref = HEAP_READ(Ref, heap, HEAP_ROOT)[i];
            assert_int_equal(ref ? HEAP_READ(uint8_t, heap, ref)[BLOCK_BYTES - 1] : 0, fills[i]);
        }
        heap_edit(heap, HEAP_ROOT, 1);
        write_changes(site, &log, &kept);
        assert_int_equal(kept.put_bytes, 0);
    }
    *HEAP_EDIT(uint8_t, heap, HEAP_PAGE - LINE_BYTES) = 1;
    write_changes(site, &log, &kept);
    assert_int_equal(kept.put_bytes, LINE_BYTES);

    kept.pages[0][HEAP_PAGE - 1] ^= 1;
    assert_int_equal(restore(site, &log, &kept), ERR_DATA);
    kept.pages[0][HEAP_PAGE - 1] ^= 1;
    assert_ok(restore(site, &log, &kept), &site->err);
    state_store_drop_unclaimed(site->store);
    write_changes(site, &log, &kept);
    assert_int_equal(kept.count, 0);
    page_log_free(&log);
    forget(&kept);
    forget(&mirror);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SITE_TEST(state_comes_back_from_the_log_and_from_its_mirror)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
