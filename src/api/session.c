#include "api/session.h"

#include "api/error_report.h"
#include "api/function/function.h"
#include "connector/kafka/embedded.h"
#include "runtime/metrics/board.h"
#include "runtime/script.h"

#include <errno.h>
#include <unistd.h>

bool session_is_free(const weir_session *session) {
    return session && !session->is_running && session->calling_thread != pthread_self();
}

void session_begin_callback(weir_session *session) {
    pthread_mutex_lock(&session->callback_lock);
    atomic_store_explicit(&session->calling_thread, pthread_self(), memory_order_relaxed);
}

void session_end_callback(weir_session *session) {
    atomic_store_explicit(&session->calling_thread, 0, memory_order_relaxed);
    pthread_mutex_unlock(&session->callback_lock);
}

static Status callback_status(int code, Error *err) {
    errno = code;
    return code ? error_system(err, "cannot write the output") : OK;
}

static void emit_message(void *context, ReportLevel level, const char *message) {
    weir_session *session = context;
    if (!session->options.on_message) return;
    session_begin_callback(session);
    session->options.on_message(session->options.context,
                                level == REPORT_NOTE ? WEIR_NOTE : WEIR_WARNING, message);
    session_end_callback(session);
}

static Status print_lines(void *context, bool to_stderr, Str text, Error *err) {
    weir_session *session = context;
    if (!session->options.on_print) return OK;
    session_begin_callback(session);
    int code = session->options.on_print(session->options.context, to_stderr,
                                         (weir_text){text.data, text.size});
    session_end_callback(session);
    return callback_status(code, err);
}

static Status show_result(void *context, ResultEvent event, const ResultShape *shape,
                          const Batch *batch, Error *err) {
    weir_session *session = context;
    const weir_options *options = &session->options;
    weir_rows *rows = &session->rows;
    int code = 0;
    session_begin_callback(session);
    rows_lend(rows, shape, batch, err);
    if (event == RESULT_ROWS && options->on_rows) code = options->on_rows(options->context, rows);
    if (event == RESULT_FLUSH && options->on_flush) code = options->on_flush(options->context);
    if (event == RESULT_END && options->on_result_end)
        code = options->on_result_end(options->context, rows);
    Status status = rows->status;
    if (event == RESULT_END) rows_end_result(rows);
    session_end_callback(session);
    return status != OK ? status : callback_status(code, err);
}

Status session_show(weir_session *session, const ResultShape *shape, const Batch *rows,
                    Error *err) {
    Status status = rows->rows ? show_result(session, RESULT_ROWS, shape, rows, err) : OK;
    Error later;
    Status ended = show_result(session, RESULT_END, shape, NULL, status == OK ? err : &later);
    return status != OK ? status : ended;
}

Status session_show_text(weir_session *session, const char *column, Str text, Error *err) {
    Arena arena = {0};
    Str padded = arena_str(&arena, text);
    ResultShape shape = {
        .row = type_row(&arena, &(Field){column, &STRING_TYPE}, 1),
        .rules = &(ValueRules){.zone = zone_load(&arena, "UTC")},
        .is_text = true,
    };
    Column value = {.type = &STRING_TYPE, .rows = 1, .values = &padded};
    Batch batch = {.rows = 1, .column_count = 1, .columns = &value};
    Status status = session_show(session, &shape, &batch, err);
    arena_free(&arena);
    return status;
}

const char *weir_version(void) {
    return WEIR_VERSION;
}

weir_session *weir_open(const weir_options *options) {
    int stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_fd < 0) return NULL;
    weir_session *session = NEW(weir_session);
    if (options) session->options = *options;
    pthread_mutex_init(&session->callback_lock, NULL);
    session->host = (Host){
        .reporter = {.emit = emit_message, .context = session},
        .board = board_new(),
        .context = session,
        .print = print_lines,
        .show = show_result,
        .fresh = session->options.fresh,
        .accept_state_loss = session->options.accept_state_loss,
        .distributed = session->options.distributed,
        .stop_fd = stop_fd,
    };
    PlannerOptions planner_options = {.reporter = &session->host.reporter,
                                      .embedded_kafka = session->options.embedded_kafka,
                                      .load_function = function_load,
                                      .context = session};
    session->planner = planner_new(&session->arena, &planner_options);
    session_return(session, OK); /* So that no text of the last error is NULL. */
    return session;
}

void weir_close(weir_session *session) {
    if (!session_is_free(session)) return;
    arena_free(&session->queries);
    embedded_kafka_stop(session->host.embedded_kafka);
    rows_end_result(&session->rows);
    board_free(session->host.board);
    close(session->host.stop_fd);
    pthread_mutex_destroy(&session->callback_lock);
    buffer_free(&session->error_report);
    arena_free(&session->arena);
    free(session);
}

weir_status session_return(weir_session *session, Status status) {
    atomic_store(&session->host.stopping, false);
    eventfd_read(session->host.stop_fd, &(eventfd_t){0});
    if (status == OK) session->error = (Error){0};
    session->error.status = status;
    session->error_report.size = 0;
    session->public_error = error_report(&session->error, &session->error_report);
    return session->public_error.status;
}

const weir_error *weir_last_error(const weir_session *session) {
#define REFUSAL(text)                                                                              \
    { WEIR_ERROR_SQL, text, .hint = "", .report = text "\n" }
    static const weir_error missing = REFUSAL("the session is NULL");
    static const weir_error busy = REFUSAL(
        "a session takes only weir_stop and weir_metrics_take in a callback, or while a job runs");
#undef REFUSAL
    return session_is_free(session) ? &session->public_error : session ? &busy : &missing;
}

weir_status weir_set(weir_session *session, const char *key, const char *value) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Error *err = &session->error;
    Status status = key && value ? planner_set(session->planner, key, value, err)
                                 : error_set(err, ERR_SQL, NO_SPAN, "the key or the value is NULL");
    return session_return(session, status);
}

void weir_define(weir_session *session, const char *name, const char *value) {
    if (!session_is_free(session) || !name || !value) return;
    Arena *arena = &session->arena;
    Property variable = {.key = arena_cstr(arena, str_of(name)),
                         .value = arena_cstr(arena, str_of(value))};
    properties_set(arena, &session->variables, variable);
}

Status session_script(weir_session *session, const weir_script *script, Script **out, Error *err) {
    if (!script || !script->text) return error_set(err, ERR_SQL, NO_SPAN, "the script is missing");
    Str text = script->size ? (Str){script->text, script->size} : str_of(script->text);
    Script *source = ARENA_NEW(&session->arena, Script);
    source->name = arena_cstr(&session->arena, str_of(script->name ? script->name : "<sql>"));
    Buffer filled = {0};
    variables_fill(&filled, text, &session->variables, &session->host.reporter);
    source->size = filled.size;
    source->text = arena_cstr(&session->arena, buffer_view(&filled));
    buffer_free(&filled);
    *out = source;
    return OK;
}

Status session_plan_script(weir_session *session, const Script *script, JobList *out, Error *err) {
    TRY(chain_report(session, err));
    TRY(planner_plan(session->planner, script, out, err));
    function_size_batches(&session->arena, *out);
    return jobs_check(*out, err);
}

Status session_plan(weir_session *session, const weir_script *script, JobList *out, Error *err) {
    Script *source = NULL;
    TRY(session_script(session, script, &source, err));
    return session_plan_script(session, source, out, err);
}

Status session_settle(weir_session *session, Arena *arena, const weir_script *script,
                      SettledJobs *out, Error *err) {
    JobList plans = {0};
    TRY(session_plan(session, script, &plans, err));
    *out = (SettledJobs){.count = plans.count};
    return jobs_settle(arena, &session->host, plans, &out->items, err);
}

Status session_prepare_host(weir_session *session, Error *err) {
    if (!session->options.embedded_kafka || session->host.embedded_kafka) return OK;
    return embedded_kafka_start(&session->host.embedded_kafka, err);
}

Status session_run(weir_session *session, JobList jobs, Error *err) {
    TRY(session_prepare_host(session, err));
    session->is_running = true;
    Status status = script_run(&session->host, jobs, err);
    session->is_running = false;
    return status;
}

weir_status weir_run(weir_session *session, const weir_script *script) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    JobList jobs;
    Status status = session_plan(session, script, &jobs, &session->error);
    if (status == OK) status = session_run(session, jobs, &session->error);
    if (status != OK) feeds_abandon(&session->chain.feeds);
    return session_return(session, status);
}

weir_status weir_check(weir_session *session, const weir_script *script) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    JobList jobs;
    Status status = session_plan(session, script, &jobs, &session->error);
    if (status == OK) status = script_check(&session->host, jobs, &session->error);
    return session_return(session, status);
}

static Status explain(weir_session *session, const weir_script *script, Error *err) {
    JobList jobs;
    TRY(session_plan(session, script, &jobs, err));
    for (size_t i = 0; i < jobs.count; i++) {
        const JobPlan *job = jobs.items[i];
        if (job->is_description) continue;
        Buffer text = {0};
        buffer_printf(&text, "-- %s:%zu\n", job->span.script->name,
                      script_line_of(job->span.script, job->span.start));
        plan_explain(&text, job);
        Status status = session_show_text(session, "plan", buffer_view(&text), err);
        buffer_free(&text);
        TRY(status);
    }
    return OK;
}

weir_status weir_explain(weir_session *session, const weir_script *script) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    return session_return(session, explain(session, script, &session->error));
}

void weir_stop(weir_session *session) {
    int interrupted_errno = errno;
    if (session) host_stop(&session->host);
    errno = interrupted_errno;
}
