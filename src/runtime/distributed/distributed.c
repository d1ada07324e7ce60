/* distributed.c: a process as a member of its job's group, which starts and ends shards' threads.
 *
 * This thread does nothing slow but wait for those, so the group hears from it during any restore.
 */
#include "runtime/distributed/distributed.h"

#include "base/clock.h"
#include "connector/kafka/cluster.h"
#include "runtime/distributed/cache.h"
#include "runtime/distributed/job_record.h"
#include "runtime/distributed/shard.h"
#include "runtime/job_identity.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { SERVE_MS = 100, EXPIRY_MARGIN_MS = 1000 };

typedef struct {
    Site site;
    HeldShard **shards; /* By index; NULL for those of other processes. */
    bool leaving;
    Error failure; /* The first. */
} Member;

static Status check_host(const Host *host, Span span, Error *err) {
    if (host->embedded_kafka)
        return error_set(err, ERR_SQL, span,
                         "a distributed job needs transactions, which the embedded broker lacks");
    if (!host->fresh) return OK;
    error_describe(
        err, ERR_SQL, span,
        "a distributed job cannot take --fresh, or each process that joins would start it over");
    error_hint(err,
               "stop its processes, run `weir state delete` on the script, and start them again");
    return ERR_SQL;
}

static Status check_distinct(const Job *jobs, size_t index, Error *err) {
    for (size_t i = 0; i < index; i++) {
        if (!jobs[i].layout || strcmp(jobs[i].layout->name, jobs[index].layout->name) != 0)
            continue;
        error_describe(err, ERR_SQL, jobs[index].plan->span,
                       "this job would share its internal topics with that at %s", jobs[i].title);
        error_hint(err, "SET another 'pipeline.name' before it, or make them one job with EXECUTE "
                        "STATEMENT SET");
        return ERR_SQL;
    }
    return OK;
}

Status distributed_settle(Arena *arena, Job *jobs, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++) {
        Job *job = &jobs[i];
        if (job->plan->is_description) continue;
        TRY(check_host(job->host, job->plan->span, err));
        Layout *layout = ARENA_NEW(arena, Layout);
        TRY(layout_make(arena, job, job_portable_name(arena, jobs, count, i), layout, err));
        job->layout = layout;
        job->folder = NULL;
        job->cache_folder = layout->cache_folder;
        job->publishes = true;
        job->barrier_interval_ms = layout->commit_interval_ms;
        TRY(check_distinct(jobs, i, err));
    }
    return OK;
}

void distributed_describe(const Job *job) {
    const Layout *layout = job->layout;
    const Stages *stages = &layout->stages;
    report_note(
        &job->host->reporter,
        "%s: the distributed job %s has %zu shard%s and %zu shuffle%s, and commits every %g s",
        job->title, layout->name, layout->shard_count, plural(layout->shard_count),
        stages->shuffles.count, plural(stages->shuffles.count),
        (double)layout->commit_interval_ms / 1000);
    for (size_t i = 0; layout->shard_count > 1 && i < job->plan->nodes.count; i++)
        if (stages->undivided[i] && job->plan->nodes.items[i]->state_name)
            report_note(&job->host->reporter, "%s: the %s cannot be divided, and runs in shard 0",
                        job->title, job->plan->nodes.items[i]->state_name);
    for (size_t i = 0; i < job->plan->nodes.count; i++) {
        const PlanNode *node = job->plan->nodes.items[i];
        if (node->kind == &PLAN_SINK && layout_may_write_twice(layout, node))
            report_note(&job->host->reporter,
                        "%s: `%s` is outside the job's transactions, so after a fault it may get "
                        "rows twice",
                        job->title, node->sink.table.name);
    }
}

static void report_shards(const Member *member) {
    const Site *site = &member->site;
    Buffer list = {0};
    size_t held = 0;
    for (size_t i = 0; i < site->layout->shard_count; i++)
        if (member->shards[i]) buffer_printf(&list, "%s%zu", held++ ? ", " : ": ", i);
    report_note(&site->job->host->reporter, "%s: this process has %zu of the %zu shard%s%s",
                site->job->title, held, site->layout->shard_count,
                plural(site->layout->shard_count), buffer_cstr(&list));
    buffer_free(&list);
}

static void gain_shards(void *context, IndexList indices, const char *member_id) {
    Member *member = context;
    if (member->leaving) return;
    for (size_t i = 0; i < indices.count; i++) {
        size_t index = indices.items[i];
        if (index >= member->site.layout->shard_count || member->shards[index]) continue;
        HeldShard *shard = NEW(HeldShard);
        shard->site = &member->site;
        shard->index = index;
        snprintf(shard->member_id, sizeof shard->member_id, "%s", member_id);
        errno = pthread_create(&shard->thread, NULL, shard_run, shard);
        if (errno) {
            error_describe_errno(&member->failure, "cannot start a thread for shard %zu", index);
            free(shard);
            return;
        }
        member->shards[index] = shard;
    }
    if (indices.count) report_shards(member);
}

static void note_outcome(Member *member, const HeldShard *shard) {
    if (shard->done && shard->outcome.status && !member->failure.status)
        member->failure = shard->outcome;
}

static HeldShard *find_shard(const Member *member, size_t index) {
    return index < member->site.layout->shard_count ? member->shards[index] : NULL;
}

static void end_shards(Member *member, IndexList indices, bool revoked) {
    for (size_t i = 0; i < indices.count; i++) {
        HeldShard *shard = find_shard(member, indices.items[i]);
        if (!shard) continue;
        shard->revoked = revoked;
        shard->halted = true;
    }
    for (size_t i = 0; i < indices.count; i++) {
        HeldShard *shard = find_shard(member, indices.items[i]);
        if (!shard) continue;
        pthread_join(shard->thread, NULL);
        note_outcome(member, shard);
        member->shards[shard->index] = NULL;
        free(shard);
    }
}

static void lose_shards(void *context, IndexList indices) {
    Member *member = context;
    if (member->leaving) return;
    end_shards(member, indices, true);
    report_shards(member);
}

static void stop_shards(Member *member) {
    member->leaving = true;
    if (!member->shards) return;
    IndexList all = {0};
    for (size_t i = 0; i < member->site.layout->shard_count; i++)
        LIST_PUSH(&member->site.arena, &all, i);
    end_shards(member, all, false);
}

/* Waits for the members that `check` objects to, since one that was killed stays for its session.
 */
static Status await_members(Site *site, Status (*check)(const Site *, GroupMembers, Error *),
                            Error *err) {
    const Job *job = site->job;
    int64_t until_ms =
        clock_steady_ms() + job->plan->settings->session_timeout_ms + EXPIRY_MARGIN_MS;
    for (;; usleep(SERVE_MS * 1000)) {
        GroupMembers members;
        TRY(admin_list_members(&site->cluster, site->layout->name, &site->arena, &members, err));
        Status status = check(site, members, err);
        if (status == OK || job->host->stopping || clock_steady_ms() >= until_ms) return status;
    }
}

static Status join(Member *member, const Job *job, Error *err) {
    Site *site = &member->site;
    const Layout *layout = job->layout;
    TRY(site_connect(site, job, err));
    TRY(await_members(site, job_check_members, err));
    TRY(site_prepare(site, err));
    worker_warn_of_growth(job);
    member->shards = ARENA_ARRAY(&site->arena, HeldShard *, layout->shard_count);
    MembershipSpec spec = {
        .group = layout->name,
        .topic = layout->topics[TOPIC_STATE],
        .client_id = layout->fingerprint,
        .session_timeout_ms = job->plan->settings->session_timeout_ms,
        .on_gain = gain_shards,
        .on_loss = lose_shards,
        .context = member,
    };
    return membership_join(&site->membership, spec, layout->client, &site->context, err);
}

/* A process stays until then, since the shards of any other may yet fall to it. */
static bool all_have_finished(Site *site) {
    Arena arena = {0};
    PartitionList shards = {0};
    for (size_t i = 0; i < site->layout->shard_count; i++)
        LIST_PUSH(&arena, &shards, partition_make(site->layout->topics[TOPIC_STATE], (int32_t)i));
    Error unknown;
    bool finished = cluster_read_committed(&site->cluster, &arena, &shards, &unknown) == OK;
    for (size_t i = 0; finished && i < shards.count; i++)
        finished = strcmp(shards.items[i].commit_note, NOTE_FINISHED) == 0;
    arena_free(&arena);
    return finished;
}

static Status serve(Member *member, Worker *worker, Error *err) {
    const Job *job = worker->job;
    while (!job->host->stopping && !member->failure.status && !worker->finished) {
        TRY(membership_serve(&member->site.membership, SERVE_MS, err));
        bool all_done = true, may_end = job->bounded;
        for (size_t i = 0; i < job->layout->shard_count; i++) {
            if (!member->shards[i]) continue;
            all_done &= member->shards[i]->done;
            may_end = true; /* A job stays finished, even if an edit takes its bound away. */
            note_outcome(member, member->shards[i]);
        }
        worker->finished = may_end && all_done && all_have_finished(&member->site);
    }
    if (worker->finished)
        report_note(&job->host->reporter,
                    "%s: every shard has finished; to run it again, `weir state delete` it first",
                    job->title);
    return OK;
}

/* A refusal that comes through a transaction does not say which right it was for. */
static Status name_rights(const Layout *layout, Error *err) {
    if (client_was_denied(err) && !*err->hint)
        error_hint(err,
                   "a distributed job needs READ on the group %s, WRITE on the transactional ids "
                   "%s-*, and "
                   "READ, WRITE, CREATE, DELETE and DESCRIBE_CONFIGS on the topics %s-*, besides "
                   "the rights "
                   "on its own tables",
                   layout->name, layout->name, layout->name);
    return err->status;
}

Status distributed_run(Worker *worker, Error *err) {
    Member *member = NEW(Member);
    Status status = join(member, worker->job, err);
    if (status == OK) {
        worker->on_started(worker->context);
        worker->started = true;
        status = serve(member, worker, err);
    }
    stop_shards(member);
    site_close(&member->site);
    if (status == OK && member->failure.status) {
        *err = member->failure;
        status = err->status;
    }
    free(member);
    return status == OK ? OK : name_rights(worker->job->layout, err);
}

static Status check_stopped(const Site *site, GroupMembers members, Error *err) {
    if (!members.count) return OK;
    error_describe(err, ERR_IO, site->job->plan->span, "the job %s is running, in %zu process%s",
                   site->layout->name, members.count, members.count == 1 ? "" : "es");
    error_hint(err, "stop it first");
    return ERR_IO;
}

/* The job's topic goes last, so that no process starts from what a failure here leaves. */
static Status delete_all(Site *site, Error *err) {
    const Layout *layout = site->layout;
    TRY(await_members(site, check_stopped, err));
    size_t deleted = 0;
    for (size_t i = 0; i < INTERNAL_TOPICS; i++) {
        TopicSize size;
        TRY(admin_find_topic(&site->cluster, layout->topics[i], &size, err));
        if (!size.partitions) continue;
        TRY(admin_delete_topic(&site->cluster, layout->topics[i], err));
        report_note(site->context.reporter, "%s: deleted topic %s", site->job->title,
                    layout->topics[i]);
        deleted++;
    }
    if (!deleted)
        report_note(site->context.reporter, "%s: there are no topics of %s", site->job->title,
                    layout->name);
    TRY(admin_delete_group(&site->cluster, layout->name, err));
    if (layout->own_folder) TRY(job_folder_set_moved(layout->own_folder, false, err));
    return cache_delete(layout->cache_folder, err);
}

Status distributed_delete(const Job *job, Error *err) {
    Site site;
    Status status = site_connect(&site, job, err);
    if (status == OK) status = delete_all(&site, err);
    site_close(&site);
    return status == OK ? OK : name_rights(job->layout, err);
}
