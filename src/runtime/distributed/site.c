#include "runtime/distributed/site.h"

#include "connector/kafka/admin.h"
#include "connector/kafka/cluster.h"
#include "runtime/savepoint.h"

#include <inttypes.h>

enum {
    MOST_REPLICAS = 3,
    RECORD_OVERHEAD = 1024, /* For its key, the heads of its batch, and failed compression. */
    SMALLEST_MESSAGE = 8192,
    LARGEST_PIECE = 256 << 10,
    QUEUED_MESSAGES = 3, /* Of the greatest size. Each shard has a queue, and a commit fills it. */
};

/* A topic that the user has made must agree with ours in all but these. Only closed segments are
 * compacted or freed, so they are kept small. */
#define SMALL_SEGMENTS                                                                             \
    {.key = "segment.bytes", .value = "67108864"}, {                                               \
        .key = "segment.ms", .value = "600000"                                                     \
    }

static const Setting compacted[] = {
    {.key = "cleanup.policy", .value = "compact"}, SMALL_SEGMENTS, {0}};
/* Nothing may expire unread: each shard trims its own partition. */
static const Setting trimmed[] = {
    {.key = "cleanup.policy", .value = "delete"},
    {.key = "retention.ms", .value = "-1"},
    {.key = "retention.bytes", .value = "-1"},
    SMALL_SEGMENTS,
    {0},
};

Status site_connect(Site *site, const Job *job, Error *err) {
    *site = (Site){.job = job, .layout = job->layout, .seed_id = ""};
    pthread_mutex_init(&site->seed_lock, NULL);
    site->context = (ConnectorContext){
        .reporter = &job->host->reporter,
        .stopping = &job->host->stopping,
        .checkpoint_interval_ms = job->layout->commit_interval_ms,
    };
    return cluster_connect(&site->cluster, site->layout->client, &site->context, site->layout->name,
                           false, err);
}

static const char *setting_of(const Properties *settings, const char *key) {
    const Property *found = properties_find(settings, key);
    return found ? found->value : "";
}

static Status check_settings(Site *site, const char *topic, const Setting *policy,
                             int64_t *message_bytes, Error *err) {
    Properties settings;
    TRY(admin_read_settings(&site->cluster, topic, &site->arena, &settings, err));
    for (; policy->key; policy++) {
        const char *actual = setting_of(&settings, policy->key);
        if (strcmp(actual, policy->value) == 0 ||
            str_starts_with(str_of(policy->key), STR("segment.")))
            continue;
        error_describe(
            err, ERR_IO, NO_SPAN,
            "topic %s has the %s '%s', under which Kafka would remove records that the job needs",
            topic, policy->key, actual);
        error_hint(err, "set it to '%s'", policy->value);
        return ERR_IO;
    }
    int64_t limit = strtoll(setting_of(&settings, "max.message.bytes"), NULL, 10);
    *message_bytes = MIN(*message_bytes, limit);
    if (*message_bytes >= SMALLEST_MESSAGE) return OK;
    error_describe(err, ERR_IO, NO_SPAN,
                   "a message to topic %s may have only %" PRId64 " bytes, and weir needs %d",
                   topic, *message_bytes, SMALLEST_MESSAGE);
    error_hint(err, "raise its max.message.bytes, and 'properties.max.request.size'");
    return ERR_IO;
}

static Status ensure_topic(Site *site, InternalTopic which, int64_t *message_bytes, Error *err) {
    const char *topic = site->layout->topics[which];
    const Setting *settings = which == TOPIC_SHUFFLE ? trimmed : compacted;
    size_t partitions = which == TOPIC_JOB ? 1 : site->layout->shard_count;
    TopicSize size;
    TRY(admin_find_topic(&site->cluster, topic, &size, err));
    if (!size.partitions) {
        TRY(admin_create_topic(&site->cluster, topic, partitions, MIN(size.brokers, MOST_REPLICAS),
                               settings, err));
        TRY(admin_await_topic(&site->cluster, topic, &size, err));
    }
    if (size.partitions == partitions || which == TOPIC_JOB)
        return check_settings(site, topic, settings, message_bytes, err);
    error_describe(err, ERR_IO, site->job->plan->span,
                   "this job has %zu shard%s, as topic %s has partitions, and cannot change to %zu",
                   size.partitions, plural(size.partitions), topic, partitions);
    error_hint(err,
               "SET 'weir.distributed.shards' = '%zu', or start over after `weir state delete`",
               size.partitions);
    return ERR_IO;
}

static Status check_state_is_there(Site *site, Error *err) {
    const char *const *topics = site->layout->topics;
    TopicSize job, state;
    TRY(admin_find_topic(&site->cluster, topics[TOPIC_JOB], &job, err));
    TRY(admin_find_topic(&site->cluster, topics[TOPIC_STATE], &state, err));
    if (!job.partitions || state.partitions) return OK;
    error_describe(err, ERR_IO, site->job->plan->span,
                   "this job has run before, but its state is gone with topic %s",
                   topics[TOPIC_STATE]);
    error_hint(err, "start over after `weir state delete`");
    return ERR_IO;
}

static int64_t queued_kbytes(const ClientConfig *given) {
    int64_t message_bytes = client_config_number(given, ROLE_PRODUCE, "message.max.bytes");
    return MIN(client_config_number(given, ROLE_PRODUCE, "queue.buffering.max.kbytes"),
               QUEUED_MESSAGES * MAX(message_bytes >> 10, 1024));
}

static void derive_client(Site *site, int64_t message_bytes) {
    const ClientConfig *given = site->layout->client;
    Arena *arena = &site->arena;
    int64_t room = message_bytes - message_bytes / 64 - RECORD_OVERHEAD;
    site->piece_bytes = (size_t)MIN(room - RECORD_OVERHEAD, LARGEST_PIECE);
    int64_t asked = client_config_number(given, ROLE_PRODUCE, "batch.size");
    const Setting needed[] = {
        {"batch.size", arena_printf(arena, "%" PRId64, asked ? MIN(asked, room) : room),
         ROLE_PRODUCE},
        {"queue.buffering.max.kbytes", arena_printf(arena, "%" PRId64, queued_kbytes(given)),
         ROLE_PRODUCE},
        {"acks", "all", ROLE_PRODUCE},
        {"retries", "2147483647", ROLE_PRODUCE},
        {"enable.idempotence", "true", ROLE_PRODUCE},
        {"isolation.level", "read_committed", ROLE_FETCH},
    };
    site->client = *given;
    site->client.settings = (SettingList){0};
    for (size_t i = 0; i < given->settings.count; i++)
        LIST_PUSH(arena, &site->client.settings, given->settings.items[i]);
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        LIST_PUSH(arena, &site->client.settings, needed[i]);
}

/* The job's newest checkpoint as one process, if it has one to resume from; else NULL. */
static Status find_own_checkpoint(Site *site, const char **path, Error *err) {
    const char *folder = site->layout->own_folder;
    CheckpointFiles files = {0};
    if (folder) TRY(job_folder_list(&site->arena, folder, &files, err));
    if (!files.count || files.items[0].stage == STAGE_ENDED) return OK;
    bool running = job_folder_is_locked(folder);
    *path = job_folder_path(&site->arena, folder, files.items[0]);
    if (!running && files.items[0].stage == STAGE_COMPLETE) return OK;
    error_describe(err, ERR_IO, site->job->plan->span,
                   "this job %s as a single process, with its checkpoints in %s",
                   running ? "is running" : "was ended in the middle of a commit", folder);
    error_hint(err, "%sstop it with SIGTERM first",
               running ? "" : "run it without --distributed, and ");
    return ERR_IO;
}

static Status find_seed(Site *site, Error *err) {
    const char *path = site->job->plan->settings->recovery_path;
    if (!path) TRY(find_own_checkpoint(site, &path, err));
    if (!path) return OK;
    Checkpoint *checkpoint = ARENA_NEW(&site->arena, Checkpoint);
    TRY(savepoint_read(&site->arena, path, checkpoint, &site->seed.folder, err));
    site->seed.checkpoint = checkpoint;
    site->seed.is_savepoint = true;
    site->seed_id = savepoint_id(&site->arena, checkpoint);
    return OK;
}

Status site_prepare(Site *site, Error *err) {
    TRY(check_state_is_there(site, err));
    int64_t message_bytes =
        client_config_number(site->layout->client, ROLE_PRODUCE, "message.max.bytes");
    for (InternalTopic which = 0; which < INTERNAL_TOPICS; which++)
        if (layout_has_topic(site->layout, which))
            TRY(ensure_topic(site, which, &message_bytes, err));
    derive_client(site, message_bytes);
    site->seed_failure.status = find_seed(site, &site->seed_failure);
    return OK;
}

void site_close(Site *site) {
    membership_leave(&site->membership);
    client_close(&site->cluster);
    pthread_mutex_destroy(&site->seed_lock);
    arena_free(&site->arena);
}
