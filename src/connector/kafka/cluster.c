#include "connector/kafka/cluster.h"

#include "base/clock.h"

/* How long news of a topic may take to reach the broker that is asked. */
enum { PROPAGATION_MS = 1000, CREATION_MS = 5000 };

Status cluster_connect(Client *client, const ClientConfig *config, const ConnectorContext *context,
                       const char *group, bool stable_only, Error *err) {
    const Setting extra[] = {
        {.key = "group.id", .value = group},
        {.key = "isolation.level", .value = stable_only ? "read_committed" : NULL},
        {0},
    };
    TRY(client_open(client, config, context, ROLE_QUERY, extra, err));
    return client_reach(client, err);
}

const char *cluster_id(Client *client, Arena *arena) {
    char *id = rd_kafka_clusterid(client->handle, 0);
    const char *copy = arena_cstr(arena, str_of(id ? id : ""));
    rd_kafka_mem_free(client->handle, id);
    return copy;
}

typedef struct {
    rd_kafka_topic_t *topic; /* NULL asks for all of them. */
    int64_t missing_after_ms;
    const rd_kafka_metadata_t *answer;
} TopicQuery;

static rd_kafka_resp_err_t request_topics(Client *client, void *argument, int timeout_ms) {
    TopicQuery *query = argument;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, !query->topic, query->topic, &query->answer, timeout_ms);
    if (code || !query->topic) return code;
    code = query->answer->topic_cnt ? query->answer->topics[0].err
                                    : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
        clock_steady_ms() >= query->missing_after_ms)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    if (code) {
        rd_kafka_metadata_destroy(query->answer);
        query->answer = NULL;
    }
    return code;
}

static void free_metadata(void *metadata) {
    rd_kafka_metadata_destroy(metadata);
}

/* The answer lives as long as the arena. */
static Status describe_topics(Client *client, TopicQuery *query, Arena *arena, Error *err) {
    const char *task = query->topic
                           ? arena_printf(arena, "use topic %s", rd_kafka_topic_name(query->topic))
                           : "list Kafka's topics";
    Status status = client_ask(client, task, request_topics, query, err);
    if (query->answer) arena_defer(arena, free_metadata, (void *)query->answer);
    return status;
}

static const rd_kafka_metadata_topic_t *find_topic(const rd_kafka_metadata_t *metadata,
                                                   const char *name) {
    for (int i = 0; i < metadata->topic_cnt; i++)
        if (!metadata->topics[i].err && strcmp(metadata->topics[i].topic, name) == 0)
            return &metadata->topics[i];
    return NULL;
}

static Status fail_missing(Client *client, const char *name, Arena *arena, Error *err) {
    TopicQuery all = {0};
    TRY(describe_topics(client, &all, arena, err));
    Nearest nearest = {.wanted = name};
    for (int i = 0; i < all.answer->topic_cnt; i++)
        nearest_offer(&nearest, all.answer->topics[i].topic);
    bool embedded = client->config->embedded;
    error_describe(err, ERR_IO, NO_SPAN, "topic %s does not exist on %s", name,
                   embedded ? "the embedded broker" : client->config->servers);
    if (embedded) error_hint(err, "that broker starts empty: INSERT into the topic first");
    if (nearest.best) error_hint(err, "did you mean '%s'?", nearest.best);
    return ERR_IO;
}

static void add_partitions(Arena *arena, const rd_kafka_metadata_topic_t *topic,
                           PartitionList *out) {
    const char *name = arena_cstr(arena, str_of(topic->topic));
    for (int i = 0; i < topic->partition_cnt; i++)
        LIST_PUSH(arena, out, partition_make(name, topic->partitions[i].id));
}

static Status list_named(Client *client, const char *name, Arena *arena, PartitionList *out,
                         Error *err) {
    TopicQuery query = {.missing_after_ms = clock_steady_ms() + PROPAGATION_MS};
    /* The embedded broker would create a topic that it is asked about by name. */
    if (!client->config->embedded) query.topic = rd_kafka_topic_new(client->handle, name, NULL);
    Status status = describe_topics(client, &query, arena, err);
    if (query.topic) rd_kafka_topic_destroy(query.topic);
    TRY(status);
    const rd_kafka_metadata_topic_t *topic = find_topic(query.answer, name);
    if (!topic) return fail_missing(client, name, arena, err);
    add_partitions(arena, topic, out);
    return OK;
}

Status cluster_list(Client *client, const Topics *topics, Arena *arena, PartitionList *out,
                    Error *err) {
    *out = (PartitionList){0};
    for (size_t i = 0; i < topics->names.count; i++)
        TRY(list_named(client, topics->names.items[i], arena, out, err));
    if (topics->pattern) {
        TopicQuery all = {0};
        TRY(describe_topics(client, &all, arena, err));
        for (int i = 0; i < all.answer->topic_cnt; i++)
            if (topics_include(topics, str_of(all.answer->topics[i].topic)))
                add_partitions(arena, &all.answer->topics[i], out);
    }
    partitions_sort(out);
    return OK;
}

Status cluster_describe_topic(Client *client, rd_kafka_topic_t *topic, Arena *arena,
                              const rd_kafka_metadata_topic_t **out, Error *err) {
    const char *name = rd_kafka_topic_name(topic);
    TopicQuery query = {.topic = topic, .missing_after_ms = clock_steady_ms() + CREATION_MS};
    TRY(describe_topics(client, &query, arena, err));
    *out = find_topic(query.answer, name);
    if (*out && (*out)->partition_cnt) return OK;
    Status status = fail_missing(client, name, arena, err);
    if (!*err->hint) error_hint(err, "create it; this broker does not do so on its own");
    return status;
}

/* Only a leader can answer this, at the address that it advertises. */
Status cluster_reach_leader(Client *client, const char *name, Error *err) {
    Partition first = partition_make(name, 0);
    return cluster_find_time(client, &(PartitionList){&first, 1, 1}, RD_KAFKA_OFFSET_END,
                             &first.end, err);
}

rd_kafka_topic_partition_list_t *cluster_offset_list(const PartitionList *list, const char *note) {
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new((int)list->count);
    for (size_t i = 0; i < list->count; i++) {
        const Partition *partition = &list->items[i];
        rd_kafka_topic_partition_t *entry =
            rd_kafka_topic_partition_list_add(offsets, partition->topic, partition->id);
        entry->offset = partition->next;
        if (!note || !*note) continue;
        entry->metadata_size = strlen(note);
        entry->metadata =
            memcpy(rd_kafka_mem_malloc(NULL, entry->metadata_size), note, entry->metadata_size);
    }
    return offsets;
}

/* A question about each partition of a list. The answers keep the list's order. */
typedef struct {
    const PartitionList *list;
    int64_t time_ms; /* Or one of librdkafka's logical offsets. */
    rd_kafka_resp_err_t (*call)(rd_kafka_t *, rd_kafka_topic_partition_list_t *, int);
    rd_kafka_topic_partition_list_t *answers;
} OffsetQuery;

static rd_kafka_resp_err_t request_offsets(Client *client, void *argument, int timeout_ms) {
    OffsetQuery *query = argument;
    if (query->answers) rd_kafka_topic_partition_list_destroy(query->answers);
    rd_kafka_topic_partition_list_t *answers = cluster_offset_list(query->list, NULL);
    query->answers = answers;
    if (!answers->cnt) return RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int i = 0; i < answers->cnt; i++) answers->elems[i].offset = query->time_ms;
    rd_kafka_resp_err_t code = query->call(client->handle, answers, timeout_ms);
    for (int i = 0; !code && i < answers->cnt; i++) code = answers->elems[i].err;
    return code;
}

Status cluster_find_time(Client *client, const PartitionList *list, int64_t time_ms,
                         int64_t *offsets, Error *err) {
    OffsetQuery query = {list, time_ms, rd_kafka_offsets_for_times, NULL};
    Status status = client_ask(client, "look up offsets", request_offsets, &query, err);
    for (size_t i = 0; status == OK && i < list->count; i++) {
        int64_t found = query.answers->elems[i].offset;
        offsets[i] = found < 0 ? list->items[i].end : found;
    }
    rd_kafka_topic_partition_list_destroy(query.answers);
    return status;
}

/* The protocol asks for the two ends of a partition as two special times. */
Status cluster_read_ends(Client *client, PartitionList *list, Error *err) {
    int64_t *firsts = NEW_ARRAY(int64_t, 2 * list->count + 1), *ends = firsts + list->count;
    Status status = cluster_find_time(client, list, RD_KAFKA_OFFSET_BEGINNING, firsts, err);
    if (status == OK) status = cluster_find_time(client, list, RD_KAFKA_OFFSET_END, ends, err);
    for (size_t i = 0; status == OK && i < list->count; i++) {
        list->items[i].first = firsts[i];
        list->items[i].end = ends[i];
    }
    free(firsts);
    return status;
}

Status cluster_read_committed(Client *client, Arena *arena, PartitionList *list, Error *err) {
    OffsetQuery query = {list, RD_KAFKA_OFFSET_INVALID, rd_kafka_committed, NULL};
    Status status = client_ask(client, "read the group's offsets", request_offsets, &query, err);
    for (size_t i = 0; status == OK && i < list->count; i++) {
        const rd_kafka_topic_partition_t *answer = &query.answers->elems[i];
        list->items[i].committed = MAX(answer->offset, NO_OFFSET);
        if (answer->metadata_size)
            list->items[i].commit_note =
                arena_cstr(arena, (Str){answer->metadata, answer->metadata_size});
    }
    rd_kafka_topic_partition_list_destroy(query.answers);
    return status;
}

static void on_commit(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                      rd_kafka_topic_partition_list_t *offsets, void *opaque) {
    (void)handle;
    Client *client = opaque;
    for (int i = 0; !code && offsets && i < offsets->cnt; i++) code = offsets->elems[i].err;
    client->commit_error = code;
    client->commits_pending--;
}

void cluster_commit_later(Client *client, const PartitionList *list, const char *note) {
    if (!list->count) return;
    rd_kafka_topic_partition_list_t *offsets = cluster_offset_list(list, note);
    client->commit_error =
        rd_kafka_commit_queue(client->handle, offsets, client->events, on_commit, client);
    if (!client->commit_error) client->commits_pending++;
    rd_kafka_topic_partition_list_destroy(offsets);
}

typedef struct {
    const PartitionList *list;
    const char *note;
    bool sent;
} Commit;

/* An earlier commit must end first, or its retry could overwrite this one. */
static rd_kafka_resp_err_t request_commit(Client *client, void *argument, int timeout_ms) {
    Commit *commit = argument;
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    while (client->commits_pending || !commit->sent) {
        if (!client->commits_pending) {
            cluster_commit_later(client, commit->list, commit->note);
            commit->sent = true;
            continue;
        }
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (left_ms <= 0) return RD_KAFKA_RESP_ERR__TIMED_OUT;
        rd_kafka_poll(client->handle, (int)left_ms);
    }
    commit->sent = false;
    return client->commit_error;
}

Status cluster_commit(Client *client, const PartitionList *list, const char *note, Error *err) {
    Commit commit = {list, note, false};
    return client_ask(client, "commit offsets to the group", request_commit, &commit, err);
}
