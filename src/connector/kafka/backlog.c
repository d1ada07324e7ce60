#include "connector/kafka/backlog.h"

enum {
    SMALLEST_PARCEL_BYTES = 512,
    LARGEST_PARCEL_BYTES = 60 << 10, /* Unless one record takes more. */
    RECORDS_PER_CALL = 128,
    /* librdkafka begins a partition's next request while fewer records than this are in flight. */
    PIPELINED_RECORDS = 5,
    PASSING_NS = 300000, /* Time to pass records before their request leaves. */
    LONGEST_PACED_LINGER_NS = 5000000,
};

typedef int32_t Size; /* Negative for a null string. */

/* The sizes of a record's parts, whose bytes follow each other. An envelope is a timestamp, then
 * the name and the value of each header, each after its size. An empty one takes no bytes. */
typedef struct {
    Size key, value, envelope;
} Entry;

/* Consecutive records. Their bytes fill it from the front and their entries from the back, so that
 * passing them on does not bring the bytes into the cache again. */
struct Parcel {
    Backlog *backlog;
    Parcel *later;
    size_t capacity;
    char *filled, *passed;         /* The ends of the bytes... */
    Entry *entered, *passed_entry; /* ...and of the entries. */
    size_t undelivered;
    char bytes[];
};

static void free_oldest(Backlog *backlog) {
    Parcel *parcel = backlog->oldest;
    backlog->oldest = parcel->later;
    if (!parcel->later) backlog->newest = NULL;
    backlog->all->bytes -= parcel->capacity;
    free(parcel);
}

void backlog_free(Backlog *backlog) {
    while (backlog->oldest) free_oldest(backlog);
}

static Leader *find_leader(Backlogs *all, int32_t broker) {
    for (size_t i = 0; i < all->leaders.count; i++)
        if (all->leaders.items[i]->id == broker) return all->leaders.items[i];
    Leader *leader = arena_copy(all->arena, &(Leader){.id = broker}, sizeof *leader);
    LIST_PUSH(all->arena, &all->leaders, leader);
    return leader;
}

Backlog *backlog_new(Backlogs *all, rd_kafka_topic_t *topic, int32_t partition) {
    Backlog backlog = {all, topic, partition, .leader = find_leader(all, -1)};
    return arena_copy(all->arena, &backlog, sizeof backlog);
}

void backlog_set_leader(Backlog *backlog, int32_t broker) {
    backlog->leader->busy_partitions -= backlog->undelivered > 0;
    backlog->leader = find_leader(backlog->all, broker);
    backlog->leader->busy_partitions += backlog->undelivered > 0;
}

static bool is_empty(const Envelope *envelope) {
    return envelope->timestamp_ms == NO_TIMESTAMP && !envelope->header_count;
}

size_t backlog_size_of(const Outgoing *record) {
    const Envelope *envelope = &record->envelope;
    size_t size = sizeof(Entry) + record->key.size + record->value.size;
    if (LIKELY(is_empty(envelope))) return size;
    for (size_t i = 0; i < envelope->header_count; i++)
        size += 2 * sizeof(Size) + envelope->headers[i].name.size + envelope->headers[i].value.size;
    return size + sizeof envelope->timestamp_ms;
}

/* Parcels grow with the traffic, so that a thousand quiet partitions take little room. */
static Parcel *add_parcel(Backlog *backlog, size_t least_bytes) {
    size_t traffic = backlog->passed_bytes + backlog->waiting_bytes;
    size_t capacity =
        MIN(MAX(traffic, (size_t)SMALLEST_PARCEL_BYTES), (size_t)LARGEST_PARCEL_BYTES);
    capacity = MAX(capacity, least_bytes);
    capacity += -capacity % _Alignof(Entry);
    Parcel *parcel = memory_alloc(sizeof *parcel + capacity);
    Entry *end = (Entry *)(parcel->bytes + capacity);
    *parcel = (Parcel){backlog, NULL, capacity, parcel->bytes, parcel->bytes, end, end, 0};
    *(backlog->newest ? &backlog->newest->later : &backlog->oldest) = parcel;
    backlog->all->bytes += capacity;
    return backlog->newest = parcel;
}

static inline Size size_of(Str string) {
    return string.data ? (Size)string.size : -1;
}

static inline char *put_bytes(char *at, Str string) {
    return string.data ? mempcpy(at, string.data, string.size) : at;
}

static char *put_string(char *at, Str string) {
    return put_bytes(mempcpy(at, &(Size){size_of(string)}, sizeof(Size)), string);
}

static inline Str take_bytes(char **at, Size size) {
    if (size < 0) return (Str){0};
    *at += size;
    return (Str){*at - size, (size_t)size};
}

static Str take_string(char **at) {
    Size size;
    memcpy(&size, *at, sizeof size);
    *at += sizeof size;
    return take_bytes(at, size);
}

static char *put_envelope(char *at, const Envelope *envelope) {
    at = mempcpy(at, &envelope->timestamp_ms, sizeof envelope->timestamp_ms);
    for (size_t i = 0; i < envelope->header_count; i++)
        at = put_string(put_string(at, envelope->headers[i].name), envelope->headers[i].value);
    return at;
}

void backlog_add(Backlog *backlog, const Outgoing *record, size_t size) {
    Parcel *parcel = backlog->newest;
    if (UNLIKELY(!parcel || size > (size_t)((char *)parcel->entered - parcel->filled)))
        parcel = add_parcel(backlog, size);
    if (!backlog->passing) backlog->passing = parcel;
    char *at = put_bytes(put_bytes(parcel->filled, record->key), record->value);
    parcel->filled = is_empty(&record->envelope) ? at : put_envelope(at, &record->envelope);
    *--parcel->entered =
        (Entry){size_of(record->key), size_of(record->value), (Size)(parcel->filled - at)};
    backlog->waiting_bytes += size;
    backlog->waiting_records++;
    backlog->all->records++;
}

static inline size_t entry_size(const Entry *entry) {
    return sizeof *entry + (size_t)(MAX(entry->key, 0) + MAX(entry->value, 0) + entry->envelope);
}

static bool is_paced(const Backlog *backlog) {
    return backlog->all->linger_ns <= LONGEST_PACED_LINGER_NS;
}

/* Whether the request takes so much more. Its first record may have any size. */
static bool fits(const Backlog *backlog, size_t records, size_t bytes) {
    if (!is_paced(backlog)) return true;
    records += backlog->passed_records;
    return records == 1 || (records <= backlog->all->request_records &&
                            backlog->passed_bytes + bytes <= backlog->all->request_bytes);
}

static void note_passed(Backlog *backlog, size_t records, size_t bytes) {
    Parcel *parcel = backlog->passing;
    parcel->passed += bytes - records * sizeof(Entry);
    parcel->passed_entry -= records;
    parcel->undelivered += records;
    if (parcel->passed_entry == parcel->entered) backlog->passing = parcel->later;
    backlog->waiting_bytes -= bytes;
    backlog->waiting_records -= records;
    backlog->passed_bytes += bytes;
    backlog->passed_records += records;
    if (records && !backlog->undelivered) backlog->leader->busy_partitions++;
    backlog->undelivered += records;
}

static rd_kafka_resp_err_t pass_with_envelope(Backlog *backlog, rd_kafka_t *handle) {
    const Entry *entry = backlog->passing->passed_entry - 1;
    char *at = backlog->passing->passed;
    Str key = take_bytes(&at, entry->key), value = take_bytes(&at, entry->value);
    const char *end = at + entry->envelope;
    int64_t timestamp_ms;
    memcpy(&timestamp_ms, at, sizeof timestamp_ms);
    at += sizeof timestamp_ms;
    rd_kafka_headers_t *headers = at < end ? rd_kafka_headers_new(1) : NULL;
    while (at < end) {
        Str name = take_string(&at), content = take_string(&at);
        rd_kafka_header_add(headers, name.data, (ssize_t)name.size, content.data,
                            (ssize_t)content.size);
    }
    rd_kafka_resp_err_t code = rd_kafka_producev(
        handle, RD_KAFKA_V_RKT(backlog->topic), RD_KAFKA_V_PARTITION(backlog->partition),
        RD_KAFKA_V_KEY(key.data, key.size), RD_KAFKA_V_VALUE((void *)value.data, value.size),
        RD_KAFKA_V_TIMESTAMP(MAX(timestamp_ms, 0)), /* Zero is the current time. */
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(backlog->passing), RD_KAFKA_V_END);
    if (!code) note_passed(backlog, 1, entry_size(entry));
    if (code && headers) rd_kafka_headers_destroy(headers);
    return code;
}

/* The call for many records spares each two readings of the clock, but takes no envelopes. */
static rd_kafka_resp_err_t pass_without_envelopes(Backlog *backlog) {
    Parcel *parcel = backlog->passing;
    rd_kafka_message_t messages[RECORDS_PER_CALL];
    size_t bytes_before[RECORDS_PER_CALL + 1];
    size_t count = 0, bytes = bytes_before[0] = 0;
    char *at = parcel->passed;
    while (count < RECORDS_PER_CALL && parcel->passed_entry - count > parcel->entered) {
        const Entry *entry = parcel->passed_entry - count - 1;
        if (entry->envelope || !fits(backlog, count + 1, bytes + entry_size(entry))) break;
        Str key = take_bytes(&at, entry->key), value = take_bytes(&at, entry->value);
        messages[count] = (rd_kafka_message_t){.payload = (void *)value.data,
                                               .len = value.size,
                                               .key = (void *)key.data,
                                               .key_len = key.size,
                                               ._private = parcel};
        bytes_before[++count] = bytes += entry_size(entry);
    }
    /* Whatever fails one record of a size that is allowed fails all those after it. */
    size_t taken =
        (size_t)rd_kafka_produce_batch(backlog->topic, backlog->partition, 0, messages, (int)count);
    note_passed(backlog, taken, bytes_before[taken]);
    return taken < count ? messages[taken].err : RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* With more requests due than its connection takes, a broker's thread rests anyway, and it makes
 * larger requests the more records it has. */
static bool would_spin(const Backlog *backlog) {
    return is_paced(backlog) && backlog->undelivered >= PIPELINED_RECORDS &&
           backlog->leader->busy_partitions <= backlog->all->requests_in_flight + 1;
}

rd_kafka_resp_err_t backlog_pass(Backlog *backlog, rd_kafka_t *handle, int64_t now_ns) {
    if (!backlog->undelivered || now_ns >= backlog->leaves_at_ns) {
        if (would_spin(backlog)) return RD_KAFKA_RESP_ERR_NO_ERROR;
        backlog->passed_bytes = backlog->passed_records = 0;
        backlog->leaves_at_ns = now_ns + backlog->all->linger_ns - PASSING_NS;
    }
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (!code && backlog->passing) {
        const Entry *next = backlog->passing->passed_entry - 1;
        if (!fits(backlog, 1, entry_size(next))) break;
        code =
            next->envelope ? pass_with_envelope(backlog, handle) : pass_without_envelopes(backlog);
    }
    return code;
}

void backlog_settle(const rd_kafka_message_t *report) {
    Parcel *parcel = report->_private;
    Backlog *backlog = parcel->backlog;
    backlog->all->records--;
    if (!--backlog->undelivered) {
        backlog->passed_bytes = backlog->passed_records = 0;
        backlog->leader->busy_partitions--;
    }
    if (LIKELY(--parcel->undelivered)) return;
    while (backlog->oldest && backlog->oldest != backlog->passing && !backlog->oldest->undelivered)
        free_oldest(backlog);
}
