#include "runtime/distributed/job_record.h"

#include "base/hash.h"
#include "plan/spread.h"
#include "runtime/shards/shard_states.h"
#include "state/state.h"

/* A state or a shuffle. Rows that it holds make sense only as long as its meaning stays. */
typedef struct {
    const char *name, *meaning;
    const Shuffle *shuffle; /* NULL for a state. */
    const char *layout;     /* Of a state, once its operator is open; else NULL. */
} Part;

typedef LIST(Part) Parts;

static const char *find_layout(Arena *arena, const StateStore *store, const PlanNode *node) {
    const char *layout = NULL;
    for (size_t depth = 0; store && !layout && depth <= SHARD_MAX_DEPTH; depth++)
        layout =
            state_layout(store, shard_state_name(arena, node->state_name, (KeyShard){0, depth}));
    return layout;
}

/* `store` is shard 0's, or NULL. */
static Parts list_parts(Arena *arena, const Site *site, const StateStore *store) {
    Parts parts = {0};
    const JobPlan *plan = site->job->plan;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->kind->state_kind && plan_spread(arena, node) != SPREAD_ANYHOW)
            LIST_PUSH(arena, &parts,
                      {arena_printf(arena, "the %s", node->state_name), node->state_meaning, NULL,
                       find_layout(arena, store, node)});
    }
    const Stages *stages = &site->layout->stages;
    for (size_t i = 0; i < stages->shuffles.count; i++)
        LIST_PUSH(arena, &parts,
                  {stages->shuffles.items[i].name, stages->shuffles.items[i].meaning,
                   &stages->shuffles.items[i], NULL});
    return parts;
}

static IndexList carried_columns(Arena *arena, const Shuffle *shuffle) {
    IndexList columns = {0};
    for (size_t i = 0; shuffle && i < shuffle->rows.row->field_count; i++)
        if (demand_needed(demand_field(shuffle->rows.demand, i))) LIST_PUSH(arena, &columns, i);
    return columns;
}

static void write_part(Arena *arena, const Part *part, Buffer *out) {
    Str meaning = str_of(part->meaning);
    buffer_put_str(out, str_of(part->name));
    buffer_put_int(out, (int64_t)hash_bytes(meaning));
    buffer_put_str(out, str_of(str_excerpt(meaning).text));
    IndexList columns = carried_columns(arena, part->shuffle);
    size_t start = packed_begin_string(out);
    for (size_t i = 0; i < columns.count; i++)
        buffer_put_int(out, (int64_t)part->shuffle->rows.tags[columns.items[i]]);
    if (part->layout) buffer_put_int(out, (int64_t)hash_bytes(str_of(part->layout)));
    packed_end_string(out, start);
}

static const Part *find_part(Parts parts, Str name) {
    for (size_t i = 0; i < parts.count; i++)
        if (str_equal(str_of(parts.items[i].name), name)) return &parts.items[i];
    return NULL;
}

static bool has_tag(Str tags, uint64_t tag) {
    for (Reader reader = {.rest = tags}; reader.rest.size && !reader.damaged;)
        if ((uint64_t)reader_int(&reader) == tag) return true;
    return false;
}

/* Takes the next stored part, and says why it has no place among `parts`; or gives NULL. */
static const char *find_misfit(Arena *arena, Parts parts, Reader *stored) {
    Str name = reader_str(stored);
    uint64_t hash = (uint64_t)reader_int(stored);
    Str meaning = reader_str(stored);
    Str tags = reader_str(stored);
    const Part *part = find_part(parts, name);
    if (!part || hash_bytes(str_of(part->meaning)) != hash)
        return arena_printf(arena, "%.*s was (%.*s), and is now %s", STR_ARGS(name),
                            STR_ARGS(meaning),
                            part ? arena_printf(arena, "(%s)", part->meaning) : "gone");
    if (part->layout && tags.size && !has_tag(tags, hash_bytes(str_of(part->layout))))
        return arena_printf(arena, "%s is now stored in another way (%s)", part->name,
                            part->layout);
    IndexList columns = carried_columns(arena, part->shuffle);
    for (size_t i = 0; i < columns.count; i++)
        if (!has_tag(tags, part->shuffle->rows.tags[columns.items[i]]))
            return arena_printf(arena, "the rows in %s lack %s", part->name,
                                shuffle_column_meaning(arena, part->shuffle, columns.items[i]));
    return NULL;
}

/* No process sees all the shards, so a part must fit even if it happens to be empty. */
static Status check_edit(Arena *arena, const Site *site, const StateStore *store, Reader stored,
                         Error *err) {
    const Job *job = site->job;
    if (job->host->accept_state_loss || job->plan->settings->ignore_unclaimed_state) return OK;
    Parts parts = list_parts(arena, site, store);
    const char *misfit = NULL;
    while (!misfit && stored.rest.size && !stored.damaged)
        misfit = find_misfit(arena, parts, &stored);
    if (!misfit) return OK;
    error_describe(err, ERR_SQL, job->plan->span,
                   "the job's stored state does not fit this script: %s", misfit);
    error_hint(err,
               "undo the edit; or drop those rows and keep the rest with --accept-state-loss; or "
               "start over after `weir state delete`");
    return ERR_SQL;
}

Status job_record_send(Link *link, Arena *arena, const JobRecord *record, const StateStore *store,
                       Error *err) {
    TRY(check_edit(arena, link->site, store, (Reader){.rest = record->parts}, err));
    Buffer bytes = {0};
    buffer_put_int(&bytes, TOPIC_FORMAT_VERSION);
    buffer_put_str(&bytes, str_of(link->site->layout->fingerprint));
    buffer_put_str(&bytes, str_of(record->seed_id));
    Parts parts = list_parts(arena, link->site, store);
    for (size_t i = 0; i < parts.count; i++) write_part(arena, &parts.items[i], &bytes);
    Status status = link_send(link, TOPIC_JOB, 0, STR("job"), buffer_view(&bytes), err);
    buffer_free(&bytes);
    return status;
}

Status job_check_members(const Site *site, GroupMembers members, Error *err) {
    for (size_t i = 0; i < members.count; i++) {
        if (strcmp(members.items[i].client_id, site->layout->fingerprint) == 0) continue;
        const char *host = members.items[i].host;
        error_describe(
            err, ERR_SQL, site->job->plan->span,
            "this script differs from that of the running job %s, of which a process is at %s",
            site->layout->name, host + (*host == '/'));
        error_hint(err,
                   "every process needs the same script, settings and time zone; to change them, "
                   "stop all its processes first; for a second job, SET another 'pipeline.name'");
        return ERR_SQL;
    }
    return OK;
}

typedef struct {
    Arena *arena;
    Str bytes;
    int64_t next;
} Newest;

static Status keep_newest(void *context, int64_t offset, Str key, Str value, Error *err) {
    (void)key, (void)err;
    Newest *newest = context;
    newest->bytes = arena_str(newest->arena, value);
    newest->next = offset + 1;
    return OK;
}

/* One process starts anew from a savepoint that is not the one it began from. Shards cannot. */
static Status check_seed(const Site *site, const char *seed_id, Error *err) {
    const char *path = site->job->plan->settings->recovery_path;
    if (!path || !*site->seed_id || strcmp(site->seed_id, seed_id) == 0) return OK;
    error_describe(err, ERR_SQL, site->job->plan->span,
                   "this job has state in Kafka that did not come from the savepoint %s", path);
    error_hint(err, "remove 'execution.state-recovery.path'; or go to that savepoint after `weir "
                    "state delete`");
    return ERR_SQL;
}

static Status check_stored(Link *link, Arena *arena, Str bytes, JobRecord *out, Error *err) {
    const Site *site = link->site;
    Reader reader = {.rest = bytes};
    TRY(link_read_version(link, TOPIC_JOB, &reader, err));
    out->is_new = !str_equal(reader_str(&reader), str_of(site->layout->fingerprint));
    out->seed_id = arena_cstr(arena, reader_str(&reader));
    if (reader.damaged)
        return error_set(err, ERR_IO, NO_SPAN, "topic %s has a record that weir did not write",
                         site->layout->topics[TOPIC_JOB]);
    TRY(check_seed(site, out->seed_id, err));
    if (!out->is_new) return OK;
    GroupMembers members;
    TRY(admin_list_members(&link->outlet.producer.client, site->layout->name, arena, &members,
                           err));
    TRY(job_check_members(site, members, err));
    out->parts = reader.rest;
    return check_edit(arena, site, NULL, reader, err);
}

Status job_record_await(Link *link, Arena *arena, JobRecord *out, Error *err) {
    const Site *site = link->site;
    *out = (JobRecord){.is_new = true, .seed_id = site->seed_id};
    for (Newest newest = {.arena = arena};;) {
        newest.bytes = (Str){0};
        TRY(link_replay(link, TOPIC_JOB, newest.next, keep_newest, &newest, err));
        if (newest.bytes.data) TRY(check_stored(link, arena, newest.bytes, out, err));
        if (!newest.next && site->seed_failure.status) {
            *err = site->seed_failure;
            return err->status;
        }
        if (!out->is_new || link->shard.index == 0) return OK;
        TRY(link_pause(link, err));
    }
}
