/* kafka_ceiling.c: moves records through librdkafka as weir does, and never looks into one.
 *
 *     kafka_ceiling read  SERVERS COUNT FROM      reads so many records
 *     kafka_ceiling write SERVERS COUNT FROM TO   writes FROM's first records over and over
 *     kafka_ceiling copy  SERVERS COUNT FROM TO   does both
 */
#include "kafka_clients.h"

#include <string.h>

enum { REQUEST_BYTES = 900000, REQUEST_RECORDS = 8000 };

static const char *const reading[] = {"check.crcs",
                                      "true",
                                      "enable.auto.commit",
                                      "false",
                                      "enable.auto.offset.store",
                                      "false",
                                      "message.max.bytes",
                                      "1000",
                                      "fetch.max.bytes",
                                      "1048576",
                                      "fetch.wait.max.ms",
                                      "100",
                                      "queued.min.messages",
                                      "8192",
                                      "queued.max.messages.kbytes",
                                      "2048",
                                      NULL};
static const char *const writing[] = {"transactional.id", "ceiling", NULL};

typedef struct {
    size_t count, size;
    rd_kafka_message_t records[REQUEST_RECORDS];
    char bytes[REQUEST_BYTES];
} Request;

typedef struct {
    long wanted, read, written;
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    int partitions;
    size_t turn;
    Request requests[2]; /* One is filled while the other is in flight. */
} Mover;

static void send_request(Mover *mover, Request *request) {
    require(!rd_kafka_flush(mover->producer, PATIENCE_MS), "records were not delivered");
    int partition = (int)(mover->turn++ % (size_t)mover->partitions), count = (int)request->count;
    require(rd_kafka_produce_batch(mover->topic, partition, 0, request->records, count) == count,
            "records were refused");
    mover->written += count;
}

static void take_record(rd_kafka_message_t *message, void *opaque) {
    Mover *mover = opaque;
    require(!message->err && message->len <= REQUEST_BYTES, "a record cannot be read");
    if (mover->read == mover->wanted) return;
    mover->read++;
    if (!mover->producer) return;
    Request *request = &mover->requests[mover->turn % 2];
    if (request->count == REQUEST_RECORDS || request->size + message->len > REQUEST_BYTES) {
        send_request(mover, request);
        request = &mover->requests[mover->turn % 2];
        request->count = request->size = 0;
    }
    char *copy = memcpy(request->bytes + request->size, message->payload, message->len);
    request->records[request->count++] = (rd_kafka_message_t){.payload = copy, .len = message->len};
    request->size += message->len;
}

static void read_records(Mover *mover, const char *servers, const char *name) {
    rd_kafka_t *consumer = NULL;
    rd_kafka_topic_t *topic = open_topic(RD_KAFKA_CONSUMER, servers, name, reading, &consumer);
    rd_kafka_queue_t *queue = start_reading(consumer, topic);
    while (mover->read < mover->wanted) {
        require(rd_kafka_consume_callback_queue(queue, PATIENCE_MS, take_record, mover) > 0,
                "the topic has too few records");
        /* This wakes a broker's thread that rests on a full queue: see src/connector/kafka. */
        rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(consumer, "", ""));
    }
}

static void write_records(Mover *mover, char **arguments, long count, bool repeats) {
    mover->topic =
        open_topic(RD_KAFKA_PRODUCER, arguments[2], arguments[5], writing, &mover->producer);
    mover->partitions = count_partitions(mover->producer, mover->topic);
    require(!rd_kafka_init_transactions(mover->producer, PATIENCE_MS) &&
                !rd_kafka_begin_transaction(mover->producer),
            "no transaction can begin");
    if (repeats && count > REQUEST_RECORDS) mover->wanted = REQUEST_RECORDS + 1;
    read_records(mover, arguments[2], arguments[4]);
    Request *last = &mover->requests[mover->turn % 2],
            *full = &mover->requests[1 - mover->turn % 2];
    send_request(mover, last);
    while (mover->written < count) {
        size_t left = (size_t)(count - mover->written);
        if (full->count > left) full->count = left;
        send_request(mover, full);
    }
    require(!rd_kafka_commit_transaction(mover->producer, PATIENCE_MS), "the commit failed");
}

int main(int count, char **arguments) {
    static Mover mover;
    require(count >= 5, "usage: kafka_ceiling read|write|copy SERVERS COUNT FROM [TO]");
    const char *mode = arguments[1];
    mover.wanted = strtol(arguments[3], NULL, 10);
    if (strcmp(mode, "read") == 0) {
        read_records(&mover, arguments[2], arguments[4]);
    } else {
        require(count == 6, "the topic to write to is missing");
        write_records(&mover, arguments, mover.wanted, strcmp(mode, "write") == 0);
    }
    _Exit(EXIT_SUCCESS); /* The clients' threads are still running. */
}
