#include "runtime/distributed/layout.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/zone.h"
#include "connector/kafka/config.h"
#include "connector/kafka/kafka.h"
#include "plan/changelog.h"
#include "runtime/job_folder.h"
#include "sql/lexer.h"

#include <inttypes.h>

static const KafkaConfig *kafka_config_of(const PlanNode *node) {
    const PlanTable *table = plan_node_table(node);
    bool is_kafka = table && (table->connector == &kafka_connector ||
                              table->connector == &upsert_kafka_connector);
    return is_kafka ? table->facts.config : NULL;
}

/* Whether a second write of old rows, at any later time, leaves a sink's keys as they should be. */
static bool bears_late_writes(const PlanNode *sink) {
    const PlanTable *table = &sink->sink.table;
    const Changes *changes = sink->inputs[0]->changes;
    return only_inserts(changes) && (table->facts.changes != FLOW_UPSERTS || !table->key.count ||
                                     changes_unique_on(changes, table->key));
}

/* A transaction spans one cluster, so the job lives where it is needed most. */
static int need_of_transaction(const PlanNode *node) {
    if (node->kind != &PLAN_SINK) return 1;
    if (node->sink.table.facts.exactly_once || !bears_late_writes(node)) return 4;
    return node->sink.takes_errors ? 2 : 3;
}

static const ClientConfig *choose_home(const JobPlan *plan) {
    const PlanNode *home = NULL;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (kafka_config_of(node) &&
            (!home || need_of_transaction(node) > need_of_transaction(home)))
            home = node;
    }
    return home ? &kafka_config_of(home)->client : NULL;
}

static Status check_source(const PlanNode *scan, Error *err) {
    if (kafka_config_of(scan)) return OK;
    const PlanTable *table = &scan->scan.table;
    error_describe(
        err, ERR_SQL, scan->span,
        "this job cannot be distributed: `%s` is a '%s' table, and only a Kafka topic can "
        "be read on by whichever machine takes over",
        table->name, table->connector->name);
    error_hint(err, "copy it to a topic with a job of its own, or run without --distributed");
    return ERR_SQL;
}

bool layout_may_write_twice(const Layout *layout, const PlanNode *sink) {
    const KafkaConfig *kafka = kafka_config_of(sink);
    return !sink->sink.table.facts.only_shows_rows &&
           !(kafka && client_config_same_producer(&kafka->client, layout->client));
}

/* Kafka's transactions fence nothing else, so a former owner may go on writing there for a while.
 */
static Status check_sink(const Layout *layout, const PlanNode *sink, Error *err) {
    const PlanTable *table = &sink->sink.table;
    if (!layout_may_write_twice(layout, sink)) return OK;
    if (!table->facts.exactly_once && bears_late_writes(sink)) return OK;
    error_describe(err, ERR_SQL, sink->span,
                   "this job cannot be distributed: `%s` is outside its Kafka transactions, so a "
                   "process that has lost its shard could %s",
                   table->name,
                   table->facts.exactly_once ? "write rows there a second time"
                                             : "overwrite newer rows there with older ones");
    error_hint(err, "%s",
               kafka_config_of(sink)
                   ? "give the job's Kafka sinks the same brokers and client properties"
                   : "write to a Kafka topic, and copy that with a job that is not distributed");
    return ERR_SQL;
}

static Status check_tables(const Layout *layout, const JobPlan *plan, Error *err) {
    for (size_t i = 0; i < plan->nodes.count; i++)
        if (plan->nodes.items[i]->kind == &PLAN_SCAN) TRY(check_source(plan->nodes.items[i], err));
    if (!layout->client) {
        error_describe(err, ERR_SQL, plan->span,
                       "this job cannot be distributed: it has no Kafka table, so there is no "
                       "cluster to deal out its work");
        error_hint(err, "run it without --distributed");
        return ERR_SQL;
    }
    for (size_t i = 0; i < plan->nodes.count; i++)
        if (plan->nodes.items[i]->kind == &PLAN_SINK)
            TRY(check_sink(layout, plan->nodes.items[i], err));
    return OK;
}

/* Secrets, addresses and paths may differ from machine to machine, and change while a job runs. */
static bool is_local_option(Arena *arena, Str key) {
    static const char *const words[] = {"properties.", "url",           "uri",           ".dir",
                                        "-dir",        "recovery.path", "savepoint.path"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(arena_cstr(arena, key), words[i])) return true;
    return property_is_secret(key);
}

static Status write_tokens(Arena *arena, const Script *script, Buffer *out, Error *err) {
    TokenList tokens = {0};
    TRY(lexer_run(arena, (Span){script, 0, (uint32_t)script->size}, &tokens, err));
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        bool is_value = i >= 2 && token[-2].kind == TOKEN_STRING && token_is(&token[-1], "=");
        if (!is_value || !is_local_option(arena, token[-2].text))
            buffer_put_str(out, *token->key ? str_of(token->key) : token->text);
    }
    return OK;
}

/* Those that change results, since they may be set from outside the script. */
static void write_settings(const JobPlan *plan, Buffer *out) {
    const Settings *settings = plan->settings;
    const int64_t values[] = {
        settings->overflow,        settings->mode,         settings->not_null_enforcer,
        settings->length_enforcer, settings->state_ttl_ms, settings->mini_batch,
        settings->idle_timeout_ms,
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) buffer_put_int(out, values[i]);
    if (plan->reads_zone) buffer_add_cstr(out, zone_name(settings->rules.zone));
}

static Status take_fingerprint(Arena *arena, const JobPlan *plan, const char **out, Error *err) {
    Buffer text = {0};
    plan_explain(&text, plan);
    write_settings(plan, &text);
    Status status = plan->span.script ? write_tokens(arena, plan->span.script, &text, err) : OK;
    *out = arena_printf(arena, "weir-%016" PRIx64, hash_bytes(buffer_view(&text)));
    buffer_free(&text);
    return status;
}

Status layout_make(Arena *arena, const Job *job, const char *name, Layout *out, Error *err) {
    const JobPlan *plan = job->plan;
    const Settings *settings = plan->settings;
    size_t shards = (size_t)settings->shard_count;
    if (shards & (shards - 1))
        return error_set(err, ERR_SQL, plan->span,
                         "'weir.distributed.shards' must be a power of two, not %zu", shards);
    name = arena_printf(arena, "weir-%s", name);
    *out = (Layout){
        .name = name,
        .topics = {[TOPIC_STATE] = arena_printf(arena, "%s-state", name),
                   [TOPIC_SHUFFLE] = arena_printf(arena, "%s-shuffle", name),
                   [TOPIC_JOB] = arena_printf(arena, "%s-job", name)},
        .client = choose_home(plan),
        .shard_count = shards,
        .shard_depth = (size_t)__builtin_ctzll(shards),
        .commit_interval_ms = settings->commit_interval_ms,
        .own_folder = job->folder,
    };
    if (settings->checkpoint_interval_ms > 0)
        out->commit_interval_ms = MIN(out->commit_interval_ms, settings->checkpoint_interval_ms);
    TRY(check_tables(out, plan, err));
    out->stages = stages_plan(arena, plan);
    const char *root = NULL;
    TRY(job_folder_root(arena, settings->checkpoint_dir, &root, err));
    out->cache_folder = path_join(arena, path_join(arena, root, ".shards"), name);
    return take_fingerprint(arena, plan, &out->fingerprint, err);
}
