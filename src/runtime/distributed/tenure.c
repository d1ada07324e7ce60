#include "runtime/distributed/tenure.h"

#include "base/clock.h"

#include <unistd.h>

enum { TIDY_INTERVAL_MS = 10000 };

static Status confirm_membership(Tenure *tenure, Error *err) {
    Link *link = &tenure->link;
    for (;;) {
        GroupMembers members;
        TRY(admin_list_members(&link->outlet.producer.client, link->site->layout->name,
                               &tenure->arena, &members, err));
        for (size_t i = 0; i < members.count; i++)
            if (strcmp(members.items[i].id, tenure->shard->member_id) == 0) return OK;
        TRY(link_pause(link, err)); /* The process will soon hear that it has lost the shard. */
    }
}

static Status open_operators(Tenure *tenure, const StartingPoint *from, Error *err) {
    Pipeline *pipeline = &tenure->pipeline;
    const Layout *layout = tenure->link.site->layout;
    pipeline->share = (KeyShard){tenure->shard->index, layout->shard_depth};
    pipeline->undivided = layout->stages.undivided;
    if (!pipeline->state) TRY(pipeline_restore_state(pipeline, from, err));
    TRY(pipeline_open_rest(pipeline, from, err));
    /* Elsewhere they must not answer the end of their input with rows. */
    for (size_t i = 0; tenure->shard->index && i < tenure->job.plan->nodes.count; i++)
        pipeline->operators[i]->satisfied |= layout->stages.undivided[i];
    return OK;
}

static Status open_first(Tenure *tenure, const char *seed_id, Error *err) {
    Site *site = tenure->shard->site;
    const Job *job = site->job;
    if (!*seed_id) {
        if (site->seed.checkpoint)
            report_warning(&job->host->reporter,
                           "%s shard %zu does not start from the checkpoint in %s, since the job "
                           "was begun without it",
                           job->title, tenure->shard->index, site->seed.folder);
        return open_operators(tenure, &(StartingPoint){0}, err);
    }
    if (strcmp(seed_id, site->seed_id) != 0) {
        error_describe(
            err, ERR_IO, job->plan->span,
            "shard %zu has yet to take its state from the checkpoint of the single process, "
            "which this machine does not have",
            tenure->shard->index);
        error_hint(err, "let the machine that has it run alone until every shard has started");
        return ERR_IO;
    }
    report_note(&job->host->reporter, "%s shard %zu takes its state from %s", job->title,
                tenure->shard->index, site->seed.folder);
    pthread_mutex_lock(&site->seed_lock);
    Status status = open_operators(tenure, &site->seed, err);
    const char *own = site->layout->own_folder;
    if (status == OK && own && access(own, F_OK) == 0)
        status = job_folder_set_moved(own, true, err);
    pthread_mutex_unlock(&site->seed_lock);
    return status;
}

static Status restore(Tenure *tenure, const JobRecord *job_record, Error *err) {
    Pipeline *pipeline = &tenure->pipeline;
    const ShardRecord *record = NULL;
    TRY(journal_restore(&tenure->journal, &tenure->link, pipeline, &tenure->arena, &record, err));
    TRY(record ? open_operators(tenure, &(StartingPoint){.checkpoint = &record->checkpoint}, err)
               : open_first(tenure, job_record->seed_id, err));
    const Checkpoint *from = record                 ? &record->checkpoint
                             : *job_record->seed_id ? tenure->link.site->seed.checkpoint
                                                    : NULL;
    tenure->had_finished = from && from->finished;
    tenure->outbox = outbox_open(&tenure->link, pipeline);
    tenure->inbox = inbox_open(&tenure->link, pipeline);
    return inbox_restore(tenure->inbox, record ? record->inbox : (Str){0}, err);
}

bool tenure_has_output(const Tenure *tenure) {
    return tenure->link.outlet.producer.sent != tenure->committed_records;
}

static Status send_state(Tenure *tenure, bool anyway, Error *err) {
    Buffer inbox = {0};
    inbox_save(tenure->inbox, &inbox);
    ShardRecord record = {tenure->coordinator.checkpoint, buffer_view(&inbox)};
    Status status = journal_send(&tenure->journal, tenure->pipeline.state, record, anyway, err);
    buffer_free(&inbox);
    return status;
}

/* The offsets only carry the generation, and show Kafka's tools how far the shard has read. */
static Status commit_transaction(Tenure *tenure, Error *err) {
    Link *link = &tenure->link;
    TRY(producer_flush(&link->outlet.producer, err));
    Partition partitions[] = {link->feeds[TOPIC_STATE].at, link->feeds[TOPIC_SHUFFLE].at};
    partitions[0].next = partitions[0].end;
    PartitionList offsets = {partitions, link->site->layout->stages.shuffles.count ? 2 : 1, 0};
    const char *note = tenure->coordinator.checkpoint.finished ? NOTE_FINISHED : NULL;
    /* A generation in which the process lacks the shard begins only after `revoked` is set. */
    rd_kafka_consumer_group_metadata_t *member = membership_credentials(&link->site->membership);
    Status status =
        tenure->shard->revoked || !member
            ? error_set(err, ERR_TRANSIENT, NO_SPAN, "the shard has gone to another process")
            : transactions_commit_offsets(&link->outlet.transactions, &offsets, note, member, err);
    if (member) rd_kafka_consumer_group_metadata_destroy(member);
    TRY(status);
    tenure->commits++;
    tenure->committed_records = link->outlet.producer.sent;
    return OK;
}

/* The job is right without it, so a failure is no reason to stop. */
static void trim_shuffle(Tenure *tenure) {
    const Partition *read = &tenure->link.feeds[TOPIC_SHUFFLE].at;
    if (read->next == tenure->trimmed_offset) return;
    Error failure;
    Status status = admin_trim(&tenure->link.outlet.producer.client, read, &failure);
    if (status == OK) tenure->trimmed_offset = read->next;
    if (status == ERR_IO && tally_add(&tenure->failed_trims))
        report_warning(&tenure->job.host->reporter, "%s: %s, so it keeps growing%s%s",
                       tenure->job.title, failure.message, *failure.hint ? "; " : "", failure.hint);
}

static Status commit(Sink *deciding, const Barrier *barrier, Error *err) {
    Tenure *tenure = (Tenure *)deciding;
    Pipeline *pipeline = &tenure->pipeline;
    /* Rows on their way to other shards are state too, to whoever has only the sources' offsets. */
    pipeline->context.has_state |= tenure->link.site->layout->stages.shuffles.count &&
                                   !tenure->coordinator.checkpoint.finished;
    bool tidies = tenure->journal.cache_is_behind &&
                  (barrier->last || clock_steady_ms() >= tenure->tidy_at_ms);
    if (tidies) TRY(link_read_ends(&tenure->link, TOPIC_STATE, err));
    TRY(outbox_flush(tenure->outbox, err));
    TRY(send_state(tenure, tidies, err));
    if (tenure_has_output(tenure)) TRY(commit_transaction(tenure, err));
    if (!tidies) return OK;
    tenure->tidy_at_ms = clock_steady_ms() + TIDY_INTERVAL_MS;
    trim_shuffle(tenure);
    return journal_refresh_cache(&tenure->journal, pipeline->state,
                                 tenure->link.feeds[TOPIC_STATE].at.end, err);
}

Status tenure_open(Tenure *tenure, HeldShard *shard, const Job *job, Error *err) {
    Link *link = &tenure->link;
    Pipeline *pipeline = &tenure->pipeline;
    tenure->shard = shard;
    tenure->job = *job;
    tenure->job.shard = &link->shard;
    tenure->deciding.commit = commit;
    TRY(link_open(link, shard->site, shard->index, &shard->halted, err));
    TRY(confirm_membership(tenure, err));
    TRY(transactions_take_over(&link->outlet.transactions, err));

    TRY(pipeline_open_sinks(pipeline, &tenure->job, err));
    pipeline->deciding_sink = &tenure->deciding;
    TRY(link_open_reader(link, &pipeline->context, err));
    JobRecord job_record;
    TRY(job_record_await(link, &tenure->arena, &job_record, err));
    TRY(restore(tenure, &job_record, err));
    if (job_record.is_new)
        TRY(job_record_send(link, &tenure->arena, &job_record, pipeline->state, err));
    TRY(coordinator_begin_run(&tenure->coordinator, pipeline, "", err));
    tenure->tidy_at_ms = clock_steady_ms() + TIDY_INTERVAL_MS;
    return pipeline_start(pipeline, &tenure->coordinator.barrier, err);
}

void tenure_close(Tenure *tenure) {
    link_close_reader(&tenure->link);
    coordinator_close(&tenure->coordinator);
    if (tenure->pipeline.job) pipeline_close(&tenure->pipeline);
    outbox_close(tenure->outbox);
    inbox_close(tenure->inbox);
    journal_close(&tenure->journal);
    link_close(&tenure->link);
    arena_free(&tenure->arena);
}
