/* kafka_clients.h: bare librdkafka clients for the benchmark. Any failure ends the program. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdlib.h>

enum { PATIENCE_MS = 120000 };

static inline void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "%s\n", otherwise);
    _Exit(EXIT_FAILURE);
}

static inline void check_delivery(rd_kafka_t *client, const rd_kafka_message_t *report,
                                  void *opaque) {
    (void)client, (void)opaque;
    require(!report->err, rd_kafka_err2str(report->err));
}

/* `settings` are keys and values by turns, and then NULL. */
static inline rd_kafka_topic_t *open_topic(rd_kafka_type_t type, const char *servers,
                                           const char *name, const char *const *settings,
                                           rd_kafka_t **client) {
    char cause[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    require(!rd_kafka_conf_set(conf, "bootstrap.servers", servers, cause, sizeof cause), cause);
    require(!rd_kafka_conf_set(conf, "socket.nagle.disable", "true", cause, sizeof cause), cause);
    for (; *settings; settings += 2)
        require(!rd_kafka_conf_set(conf, settings[0], settings[1], cause, sizeof cause), cause);
    if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf, check_delivery);
    *client = rd_kafka_new(type, conf, cause, sizeof cause);
    require(*client, cause);
    return rd_kafka_topic_new(*client, name, NULL);
}

static inline int count_partitions(rd_kafka_t *client, rd_kafka_topic_t *topic) {
    const rd_kafka_metadata_t *metadata = NULL;
    require(!rd_kafka_metadata(client, 0, topic, &metadata, PATIENCE_MS), "no broker answers");
    int count = metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    require(count > 0, "the topic does not exist");
    return count;
}

/* The records of all partitions, from their starts. */
static inline rd_kafka_queue_t *start_reading(rd_kafka_t *client, rd_kafka_topic_t *topic) {
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    for (int partition = count_partitions(client, topic); partition-- > 0;)
        rd_kafka_consume_start_queue(topic, partition, RD_KAFKA_OFFSET_BEGINNING, queue);
    return queue;
}
