/* review.c: all the mistakes of a script, and those of the systems that it names. */
#include "weir/authoring.h"

#include "api/error_report.h"
#include "api/session.h"
#include "base/remarks.h"
#include "plan/review.h"
#include "runtime/script.h"
#include "sql/parser.h"

enum { PROBES_AT_ONCE = 32 };

typedef struct {
    const UsedTable *use;
    const UsedTable *other_use; /* Or NULL: of a table that may be meant for writing instead. */
    bool is_made_earlier;       /* The script writes it first, so it need not exist yet. */
    const ConnectorContext *context;
    pthread_t thread;
    bool has_thread;
    Status status;
    Error error;
} Probe;

typedef LIST(Probe) Probes;

static Status try_use(const Probe *probe, const UsedTable *use, Error *err) {
    TableSpec spec = *use->spec;
    spec.is_sink |= probe->is_made_earlier;
    return use->table.connector->probe(use->table.facts.config, &spec, probe->context, err);
}

static void *run_probe(void *argument) {
    Probe *probe = argument;
    probe->status = try_use(probe, probe->use, &probe->error);
    Error unused;
    /* A server that is away is no better for writing. */
    if (probe->status == OK || probe->status == ERR_TRANSIENT || !probe->other_use ||
        try_use(probe, probe->other_use, &unused) != OK)
        return NULL;
    report_warning(probe->context->reporter, "table `%s` can be written but not read: %s",
                   probe->use->table.name, probe->error.message);
    probe->status = OK;
    return NULL;
}

/* A source's identity may go on after that of the sink that feeds it, as with a Kafka group. */
static bool feeds(const UsedTable *sink, const UsedTable *source) {
    if (!sink->spec->is_sink || source->spec->is_sink) return false;
    Str written = str_of(sink->table.facts.identity), read = str_of(source->table.facts.identity);
    return str_starts_with(read, written) &&
           (read.size == written.size || read.data[written.size] == ',');
}

static bool is_same_use(const UsedTable *a, const UsedTable *b) {
    return a->definition == b->definition && a->spec->is_sink == b->spec->is_sink &&
           strcmp(a->table.facts.identity, b->table.facts.identity) == 0;
}

static void add_probes(Arena *arena, Probes *probes, const TableUses *uses, bool are_unused) {
    for (size_t i = 0; i < uses->count; i++) {
        Probe probe = {.use = &uses->items[i]};
        if (!probe.use->table.connector->probe) continue;
        if (are_unused && i + 1 < uses->count && probe.use[1].definition == probe.use->definition)
            probe.other_use = &uses->items[++i];
        bool is_new = true;
        for (size_t k = 0; k < probes->count; k++) {
            is_new &= !is_same_use(probes->items[k].use, probe.use);
            probe.is_made_earlier |= feeds(probes->items[k].use, probe.use);
        }
        if (is_new) LIST_PUSH(arena, probes, probe);
    }
}

static void finish_probe(Probe *probe, Remarks *remarks) {
    if (probe->has_thread) pthread_join(probe->thread, NULL);
    if (probe->status == OK) return;
    if (!probe->error.span.script) probe->error.span = probe->use->spec->options->span;
    error_context(&probe->error, "table `%s`", probe->use->table.name);
    remarks_add_mistake(remarks, &probe->error);
}

/* Side by side, so that servers which do not answer are waited for once. */
static void probe_tables(weir_session *session, const Reviewed *reviewed, Remarks *remarks) {
    ConnectorContext context = {
        .reporter = &session->host.reporter, .stopping = &session->host.stopping, .wake_fd = -1};
    Probes probes = {0};
    add_probes(remarks->arena, &probes, &reviewed->uses, false);
    add_probes(remarks->arena, &probes, &reviewed->unused, true);
    size_t started = 0, finished = 0;
    for (; started < probes.count && !session->host.stopping; started++) {
        if (started - finished == PROBES_AT_ONCE) finish_probe(&probes.items[finished++], remarks);
        Probe *probe = &probes.items[started];
        probe->context = &context;
        probe->has_thread = pthread_create(&probe->thread, NULL, run_probe, probe) == 0;
        if (!probe->has_thread) run_probe(probe);
    }
    while (finished < started) finish_probe(&probes.items[finished++], remarks);
}

static Status review(weir_session *session, const Script *script, bool connect, Error *err) {
    TRY(chain_report(session, err));
    TRY(sql_check_size(script, err));
    Reviewed reviewed = planner_review(session->planner, script);
    if (connect) probe_tables(session, &reviewed, script->remarks);
    TRY(jobs_check(reviewed.jobs, err));
    return script_check(&session->host, reviewed.jobs, err);
}

static void give_mistakes(const Remarks *remarks, const weir_review_options *options) {
    for (size_t i = 0; options->on_mistake && i < remarks->list.count; i++) {
        Buffer report = {0};
        weir_error mistake = error_report(&remarks->list.items[i]->error, &report);
        options->on_mistake(options->context, &mistake);
        buffer_free(&report);
    }
}

weir_status weir_review(weir_session *session, const weir_script *text,
                        const weir_review_options *options) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Script *script = NULL;
    if (session_script(session, text, &script, &session->error) != OK)
        return session_return(session, ERR_SQL);
    static const weir_review_options plain;
    if (!options) options = &plain;
    Arena arena = {0};
    Remarks remarks = {.arena = &arena, .wants_portability = options->portable};
    script->remarks = &remarks;
    if (review(session, script, options->connect, &session->error) != OK)
        remarks_add_mistake(&remarks, &session->error);
    script->remarks = NULL;
    give_mistakes(&remarks, options);
    if (remarks.list.count == MAX_REMARKS)
        report_warning(&session->host.reporter, "the check has stopped after %d mistakes",
                       MAX_REMARKS);
    session->error = remarks.list.count ? remarks.list.items[0]->error : (Error){0};
    arena_free(&arena);
    return session_return(session, session->error.status);
}
