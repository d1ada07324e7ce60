#include "connector/kafka/fetcher.h"

#define STRINGIFY(number) #number
#define TEXT_OF(macro) STRINGIFY(macro)

/* Fetching rests once the queue holds this much. A queued record costs 300 bytes of its own. */
#define QUEUED_RECORDS 8192
#define QUEUED_KBYTES 2048

enum { CHUNK_RECORDS = 1024, CHUNK_BYTES = 512 << 10, MOST_HELD_CHUNKS = 48 };
enum { KEY_LINE_BYTES = 128 * CHUNK_RECORDS };
enum { MOST_EARLY_CHUNKS = 8 }; /* With fewer in use, a preview may drain the queue. */

/* Copies of records, of any partitions, that are freed together. */
typedef struct Chunk Chunk;
/* Room in which values or keys lie like the lines of a file, which a decoder scans in one go. */
typedef struct {
    char *next, *end;
} Lines;

struct Chunk {
    Arena arena;
    size_t count, bytes;
    int64_t *offsets;
    Str *values, *keys;
    Envelope *envelopes;
    char *line_room; /* CHUNK_BYTES for the values, and then KEY_LINE_BYTES. */
    Lines value_lines, key_lines;
    size_t users;
    Chunk *next_spare;
};

typedef struct Run Run;
struct Run {
    Fetched fetched;
    Chunk *chunk; /* The run lives in its arena. */
    Run *later;
    size_t value_bytes;
    bool is_waiting, was_previewed;
};

/* The opaque value of a librdkafka topic. */
typedef struct {
    rd_kafka_topic_t *handle;
    LIST(Feed *) feeds; /* By partition. */
} FetchedTopic;

struct Fetcher {
    Client client;
    rd_kafka_queue_t *queue;
    WantedParts parts;
    Arena arena;
    LIST(FetchedTopic *) topics;
    LIST(Feed *) resting; /* Stopped for being paused. */

    Run *oldest, **end; /* The runs that have not been handed out. */
    Run *growing;       /* The run that the next record may continue. */
    Chunk *filling;
    Chunk *lent; /* Of the run that was handed out last. */
    Chunk *spares;
    size_t chunks_in_use;
    size_t drained_count, drained_bytes; /* In the current visit to the queue. */
};

Status fetcher_open(const ClientConfig *config, const ConnectorContext *context, WantedParts parts,
                    Fetcher **out, Error *err) {
    static const Setting extra[] = {
        {.key = "queued.min.messages", .value = TEXT_OF(QUEUED_RECORDS)},
        {.key = "queued.max.messages.kbytes", .value = TEXT_OF(QUEUED_KBYTES)},
#if RD_KAFKA_VERSION >= 0x020200ff
        {.key = "fetch.queue.backoff.ms", .value = "1"},
#endif
        {0},
    };
    Fetcher *fetcher = NEW(Fetcher);
    Status status = client_open(&fetcher->client, config, context, ROLE_FETCH, extra, err);
    if (status != OK) {
        free(fetcher);
        return status;
    }
    fetcher->client.reached = true; /* By the source's other client. */
    fetcher->parts = parts;
    fetcher->end = &fetcher->oldest;
    fetcher->queue = rd_kafka_queue_new(fetcher->client.handle);
    client_wake_on(&fetcher->client, fetcher->queue);
    client_wake_on(&fetcher->client, fetcher->client.events);
    *out = fetcher;
    return OK;
}

static Chunk *take_chunk(Fetcher *fetcher) {
    Chunk *chunk = fetcher->spares ? fetcher->spares : NEW(Chunk);
    fetcher->spares = chunk->next_spare;
    fetcher->chunks_in_use++;
    Arena *arena = &chunk->arena;
    char *room = chunk->line_room;
    if (!room) room = memory_alloc(CHUNK_BYTES + KEY_LINE_BYTES + READ_PADDING);
    *chunk = (Chunk){.arena = *arena, .line_room = room, .users = 1};
    chunk->value_lines = (Lines){room, room + CHUNK_BYTES};
    chunk->key_lines = (Lines){room + CHUNK_BYTES, room + CHUNK_BYTES + KEY_LINE_BYTES};
    chunk->offsets = arena_alloc(arena, CHUNK_RECORDS * sizeof(int64_t));
    chunk->values = arena_alloc(arena, CHUNK_RECORDS * sizeof(Str));
    if (fetcher->parts.keys) chunk->keys = arena_alloc(arena, CHUNK_RECORDS * sizeof(Str));
    if (fetcher->parts.envelopes)
        chunk->envelopes = arena_alloc(arena, CHUNK_RECORDS * sizeof(Envelope));
    return chunk;
}

static void release_chunk(Fetcher *fetcher, Chunk *chunk) {
    if (!chunk || --chunk->users) return;
    fetcher->chunks_in_use--;
    if (chunk->bytes > 2 * CHUNK_BYTES) {
        arena_free(&chunk->arena); /* One huge record must not cost memory for good. */
    } else {
        arena_reset(&chunk->arena);
    }
    chunk->next_spare = fetcher->spares;
    fetcher->spares = chunk;
}

static void finish_filling(Fetcher *fetcher) {
    if (!fetcher->filling) return;
    fetcher->drained_bytes += fetcher->filling->bytes;
    release_chunk(fetcher, fetcher->filling);
    fetcher->filling = NULL;
    fetcher->growing = NULL;
}

static Run *unlink_run(Fetcher *fetcher, Run **link) {
    Run *run = *link;
    *link = run->later;
    run->is_waiting = false;
    if (!run->later) fetcher->end = link;
    return run;
}

static FetchedTopic *find_topic(Fetcher *fetcher, const char *name) {
    for (size_t i = fetcher->topics.count; i-- > 0;)
        if (strcmp(rd_kafka_topic_name(fetcher->topics.items[i]->handle), name) == 0)
            return fetcher->topics.items[i];
    FetchedTopic *topic = ARENA_NEW(&fetcher->arena, FetchedTopic);
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(fetcher->client.handle);
    rd_kafka_topic_conf_set_opaque(conf, topic);
    topic->handle = rd_kafka_topic_new(fetcher->client.handle, name, conf);
    LIST_PUSH(&fetcher->arena, &fetcher->topics, topic);
    return topic;
}

void fetcher_start(Fetcher *fetcher, Feed *feed) {
    FetchedTopic *topic = find_topic(fetcher, feed->at.topic);
    while (topic->feeds.count <= (size_t)feed->at.id)
        LIST_PUSH(&fetcher->arena, &topic->feeds, NULL);
    topic->feeds.items[feed->at.id] = feed;
    feed->topic = topic->handle;
    /* This call, unlike rd_kafka_assign, needs no group. It fails only for a negative number. */
    assert(feed->at.next >= 0);
    rd_kafka_consume_start_queue(feed->topic, feed->at.id, feed->at.next, fetcher->queue);
    feed->fetching = true;
}

void fetcher_stop(Fetcher *fetcher, Feed *feed) {
    if (!feed || !feed->fetching) return;
    rd_kafka_consume_stop(feed->topic, feed->at.id);
    feed->fetching = false;
    for (Run **link = &fetcher->oldest; *link;) {
        if ((*link)->fetched.feed == feed) {
            release_chunk(fetcher, unlink_run(fetcher, link)->chunk);
        } else {
            link = &(*link)->later;
        }
    }
}

int64_t fetcher_end(const Fetcher *fetcher, const Feed *feed) {
    /* To ask would make librdkafka create the topic, and without its opaque value. */
    if (!feed->topic) return MAX(feed->at.end, feed->at.next);
    int64_t first = NO_OFFSET, end = NO_OFFSET;
    rd_kafka_get_watermark_offsets(fetcher->client.handle, feed->at.topic, feed->at.id, &first,
                                   &end);
    return MAX(MAX(end, feed->at.end), feed->at.next);
}

void fetcher_close(Fetcher *fetcher) {
    if (!fetcher) return;
    rd_kafka_queue_io_event_enable(fetcher->queue, -1, NULL, 0);
    for (size_t t = 0; t < fetcher->topics.count; t++) {
        const FetchedTopic *topic = fetcher->topics.items[t];
        for (size_t i = 0; i < topic->feeds.count; i++)
            fetcher_stop(fetcher, topic->feeds.items[i]);
        rd_kafka_topic_destroy(topic->handle);
    }
    while (fetcher->oldest) release_chunk(fetcher, unlink_run(fetcher, &fetcher->oldest)->chunk);
    release_chunk(fetcher, fetcher->lent);
    for (Chunk *chunk; (chunk = fetcher->spares); free(chunk)) {
        fetcher->spares = chunk->next_spare;
        arena_free(&chunk->arena);
        free(chunk->line_room);
    }
    rd_kafka_queue_destroy(fetcher->queue);
    client_close(&fetcher->client);
    arena_free(&fetcher->arena);
    free(fetcher);
}

static Feed *feed_of(const rd_kafka_message_t *message) {
    const FetchedTopic *topic = message->rkt ? rd_kafka_topic_opaque(message->rkt) : NULL;
    bool known = topic && (size_t)message->partition < topic->feeds.count;
    return known ? topic->feeds.items[message->partition] : NULL;
}

static Run *begin_run(Fetcher *fetcher, const rd_kafka_message_t *message) {
    if (!fetcher->filling) fetcher->filling = take_chunk(fetcher);
    Chunk *chunk = fetcher->filling;
    size_t at = chunk->count;
    Run *run = ARENA_NEW(&chunk->arena, Run);
    run->fetched.feed = feed_of(message);
    run->fetched.records = (Records){.offsets = chunk->offsets + at,
                                     .values = chunk->values + at,
                                     .keys = chunk->keys ? chunk->keys + at : NULL,
                                     .envelopes = chunk->envelopes ? chunk->envelopes + at : NULL};
    run->chunk = chunk;
    run->is_waiting = true;
    chunk->users++;
    *fetcher->end = run;
    fetcher->end = &run->later;
    return run;
}

static COLD void take_event(Fetcher *fetcher, const rd_kafka_message_t *message) {
    Fetched *fetched = &begin_run(fetcher, message)->fetched;
    fetched->event = message->err;
    fetched->event_offset = message->offset;
    fetched->event_text =
        arena_cstr(&fetcher->filling->arena, str_of(rd_kafka_message_errstr(message)));
    fetcher->growing = NULL;
}

static inline Str copy_bytes(Chunk *chunk, const void *data, size_t size) {
    if (!data) return (Str){0};
    chunk->bytes += size;
    return (Str){memcpy(arena_alloc(&chunk->arena, size), data, size), size};
}

static inline Str copy_line(Chunk *chunk, Lines *lines, const void *data, size_t size) {
    if (UNLIKELY(!data || size >= (size_t)(lines->end - lines->next)))
        return copy_bytes(chunk, data, size);
    char *copy = memcpy(lines->next, data, size);
    copy[size] = '\n';
    lines->next += size + 1;
    chunk->bytes += size;
    return (Str){copy, size};
}

static void copy_headers(Chunk *chunk, const rd_kafka_message_t *message, Envelope *envelope) {
    rd_kafka_headers_t *theirs = NULL;
    if (rd_kafka_message_headers(message, &theirs) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    envelope->header_count = rd_kafka_header_cnt(theirs);
    Header *headers = ARENA_ARRAY(&chunk->arena, Header, envelope->header_count);
    for (size_t i = 0; i < envelope->header_count; i++) {
        const char *name = "";
        const void *value = NULL;
        size_t size = 0;
        rd_kafka_header_get_all(theirs, i, &name, &value, &size);
        headers[i] =
            (Header){copy_bytes(chunk, name, strlen(name)), copy_bytes(chunk, value, size)};
    }
    envelope->headers = headers;
}

static Envelope copy_envelope(const Fetcher *fetcher, const rd_kafka_message_t *message) {
    rd_kafka_timestamp_type_t type = RD_KAFKA_TIMESTAMP_NOT_AVAILABLE;
    Envelope envelope = {.timestamp_ms = rd_kafka_message_timestamp(message, &type),
                         .leader_epoch = -1};
    envelope.timestamp_type = (int)type;
#if RD_KAFKA_VERSION >= 0x020100ff
    envelope.leader_epoch = rd_kafka_message_leader_epoch(message);
#endif
    if (fetcher->parts.headers) copy_headers(fetcher->filling, message, &envelope);
    return envelope;
}

static void take_message(rd_kafka_message_t *message, void *opaque) {
    Fetcher *fetcher = opaque;
    fetcher->drained_count++;
    if (UNLIKELY(message->err)) {
        take_event(fetcher, message);
        return;
    }
    Run *run = fetcher->growing;
    if (UNLIKELY(!run || run->fetched.feed->at.id != message->partition ||
                 run->fetched.feed->topic != message->rkt))
        run = fetcher->growing = begin_run(fetcher, message);
    size_t in_run = run->fetched.records.count;
    if (UNLIKELY(stamps_want(&run->fetched.stamps, in_run)))
        stamps_add(&run->fetched.stamps, in_run, rd_kafka_message_timestamp(message, NULL));
    if (++run->fetched.records.count == fetcher->client.context->batch_rows)
        fetcher->growing = NULL;

    Chunk *chunk = fetcher->filling;
    size_t at = chunk->count++;
    run->value_bytes += message->len;
    chunk->offsets[at] = message->offset;
    chunk->values[at] = copy_line(chunk, &chunk->value_lines, message->payload, message->len);
    if (chunk->keys)
        chunk->keys[at] = copy_line(chunk, &chunk->key_lines, message->key, message->key_len);
    if (chunk->envelopes) chunk->envelopes[at] = copy_envelope(fetcher, message);
    if (UNLIKELY(chunk->count == CHUNK_RECORDS || chunk->bytes >= CHUNK_BYTES))
        finish_filling(fetcher);
}

/* Before librdkafka 2.2, a broker's thread that finds the queue full sleeps for up to a second,
 * however soon it drains. Setting the credentials, to what they are, is the one call that wakes
 * those threads without sending a request. */
static void wake_brokers(const Fetcher *fetcher) {
    const Security *security = &fetcher->client.config->security;
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(
        fetcher->client.handle, security->username ? security->username : "",
        security->password ? security->password : ""));
}

/* Empties librdkafka's queue into runs, under one lock. False when it was empty already. */
static bool drain(Fetcher *fetcher) {
    fetcher->drained_count = fetcher->drained_bytes = 0;
    size_t served =
        (size_t)rd_kafka_consume_callback_queue(fetcher->queue, 0, take_message, fetcher);
    finish_filling(fetcher);
    /* Records of a stopped partition are served unseen, so their size is unknown. */
    bool maybe_full = served >= QUEUED_RECORDS || served != fetcher->drained_count ||
                      fetcher->drained_bytes >= QUEUED_KBYTES * 1000;
    if (RD_KAFKA_VERSION < 0x020200ff && maybe_full) wake_brokers(fetcher);
    return served > 0;
}

static bool is_held_back(const Run *run) {
    return run->fetched.feed && run->fetched.feed->split.paused;
}

/* Every run that is left belongs to a paused split. */
static void shed_held_runs(Fetcher *fetcher) {
    while (fetcher->chunks_in_use > MOST_HELD_CHUNKS && fetcher->oldest) {
        Feed *feed = fetcher->oldest->fetched.feed;
        fetcher_stop(fetcher, feed);
        LIST_PUSH(&fetcher->arena, &fetcher->resting, feed);
    }
}

static void restart_resting(Fetcher *fetcher) {
    for (size_t i = fetcher->resting.count; i-- > 0;) {
        Feed *feed = fetcher->resting.items[i];
        if (feed->split.paused) continue;
        fetcher_start(fetcher, feed);
        fetcher->resting.items[i] = fetcher->resting.items[--fetcher->resting.count];
    }
}

Status fetcher_next(Fetcher *fetcher, Fetched *out, Error *err) {
    release_chunk(fetcher, fetcher->lent);
    fetcher->lent = NULL;
    restart_resting(fetcher);
    do {
        for (Run **link = &fetcher->oldest; *link; link = &(*link)->later) {
            if (is_held_back(*link)) continue;
            const Run *run = unlink_run(fetcher, link);
            fetcher->lent = run->chunk;
            *out = run->fetched;
            return OK;
        }
        shed_held_runs(fetcher);
    } while (drain(fetcher));
    *out = (Fetched){0};
    return client_serve(&fetcher->client, 0, err);
}

const Fetched *fetcher_preview(Fetcher *fetcher, size_t least_bytes) {
    Run **link = &fetcher->oldest;
    do {
        for (; *link; link = &(*link)->later) {
            Run *run = *link;
            if (run->was_previewed || is_held_back(run) || run->value_bytes <= least_bytes)
                continue;
            run->was_previewed = true;
            run->chunk->users++;
            return &run->fetched;
        }
    } while (fetcher->chunks_in_use < MOST_EARLY_CHUNKS && drain(fetcher));
    return NULL;
}

void fetcher_end_preview(Fetcher *fetcher, const Fetched *run) {
    release_chunk(fetcher, ((const Run *)run)->chunk);
}

bool fetcher_will_give(const Fetched *run) {
    return ((const Run *)run)->is_waiting && !is_held_back((const Run *)run);
}
