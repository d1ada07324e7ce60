#include "runtime/distributed/journal.h"

#include "state/pages.h"

enum { RECORD_STATE = 0, MOST_PIECES = 1 << 20 };

/* One reading of the log. */
typedef struct {
    Journal *journal;
    LIST(Buffer) pieces;
    Arena arena;
    int64_t record_offset; /* Of the newest record's first piece; NO_OFFSET if there is none. */
} Replay;

static Status fail_damaged(const Journal *journal, Error *err) {
    const Partition *at = &journal->link->feeds[TOPIC_STATE].at;
    error_context(err, "the state in topic %s partition %d is damaged", at->topic, at->id);
    error_hint(err, "only weir may write to that topic or remove its records; start over after "
                    "`weir state delete`");
    return err->status;
}

static Status take_record(void *context, int64_t offset, Str key_bytes, Str value, Error *err) {
    Replay *replay = context;
    PageKey key = {0};
    if (key_bytes.size == sizeof key) memcpy(&key, key_bytes.data, sizeof key);
    bool is_piece = key.state == RECORD_STATE;
    if (key_bytes.size != sizeof key || key.line > WHOLE_PAGE ||
        key.page >= (is_piece ? MOST_PIECES : HEAP_MAX_PAGES) ||
        (!is_piece && value.data && value.size != page_key_size(key)))
        return error_set(err, ERR_DATA, NO_SPAN, "offset %lld is not weir's", (long long)offset);
    if (!is_piece) {
        PagePlace cache = cache_pages(&replay->journal->cache);
        return cache.put(cache.context, key, value.data, err);
    }
    while (replay->pieces.count <= key.page)
        LIST_PUSH(&replay->arena, &replay->pieces, (Buffer){0});
    replay->pieces.items[key.page].size = 0;
    buffer_add(&replay->pieces.items[key.page], value);
    if (key.page == 0) replay->record_offset = offset;
    return OK;
}

/* Pieces that an earlier, longer record left behind lie past the end that this one gives. */
static Status read_record(const Replay *replay, Arena *arena, ShardRecord *out, Error *err) {
    Buffer joined = {0};
    for (size_t i = 0; i < replay->pieces.count; i++)
        buffer_add(&joined, buffer_view(&replay->pieces.items[i]));
    Reader reader = {.rest = arena_str(arena, buffer_view(&joined))};
    buffer_free(&joined);
    TRY(link_read_version(replay->journal->link, TOPIC_STATE, &reader, err));
    Str checkpoint = reader_str(&reader);
    out->inbox = reader_str(&reader);
    if (reader.damaged) return error_set(err, ERR_DATA, NO_SPAN, "the shard's record is not whole");
    return checkpoint_decode(arena, checkpoint, "of the shard", &out->checkpoint, err);
}

static Status load(Replay *replay, Pipeline *pipeline, int64_t from, Arena *arena,
                   const ShardRecord **out, Error *err) {
    Journal *journal = replay->journal;
    TRY(link_replay(journal->link, TOPIC_STATE, from, take_record, replay, err));
    if (replay->record_offset == NO_OFFSET) return OK;
    ShardRecord *record = ARENA_NEW(arena, ShardRecord);
    TRY(read_record(replay, arena, record, err));
    TRY(pipeline_restore_state(pipeline, &(StartingPoint){0}, err));
    TRY(page_log_restore(&journal->pages, pipeline->state, record->checkpoint.manifest,
                         cache_pages(&journal->cache), err));
    *out = record;
    return cache_set_offset(&journal->cache, replay->record_offset, err);
}

static Status load_from(Journal *journal, Pipeline *pipeline, int64_t from, Arena *arena,
                        const ShardRecord **out, Error *err) {
    Replay replay = {.journal = journal, .record_offset = NO_OFFSET};
    Status status = load(&replay, pipeline, from, arena, out, err);
    for (size_t i = 0; i < replay.pieces.count; i++) buffer_free(&replay.pieces.items[i]);
    arena_free(&replay.arena);
    return status;
}

Status journal_restore(Journal *journal, Link *link, Pipeline *pipeline, Arena *arena,
                       const ShardRecord **out, Error *err) {
    *out = NULL;
    journal->link = link;
    TRY(cache_open(&journal->cache, link->site->layout->cache_folder, link->shard.index, err));
    int64_t cached = cache_offset(&journal->cache);
    Status status = cached ? load_from(journal, pipeline, cached, arena, out, err) : OK;
    if (*out || (status != OK && status != ERR_DATA)) return status;

    state_store_free(pipeline->state);
    pipeline->state = NULL;
    page_log_free(&journal->pages);
    TRY(cache_empty(&journal->cache, err));
    status = load_from(journal, pipeline, 0, arena, out, err);
    /* To start as if for the first time would write everything again. */
    if (status == OK && !*out && link->feeds[TOPIC_STATE].at.first > 0)
        status = error_set(err, ERR_DATA, NO_SPAN, "the shard's record has been deleted");
    return status == ERR_DATA ? fail_damaged(journal, err) : status;
}

static Status send_keyed(Journal *journal, PageKey key, Str value, Error *err) {
    journal->cache_is_behind = true;
    return link_send(journal->link, TOPIC_STATE, journal->link->shard.index,
                     (Str){(const char *)&key, sizeof key}, value, err);
}

static Status send_page(void *context, PageKey key, const char *bytes, Error *err) {
    return send_keyed(context, key, (Str){bytes, bytes ? page_key_size(key) : 0}, err);
}

static Status send_pieces(Journal *journal, Error *err) {
    Str rest = buffer_view(&journal->record);
    for (uint32_t piece = 0; rest.size; piece++) {
        size_t size = MIN(rest.size, journal->link->site->piece_bytes);
        TRY(send_keyed(journal, (PageKey){RECORD_STATE, .page = piece}, (Str){rest.data, size},
                       err));
        rest = str_from(rest, size);
    }
    return OK;
}

/* Without a time or a number, the record of a shard that stands still stays the same. */
static Buffer encode_record(ShardRecord record) {
    Buffer checkpoint = {0}, bytes = {0};
    record.checkpoint.time_ms = record.checkpoint.barrier.number = 0;
    checkpoint_encode(&record.checkpoint, &checkpoint);
    buffer_put_int(&bytes, TOPIC_FORMAT_VERSION);
    buffer_put_str(&bytes, buffer_view(&checkpoint));
    buffer_put_str(&bytes, record.inbox);
    buffer_free(&checkpoint);
    return bytes;
}

Status journal_send(Journal *journal, StateStore *state, ShardRecord record, bool anyway,
                    Error *err) {
    Buffer summary = {0};
    Status status = page_log_write(
        &journal->pages, state, (PagePlace){.put = send_page, .context = journal}, &summary, err);
    record.checkpoint.manifest = buffer_view(&summary);
    Buffer bytes = encode_record(record);
    bool changed = !str_equal(buffer_view(&bytes), buffer_view(&journal->record));
    buffer_free(&summary);
    buffer_free(&journal->record);
    journal->record = bytes;
    return status == OK && (changed || anyway) ? send_pieces(journal, err) : status;
}

Status journal_refresh_cache(Journal *journal, const StateStore *state, int64_t offset,
                             Error *err) {
    TRY(page_log_mirror(&journal->pages, state, cache_pages(&journal->cache), err));
    journal->cache_is_behind = false;
    return cache_set_offset(&journal->cache, offset, err);
}

void journal_close(Journal *journal) {
    page_log_free(&journal->pages);
    cache_close(&journal->cache);
    buffer_free(&journal->record);
}
