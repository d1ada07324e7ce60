/* offsets.c: showing and moving the offsets of a script's Kafka sources. */
#include "connector/kafka/offsets.h"
#include "api/listing.h"
#include "base/calendar.h"
#include "connector/kafka/kafka.h"
#include "runtime/job_folder.h"
#include "runtime/pipeline.h"

typedef struct {
    const PlanNode *node;
    KafkaOffsets *offsets;
    SavedTable *saved;      /* In the job's checkpoint, or NULL. */
    const int64_t *targets; /* NULL unless they are being moved. */
} Scan;

typedef struct {
    const Job *job;
    Checkpoint *checkpoint; /* NULL if there is none to resume from. */
    bool in_commit;         /* A later one may or may not count. */
    bool has_state;
    LIST(Scan) scans;
} JobOffsets;

typedef struct {
    weir_session *session;
    const weir_offsets_request *request;
    Arena *arena;
    ConnectorContext context;
} Survey;

static Status parse_target(const char *text, const Zone *zone, OffsetTarget *out, Error *err) {
    Str word = str_trim(str_of(text));
    TimeText time;
    if (str_equal_nocase(word, STR("earliest"))) {
        *out = (OffsetTarget){.kind = TARGET_EARLIEST};
    } else if (str_equal_nocase(word, STR("latest"))) {
        *out = (OffsetTarget){.kind = TARGET_LATEST};
    } else if (str_starts_with(word, STR("partition:"))) {
        *out = (OffsetTarget){.kind = TARGET_GIVEN, .given = text};
    } else if (timestamp_parse(word, &time) == PARSE_OK) {
        *out = (OffsetTarget){.kind = TARGET_TIME};
        out->time_ms = time.has_offset ? time.millis - time.offset_millis
                                       : zone_to_instant(zone, &(ZoneCache){0}, time.millis);
    } else {
        error_describe(err, ERR_SQL, NO_SPAN, "cannot move offsets to '%s'",
                       str_excerpt(word).text);
        error_hint(err, "give earliest, latest, a time such as '2024-03-01 10:00:00Z', or offsets "
                        "such as 'partition:0,offset:42;partition:1,offset:7'");
        return ERR_SQL;
    }
    return OK;
}

static Status read_checkpoint(const Survey *survey, JobOffsets *out, Error *err) {
    const char *folder = out->job->folder;
    CheckpointFiles files = {0};
    if (folder) TRY(job_folder_list(survey->arena, folder, &files, err));
    size_t newest = 0;
    while (newest < files.count && files.items[newest].stage == STAGE_PREPARED) newest++;
    out->in_commit = newest > 0;
    if (newest == files.count || files.items[newest].stage == STAGE_ENDED) return OK;
    out->checkpoint = ARENA_NEW(survey->arena, Checkpoint);
    TRY(checkpoint_read(survey->arena, job_folder_path(survey->arena, folder, files.items[newest]),
                        out->checkpoint, err));
    ManifestSummary manifest;
    TRY(state_manifest_describe(survey->arena, out->checkpoint->manifest, &manifest, err));
    for (size_t i = 0; i < manifest.states.count; i++)
        out->has_state |= manifest.states.items[i].entries > 0;
    return OK;
}

static bool is_wanted(const Survey *survey, const PlanNode *node) {
    const char *table = survey->request->table;
    if (node->kind != &PLAN_SCAN) return false;
    const Connector *connector = node->scan.table.connector;
    return (connector == &kafka_connector || connector == &upsert_kafka_connector) &&
           (!table || strcmp(table, node->scan.table.name) == 0);
}

static void close_offsets(void *offsets) {
    kafka_offsets_close(offsets);
}

static Status open_scan(const Survey *survey, const Job *job, Scan *scan, Error *err) {
    TRY(kafka_offsets_open(scan->node->scan.table.facts.config, &survey->context,
                           scan->saved ? scan->saved->saved : (Str){0}, &scan->offsets, err));
    arena_defer(survey->arena, close_offsets, scan->offsets);
    if (!survey->request->reset) return OK;
    if (!scan->saved && !kafka_offsets_group(scan->offsets) &&
        !kafka_offsets_in_redis(scan->offsets)) {
        error_describe(err, ERR_SQL, scan->node->span,
                       "`%s` has neither a checkpoint nor a consumer group, so no offsets to move",
                       scan->node->scan.table.name);
        error_hint(err, "'scan.startup.mode' says where it starts");
        return ERR_SQL;
    }
    OffsetTarget target;
    TRY(parse_target(survey->request->reset, job->plan->settings->rules.zone, &target, err));
    return kafka_offsets_resolve(scan->offsets, target, &scan->targets, err);
}

static Status survey_job(const Survey *survey, JobOffsets *out, Error *err) {
    const JobPlan *plan = out->job->plan;
    bool any = false;
    for (size_t i = 0; i < plan->nodes.count; i++) any |= is_wanted(survey, plan->nodes.items[i]);
    if (!any) return OK;
    if (survey->request->execute && out->job->folder)
        TRY(job_folder_lock(survey->arena, out->job->folder, err));
    TRY(read_checkpoint(survey, out, err));
    SavedTables saved = out->checkpoint ? out->checkpoint->sources : (SavedTables){0};
    bool *claimed = ARENA_ARRAY(survey->arena, bool, saved.count);
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->kind != &PLAN_SCAN) continue;
        Scan scan = {.node = node, .saved = saved_table_claim(&saved, claimed, node)};
        if (!is_wanted(survey, node)) continue;
        TRY(open_scan(survey, out->job, &scan, err));
        LIST_PUSH(survey->arena, &out->scans, scan);
    }
    return OK;
}

static void list_scan(Listing *listing, const Scan *scan, bool with_redis) {
    const PartitionList *partitions = kafka_offsets_partitions(scan->offsets);
    for (size_t i = 0; i < partitions->count; i++) {
        const Partition *partition = &partitions->items[i];
        int64_t position = partition->next != NO_OFFSET       ? partition->next
                           : partition->in_redis != NO_OFFSET ? partition->in_redis
                                                              : partition->committed;
        listing_text(listing, scan->node->scan.table.name);
        listing_text(listing, kafka_offsets_group(scan->offsets));
        listing_text(listing, partition->topic);
        listing_number(listing, partition->id);
        listing_number(listing, partition->first);
        listing_number(listing, partition->committed);
        if (with_redis) listing_number(listing, partition->in_redis);
        listing_number(listing, partition->next);
        listing_number(listing, partition->end);
        listing_number(listing, position == NO_OFFSET ? -1 : partition->end - position);
        if (scan->targets) listing_number(listing, scan->targets[i]);
    }
}

static bool any_in_redis(const JobOffsets *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < jobs[i].scans.count; k++)
            if (kafka_offsets_in_redis(jobs[i].scans.items[k].offsets)) return true;
    return false;
}

static Status show(const Survey *survey, const JobOffsets *jobs, size_t count, Error *err) {
    static const Field all_fields[] = {
        {"table", &STRING_TYPE},     {"group", &STRING_TYPE},        {"topic", &STRING_TYPE},
        {"partition", &BIGINT_TYPE}, {"first", &BIGINT_TYPE},        {"committed", &BIGINT_TYPE},
        {"redis", &BIGINT_TYPE},     {"checkpointed", &BIGINT_TYPE}, {"end", &BIGINT_TYPE},
        {"lag", &BIGINT_TYPE},       {"moves_to", &BIGINT_TYPE},
    };
    bool with_redis = any_in_redis(jobs, count);
    LIST(Field) fields = {0};
    for (size_t i = 0; i < COUNT_OF(all_fields) - !survey->request->reset; i++)
        if (with_redis || strcmp(all_fields[i].name, "redis") != 0)
            LIST_PUSH(survey->arena, &fields, all_fields[i]);
    Listing listing = listing_new(survey->arena, fields.items, fields.count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < jobs[i].scans.count; k++)
            list_scan(&listing, &jobs[i].scans.items[k], with_redis);
    if (listing_rows(&listing)) return listing_show(survey->session, &listing, err);
    const char *table = survey->request->table;
    return error_set(err, ERR_SQL, NO_SPAN, "no statement of the script reads a Kafka table%s%s",
                     table ? " named " : "", table ? table : "");
}

static Status check_movable(const Survey *survey, const JobOffsets *job, Error *err) {
    if (job->in_commit) {
        error_describe(err, ERR_IO, job->job->plan->span,
                       "the job stopped in the middle of a commit");
        error_hint(err,
                   "start it and stop it cleanly, which settles the commit, then move its offsets");
        return ERR_IO;
    }
    if (!job->has_state || survey->session->host.accept_state_loss) return OK;
    error_describe(err, ERR_IO, job->job->plan->span,
                   "the job's checkpoint holds state, such as open windows, that belongs to the "
                   "offsets it has now");
    error_hint(err, "add --accept-state-loss to drop that state; a move to before the start of the "
                    "open windows builds them again");
    return ERR_IO;
}

static Status write_empty_manifest(Arena *arena, const char *folder, Str *out, Error *err) {
    StateStore *store = state_store_new();
    StateSnapshot *snapshot = state_snapshot_take(store, SNAPSHOT_FULL);
    Buffer manifest = {0};
    Status status =
        state_snapshot_write(snapshot, folder, job_folder_state_name(arena), &manifest, err);
    *out = arena_str(arena, buffer_view(&manifest));
    buffer_free(&manifest);
    state_snapshot_release(snapshot, false);
    state_store_free(store);
    return status;
}

/* The job goes on from the new offsets with no state and no watermark, or replayed rows would count
 * twice or be late. The barrier and the sinks' part stay, so exactly-once output still adds up. */
static Status rewrite_checkpoint(Arena *arena, const JobOffsets *job, Error *err) {
    Checkpoint *checkpoint = job->checkpoint;
    for (size_t i = 0; i < job->scans.count; i++) {
        const Scan *scan = &job->scans.items[i];
        if (!scan->saved) continue;
        Buffer moved = {0};
        kafka_offsets_rewrite(scan->offsets, scan->targets, &moved);
        scan->saved->saved = arena_str(arena, buffer_view(&moved));
        scan->saved->ended = false;
        buffer_free(&moved);
    }
    for (size_t i = 0; i < checkpoint->sources.count; i++)
        checkpoint->sources.items[i].watermarks = (Str){0};
    checkpoint->finished = false;
    const char *folder = job->job->folder;
    TRY(write_empty_manifest(arena, folder, &checkpoint->manifest, err));
    CheckpointFile file;
    TRY(job_folder_write(folder, checkpoint, STAGE_COMPLETE, &file, err));
    return job_folder_keep_only(folder, file, err);
}

static Status move(const Survey *survey, const JobOffsets *jobs, size_t count, Error *err) {
    const Reporter *reporter = &survey->session->host.reporter;
    if (!survey->request->execute) {
        for (size_t i = 0; i < count; i++)
            if (jobs[i].has_state)
                report_note(
                    reporter,
                    "%s: the move would drop the job's state, so it needs --accept-state-loss",
                    jobs[i].job->title);
        report_note(reporter, "nothing has changed; add --execute to move the offsets");
        return OK;
    }
    for (size_t i = 0; i < count; i++) TRY(check_movable(survey, &jobs[i], err));
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].checkpoint) TRY(rewrite_checkpoint(survey->arena, &jobs[i], err));
        for (size_t k = 0; k < jobs[i].scans.count; k++) {
            const Scan *scan = &jobs[i].scans.items[k];
            TRY(kafka_offsets_commit(scan->offsets, scan->targets, err));
        }
    }
    report_note(reporter, "moved the offsets");
    return OK;
}

static Status survey_script(const Survey *survey, const weir_script *script, Error *err) {
    SettledJobs jobs;
    TRY(session_settle(survey->session, survey->arena, script, &jobs, err));
    JobOffsets *found = ARENA_ARRAY(survey->arena, JobOffsets, jobs.count);
    for (size_t i = 0; i < jobs.count; i++) {
        found[i].job = &jobs.items[i];
        TRY(survey_job(survey, &found[i], err));
    }
    TRY(show(survey, found, jobs.count, err));
    return survey->request->reset ? move(survey, found, jobs.count, err) : OK;
}

weir_status weir_offsets(weir_session *session, const weir_script *script,
                         const weir_offsets_request *request) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Error *err = &session->error;
    if (session->options.embedded_kafka)
        return session_return(
            session,
            error_set(err, ERR_SQL, NO_SPAN, "the embedded broker keeps no offsets between runs"));
    Arena arena = {0};
    Survey survey = {
        .session = session,
        .request = request ? request : &(weir_offsets_request){0},
        .arena = &arena,
        .context = {.reporter = &session->host.reporter, .stopping = &session->host.stopping},
    };
    Status status = survey_script(&survey, script, err);
    arena_free(&arena);
    return session_return(session, status);
}
