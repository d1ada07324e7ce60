/* kafka_latency.c: how long records take from one topic to another, or through one.
 *
 *     kafka_latency SERVERS FROM TO RATE WARM_UP_S MEASURED_S
 *
 * Writes RATE records a second to FROM, once a first one has come out of TO. Prints the median and
 * the 99th percentile, in milliseconds, of those after the warm-up. All of them must arrive.
 */
#include "kafka_clients.h"

#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SENT_FIELD "\"sent_us\":"

enum { TICK_US = 1000, US_PER_S = 1000000 };

static const char *const reading[] = {"enable.auto.commit",
                                      "false",
                                      "enable.auto.offset.store",
                                      "false",
                                      "fetch.wait.max.ms",
                                      "100",
                                      "queued.min.messages",
                                      "10000000",
                                      NULL};
static const char *const writing[] = {"linger.ms", "1", "queue.buffering.max.messages", "10000000",
                                      NULL};

typedef struct {
    rd_kafka_t *producer;
    rd_kafka_topic_t *topic;
    long rate, unmeasured, measured, arrived;
    int64_t began_us; /* Earlier records are not of this trial. */
    int64_t *delays_us;
} Trial;

static int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * US_PER_S + now.tv_nsec / 1000;
}

/* A record that is not measured has no time. */
static void send_record(const Trial *trial, long id, int64_t sent_us) {
    char text[160];
    int size =
        snprintf(text, sizeof text,
                 "{\"id\":%ld," SENT_FIELD "%lld,\"page\":\"https://example.com/items/%ld\"}", id,
                 (long long)sent_us, id);
    require(!rd_kafka_produce(trial->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, text,
                              (size_t)size, NULL, 0, NULL),
            "the broker does not keep up");
}

static void *send_paced(void *argument) {
    const Trial *trial = argument;
    long total = trial->unmeasured + trial->measured;
    int64_t began_us = now_us();
    for (long sent = 0; sent < total; usleep(TICK_US)) {
        int64_t tick_us = now_us();
        for (; sent < total && sent < (tick_us - began_us) * trial->rate / US_PER_S; sent++)
            send_record(trial, sent, sent < trial->unmeasured ? 0 : tick_us);
        rd_kafka_poll(trial->producer, 0);
    }
    return NULL;
}

static void take_record(rd_kafka_message_t *message, void *opaque) {
    Trial *trial = opaque;
    require(!message->err, rd_kafka_err2str(message->err));
    const char *field = memmem(message->payload, message->len, SENT_FIELD, strlen(SENT_FIELD));
    require(field, "a record has lost its time");
    int64_t sent_us = strtoll(field + strlen(SENT_FIELD), NULL, 10);
    if (sent_us < trial->began_us) return;
    require(trial->arrived < trial->measured, "a record came twice");
    trial->delays_us[trial->arrived++] = now_us() - sent_us;
}

static void receive(Trial *trial, rd_kafka_queue_t *queue) {
    require(rd_kafka_consume_callback_queue(queue, PATIENCE_MS, take_record, trial) > 0,
            "records do not arrive");
}

static int compare_delays(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

int main(int count, char **arguments) {
    require(count == 7, "usage: kafka_latency SERVERS FROM TO RATE WARM_UP_S MEASURED_S");
    Trial trial = {.began_us = now_us(), .rate = strtol(arguments[4], NULL, 10)};
    trial.unmeasured = trial.rate * strtol(arguments[5], NULL, 10);
    trial.measured = trial.rate * strtol(arguments[6], NULL, 10);
    require(trial.measured > 0, "there is nothing to measure");
    trial.delays_us = calloc((size_t)trial.measured, sizeof *trial.delays_us);
    trial.topic =
        open_topic(RD_KAFKA_PRODUCER, arguments[1], arguments[2], writing, &trial.producer);
    rd_kafka_t *consumer = NULL;
    rd_kafka_topic_t *to =
        open_topic(RD_KAFKA_CONSUMER, arguments[1], arguments[3], reading, &consumer);
    rd_kafka_queue_t *queue = start_reading(consumer, to);

    send_record(&trial, -1, 0);
    receive(&trial, queue);
    pthread_t sender;
    require(!pthread_create(&sender, NULL, send_paced, &trial), "no thread can start");
    while (trial.arrived < trial.measured) receive(&trial, queue);
    pthread_join(sender, NULL);

    qsort(trial.delays_us, (size_t)trial.measured, sizeof *trial.delays_us, compare_delays);
    int64_t median_us = trial.delays_us[trial.measured / 2];
    int64_t tail_us = trial.delays_us[trial.measured * 99 / 100];
    printf("%.2f %.2f\n", (double)median_us / 1000, (double)tail_us / 1000);
    fflush(stdout);
    _Exit(EXIT_SUCCESS); /* The clients' threads are still running. */
}
