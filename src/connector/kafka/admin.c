#include "connector/kafka/admin.h"

#include <stdio.h>

typedef struct Call Call;

/* One request of librdkafka's admin interface, about one thing. */
struct Call {
    void (*send)(rd_kafka_t *handle, const Call *call, const rd_kafka_AdminOptions_t *options,
                 rd_kafka_queue_t *queue);
    /* Takes in the answer, and gives the error that it holds for that thing. */
    rd_kafka_resp_err_t (*read)(const Call *call, rd_kafka_event_t *answer);
    rd_kafka_admin_op_t kind;
    rd_kafka_resp_err_t harmless;
    const char *name;
    void *subject; /* For `send`. */
    Arena *arena;  /* These two are for `read`. */
    void *out;
};

static rd_kafka_resp_err_t request_call(Client *client, void *argument, int timeout_ms) {
    const Call *call = argument;
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(client->handle, call->kind);
    rd_kafka_AdminOptions_set_request_timeout(options, timeout_ms, NULL, 0);
    rd_kafka_AdminOptions_set_operation_timeout(options, timeout_ms, NULL, 0);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client->handle);
    call->send(client->handle, call, options, queue);
    rd_kafka_event_t *answer = rd_kafka_queue_poll(queue, -1); /* A timeout is an answer too. */
    rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
    if (!code) code = call->read(call, answer);
    rd_kafka_event_destroy(answer);
    rd_kafka_queue_destroy(queue);
    rd_kafka_AdminOptions_destroy(options);
    return code == call->harmless ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

/* `verb` completes "cannot ... NAME". `right` is what an access rule must allow for it. */
static Status make_call(Client *client, Call call, const char *verb, const char *right,
                        Error *err) {
    char task[512];
    snprintf(task, sizeof task, "%s %s", verb, call.name);
    Status status = client_ask(client, task, request_call, &call, err);
    if (status != OK && client_was_denied(err))
        error_hint(err, "that needs the right %s on %s", right, call.name);
    return status;
}

typedef struct {
    rd_kafka_topic_t *topic;
    bool awaited;
    TopicSize size;
} SizeQuery;

static rd_kafka_resp_err_t request_size(Client *client, void *argument, int timeout_ms) {
    SizeQuery *query = argument;
    const rd_kafka_metadata_t *answer = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, 0, query->topic, &answer, timeout_ms);
    if (code) return code;
    code = answer->topic_cnt ? answer->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    query->size =
        (TopicSize){code ? 0 : (size_t)answer->topics[0].partition_cnt, (size_t)answer->broker_cnt};
    rd_kafka_metadata_destroy(answer);
    bool missing = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    return missing && !query->awaited ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

static Status find_topic(Client *client, const char *topic, bool awaited, TopicSize *out,
                         Error *err) {
    char task[320];
    snprintf(task, sizeof task, "use topic %s", topic);
    SizeQuery query = {.topic = rd_kafka_topic_new(client->handle, topic, NULL),
                       .awaited = awaited};
    Status status = client_ask(client, task, request_size, &query, err);
    rd_kafka_topic_destroy(query.topic);
    *out = query.size;
    return status;
}

Status admin_find_topic(Client *client, const char *topic, TopicSize *out, Error *err) {
    return find_topic(client, topic, false, out, err);
}

Status admin_await_topic(Client *client, const char *topic, TopicSize *out, Error *err) {
    return find_topic(client, topic, true, out, err);
}

static void send_creation(rd_kafka_t *handle, const Call *call,
                          const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue) {
    rd_kafka_CreateTopics(handle, &(rd_kafka_NewTopic_t *){call->subject}, 1, options, queue);
}

static rd_kafka_resp_err_t read_creation(const Call *call, rd_kafka_event_t *answer) {
    (void)call;
    return rd_kafka_topic_result_error(*rd_kafka_CreateTopics_result_topics(answer, &(size_t){0}));
}

Status admin_create_topic(Client *client, const char *topic, size_t partitions, size_t replicas,
                          const Setting *settings, Error *err) {
    rd_kafka_NewTopic_t *wanted =
        rd_kafka_NewTopic_new(topic, (int)partitions, (int)replicas, NULL, 0);
    for (; settings->key; settings++)
        rd_kafka_NewTopic_set_config(wanted, settings->key, settings->value);
    Call call = {send_creation,
                 read_creation,
                 RD_KAFKA_ADMIN_OP_CREATETOPICS,
                 RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS,
                 topic,
                 .subject = wanted};
    Status status = make_call(client, call, "create topic", "CREATE", err);
    rd_kafka_NewTopic_destroy(wanted);
    return status;
}

static void send_settings_query(rd_kafka_t *handle, const Call *call,
                                const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue) {
    rd_kafka_ConfigResource_t *topic =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, call->name);
    rd_kafka_DescribeConfigs(handle, &topic, 1, options, queue);
    rd_kafka_ConfigResource_destroy(topic);
}

static const char *own_text(const Call *call, const char *text) {
    return arena_cstr(call->arena, str_of(text ? text : ""));
}

static rd_kafka_resp_err_t read_settings(const Call *call, rd_kafka_event_t *answer) {
    size_t count = 0;
    const rd_kafka_ConfigResource_t *topic =
        *rd_kafka_DescribeConfigs_result_resources(answer, &count);
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topic, &count);
    for (size_t i = 0; i < count; i++)
        properties_set(call->arena, call->out,
                       (Property){.key = own_text(call, rd_kafka_ConfigEntry_name(entries[i])),
                                  .value = own_text(call, rd_kafka_ConfigEntry_value(entries[i]))});
    return rd_kafka_ConfigResource_error(topic);
}

Status admin_read_settings(Client *client, const char *topic, Arena *arena, Properties *out,
                           Error *err) {
    *out = (Properties){0};
    Call call = {send_settings_query, read_settings,  RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS,
                 .name = topic,       .arena = arena, .out = out};
    return make_call(client, call, "read the settings of topic", "DESCRIBE_CONFIGS", err);
}

static void send_trim(rd_kafka_t *handle, const Call *call, const rd_kafka_AdminOptions_t *options,
                      rd_kafka_queue_t *queue) {
    rd_kafka_DeleteRecords_t *records = rd_kafka_DeleteRecords_new(call->subject);
    rd_kafka_DeleteRecords(handle, &records, 1, options, queue);
    rd_kafka_DeleteRecords_destroy(records);
}

static rd_kafka_resp_err_t read_trim(const Call *call, rd_kafka_event_t *answer) {
    (void)call;
    return rd_kafka_DeleteRecords_result_offsets(answer)->elems[0].err;
}

Status admin_trim(Client *client, const Partition *partition, Error *err) {
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(ends, partition->topic, partition->id)->offset =
        partition->next;
    /* The leader has trimmed, and only its followers have yet to. */
    Call call = {send_trim,
                 read_trim,
                 RD_KAFKA_ADMIN_OP_DELETERECORDS,
                 RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                 partition->topic,
                 .subject = ends};
    Status status = make_call(client, call, "trim topic", "DELETE", err);
    rd_kafka_topic_partition_list_destroy(ends);
    return status;
}

static void send_topic_deletion(rd_kafka_t *handle, const Call *call,
                                const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue) {
    rd_kafka_DeleteTopic_t *topic = rd_kafka_DeleteTopic_new(call->name);
    rd_kafka_DeleteTopics(handle, &topic, 1, options, queue);
    rd_kafka_DeleteTopic_destroy(topic);
}

static rd_kafka_resp_err_t read_topic_deletion(const Call *call, rd_kafka_event_t *answer) {
    (void)call;
    return rd_kafka_topic_result_error(*rd_kafka_DeleteTopics_result_topics(answer, &(size_t){0}));
}

Status admin_delete_topic(Client *client, const char *topic, Error *err) {
    Call call = {send_topic_deletion, read_topic_deletion, RD_KAFKA_ADMIN_OP_DELETETOPICS,
                 RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, .name = topic};
    return make_call(client, call, "delete topic", "DELETE", err);
}

static rd_kafka_resp_err_t code_of(const rd_kafka_error_t *error) {
    return error ? rd_kafka_error_code(error) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void send_group_deletion(rd_kafka_t *handle, const Call *call,
                                const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue) {
    rd_kafka_DeleteGroup_t *group = rd_kafka_DeleteGroup_new(call->name);
    rd_kafka_DeleteGroups(handle, &group, 1, options, queue);
    rd_kafka_DeleteGroup_destroy(group);
}

static rd_kafka_resp_err_t read_group_deletion(const Call *call, rd_kafka_event_t *answer) {
    (void)call;
    return code_of(
        rd_kafka_group_result_error(*rd_kafka_DeleteGroups_result_groups(answer, &(size_t){0})));
}

Status admin_delete_group(Client *client, const char *group, Error *err) {
    Call call = {send_group_deletion, read_group_deletion, RD_KAFKA_ADMIN_OP_DELETEGROUPS,
                 RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND, .name = group};
    return make_call(client, call, "delete the group", "DELETE", err);
}

static void send_members_query(rd_kafka_t *handle, const Call *call,
                               const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue) {
    rd_kafka_DescribeConsumerGroups(handle, &(const char *){call->name}, 1, options, queue);
}

static rd_kafka_resp_err_t read_members(const Call *call, rd_kafka_event_t *answer) {
    const rd_kafka_ConsumerGroupDescription_t *group =
        *rd_kafka_DescribeConsumerGroups_result_groups(answer, &(size_t){0});
    rd_kafka_resp_err_t code = code_of(rd_kafka_ConsumerGroupDescription_error(group));
    GroupMembers *members = call->out;
    for (size_t i = 0; !code && i < rd_kafka_ConsumerGroupDescription_member_count(group); i++) {
        const rd_kafka_MemberDescription_t *member =
            rd_kafka_ConsumerGroupDescription_member(group, i);
        LIST_PUSH(call->arena, members,
                  {own_text(call, rd_kafka_MemberDescription_consumer_id(member)),
                   own_text(call, rd_kafka_MemberDescription_client_id(member)),
                   own_text(call, rd_kafka_MemberDescription_host(member))});
    }
    return code;
}

Status admin_list_members(Client *client, const char *group, Arena *arena, GroupMembers *out,
                          Error *err) {
    *out = (GroupMembers){0};
    Call call = {send_members_query,
                 read_members,
                 RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS,
                 RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND,
                 group,
                 .arena = arena,
                 .out = out};
    return make_call(client, call, "list the members of the group", "READ", err);
}
