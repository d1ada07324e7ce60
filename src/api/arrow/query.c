/* query.c: a script whose result is read as an Arrow stream.
 *
 * It runs under a Host of its own, so the session stays free. The job gathers rows and offers them
 * as one array, and waits before it offers the next until the reader has taken that one.
 */
#include "api/arrow/export.h"
#include "api/error_report.h"
#include "api/session.h"
#include "api/table/table.h"
#include "runtime/script.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { USUAL_BATCH_ROWS = 32768, LARGEST_BATCH_BYTES = 16 << 20 };

typedef enum { QUERY_PLANNED, QUERY_RUNNING, QUERY_OVER } QueryStage;

typedef struct {
    const Host *session_host; /* NULL once the session is closed. */
    Host host;
    JobList jobs;
    FeedList feeds;
    ResultShape shape;
    weir_arrow_reading how;
    bool commits;       /* Its sources are told which rows are safe. */
    Exporter *exporter; /* The job's. */

    pthread_mutex_t lock; /* For all below. */
    pthread_cond_t changed;
    int news_fd; /* For the reader. Open from the start until no stream is left. */
    QueryStage stage;
    size_t streams;
    struct ArrowArray offered;
    bool has_reader;
    bool in_use;    /* The reader has taken an array, and has not asked for the next. */
    bool abandoned; /* Nobody will read on. */
    bool cut_short; /* Rows were lost to that. */
    Buffer report;
    Error failure;
    weir_error error;
} Query;

/* The private data of each stream. */
typedef struct {
    Query *query;
    bool has_read, is_refused;
} Cursor;

/* The job's side ------------------------------------------------------------------------------ */

/* With `until_safe`, returns only when the reader is done with all the rows so far. */
static Status offer(Query *query, bool until_safe, Error *err) {
    pthread_mutex_lock(&query->lock);
    bool has_rows = exporter_rows(query->exporter) > 0;
    while (has_rows && query->offered.release && !query->abandoned)
        pthread_cond_wait(&query->changed, &query->lock);
    if (has_rows) {
        if (query->offered.release) query->offered.release(&query->offered);
        exporter_take(query->exporter, &query->offered);
        eventfd_write(query->news_fd, 1);
    }
    while (until_safe && (query->offered.release || query->in_use) && !query->abandoned)
        pthread_cond_wait(&query->changed, &query->lock);
    bool is_unsafe = until_safe && (query->offered.release || query->in_use);
    query->cut_short |= is_unsafe;
    pthread_mutex_unlock(&query->lock);
    if (!is_unsafe) return OK;
    return error_set(err, ERR_IO, NO_SPAN, "the result was closed with rows unread");
}

static Status show(void *context, ResultEvent event, const ResultShape *shape, const Batch *rows,
                   Error *err) {
    (void)shape;
    Query *query = context;
    if (event != RESULT_ROWS) return offer(query, event == RESULT_FLUSH && query->commits, err);
    TRY(exporter_add(query->exporter, rows, err));
    bool is_full = exporter_rows(query->exporter) >= query->how.batch_rows ||
                   exporter_bytes(query->exporter) >= LARGEST_BATCH_BYTES;
    return is_full ? offer(query, false, err) : OK;
}

static Status print(void *context, bool to_stderr, Str text, Error *err) {
    const Host *host = ((Query *)context)->session_host;
    return host->print(host->context, to_stderr, text, err);
}

static void end_run(Query *query, const Error *failure) {
    if (failure && !query->cut_short) {
        query->failure = *failure;
        query->error = error_report(&query->failure, &query->report);
    }
    feeds_abandon(&query->feeds);
    if (query->host.stop_fd >= 0) close(query->host.stop_fd);
    if (query->news_fd >= 0) eventfd_write(query->news_fd, 1);
    query->stage = QUERY_OVER;
    pthread_cond_broadcast(&query->changed);
}

static void close_news_if_unused(Query *query) {
    if (query->streams || query->stage != QUERY_OVER) return;
    if (query->news_fd >= 0) close(query->news_fd);
    query->news_fd = -1;
    if (query->offered.release) query->offered.release(&query->offered);
}

static void *run_query(void *argument) {
    Query *query = argument;
    Error err;
    query->exporter = exporter_new(&query->shape);
    Status status = script_run(&query->host, query->jobs, &err);
    exporter_free(query->exporter);
    pthread_mutex_lock(&query->lock);
    end_run(query, status == OK ? NULL : &err);
    close_news_if_unused(query);
    pthread_mutex_unlock(&query->lock);
    return NULL;
}

/* These need the lock ------------------------------------------------------------------------- */

static void start(Query *query) {
    pthread_t thread;
    query->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    query->host.stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (query->news_fd >= 0 && query->host.stop_fd >= 0)
        errno = pthread_create(&thread, NULL, run_query, query);
    if (query->news_fd >= 0 && query->host.stop_fd >= 0 && !errno) {
        pthread_detach(thread);
        query->stage = QUERY_RUNNING;
        return;
    }
    Error err;
    error_describe_errno(&err, "cannot start the query");
    end_run(query, &err);
}

static void stop(Query *query) {
    if (query->stage == QUERY_RUNNING) host_stop(&query->host);
    if (query->stage == QUERY_PLANNED) end_run(query, NULL);
}

static void abandon(Query *query, bool waits) {
    query->abandoned = true;
    stop(query);
    pthread_cond_broadcast(&query->changed);
    while (waits && query->stage != QUERY_OVER) pthread_cond_wait(&query->changed, &query->lock);
}

/* Also frees the query, if neither the session nor a stream is left. */
static void unlock(Query *query) {
    close_news_if_unused(query);
    bool is_last = !query->streams && !query->session_host;
    pthread_mutex_unlock(&query->lock);
    if (!is_last) return;
    buffer_free(&query->report);
    pthread_cond_destroy(&query->changed);
    pthread_mutex_destroy(&query->lock);
    free(query);
}

/* The reader's side --------------------------------------------------------------------------- */

static Query *lock_query(const struct ArrowArrayStream *stream) {
    Query *query = ((Cursor *)stream->private_data)->query;
    pthread_mutex_lock(&query->lock);
    return query;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    Query *query = lock_query(stream);
    int code = query->session_host ? 0 : ECANCELED;
    if (!code) export_schema(&query->shape, out);
    unlock(query);
    return code;
}

static int wait_for_news(Query *query) {
    pthread_mutex_unlock(&query->lock);
    int code = 0;
    if (query->how.wait) {
        code = query->how.wait(query->news_fd, query->how.context);
    } else {
        poll(&(struct pollfd){query->news_fd, POLLIN, 0}, 1, -1);
    }
    pthread_mutex_lock(&query->lock);
    if (query->stage != QUERY_OVER) eventfd_read(query->news_fd, &(eventfd_t){0});
    return code;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    Query *query = lock_query(stream);
    Cursor *cursor = stream->private_data;
    *out = (struct ArrowArray){0};
    /* Two readers would each get a part of the rows, and take it for all. */
    cursor->is_refused = query->has_reader && !cursor->has_read;
    if (cursor->is_refused) {
        unlock(query);
        return EBUSY;
    }
    query->has_reader = cursor->has_read = true;
    if (query->stage == QUERY_PLANNED) start(query);
    if (!query->abandoned) query->in_use = false;
    pthread_cond_broadcast(&query->changed);
    int code = 0;
    /* At least once, so that a reader that is never kept waiting still sees its signals. */
    for (bool first = true; query->stage != QUERY_OVER && !query->abandoned; first = false) {
        if (query->offered.release && !first) break;
        if (query->offered.release) eventfd_write(query->news_fd, 1);
        code = wait_for_news(query);
        if (code) abandon(query, false);
    }
    if (query->abandoned) {
        code = code ? code : ECANCELED;
    } else if (query->offered.release) {
        *out = query->offered;
        query->offered.release = NULL;
        query->in_use = true;
        pthread_cond_broadcast(&query->changed);
    } else if (query->error.status != WEIR_OK) {
        code = query->error.status == WEIR_ERROR_IO ? EIO : EINVAL;
    }
    unlock(query);
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    if (((Cursor *)stream->private_data)->is_refused)
        return "a result can be read only once; run the query again";
    Query *query = lock_query(stream);
    const char *why = query->error.status    ? query->error.report
                      : !query->session_host ? "the result's session is closed"
                      : query->abandoned     ? "the result was closed or interrupted"
                                             : NULL;
    unlock(query);
    return why;
}

static void release_stream(struct ArrowArrayStream *stream) {
    Query *query = lock_query(stream);
    if (((Cursor *)stream->private_data)->has_read || query->streams == 1)
        abandon(query, !query->how.wait);
    query->streams--;
    unlock(query);
    free(stream->private_data);
    stream->release = NULL;
}

static void add_stream(Query *query, struct ArrowArrayStream *out) {
    Cursor *cursor = NEW(Cursor);
    cursor->query = query;
    query->streams++;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, cursor};
}

static bool is_result(const struct ArrowArrayStream *stream) {
    return stream && stream->release == release_stream;
}

weir_status weir_arrow_share(const struct ArrowArrayStream *result, struct ArrowArrayStream *out) {
    if (!is_result(result) || !out) return WEIR_ERROR_SQL;
    Query *query = lock_query(result);
    add_stream(query, out);
    unlock(query);
    return WEIR_OK;
}

void weir_arrow_stop(const struct ArrowArrayStream *result) {
    if (!is_result(result)) return;
    Query *query = lock_query(result);
    stop(query);
    unlock(query);
}

const weir_error *weir_arrow_finish(const struct ArrowArrayStream *result) {
    if (!is_result(result)) return NULL;
    Query *query = lock_query(result);
    abandon(query, true);
    const weir_error *error = query->error.status ? &query->error : NULL;
    pthread_mutex_unlock(&query->lock);
    return error;
}

/* Planning ------------------------------------------------------------------------------------ */

static void leave_session(void *resource) {
    Query *query = resource;
    pthread_mutex_lock(&query->lock);
    abandon(query, true);
    query->session_host = NULL;
    query->error.script = NULL; /* Its name was the session's. */
    unlock(query);
}

static Status find_result(Arena *arena, Query *query, Error *err) {
    Job *jobs;
    TRY(jobs_settle(arena, &query->host, query->jobs, &jobs, err));
    for (size_t i = 0; i < query->jobs.count; i++) {
        ResultShape shape;
        if (!job_result_shape(&jobs[i], &shape)) continue;
        if (query->shape.row) {
            error_describe(err, ERR_SQL, jobs[i].plan->span, "a query can have only one result");
            error_hint(err, "make this statement a query of its own");
            return ERR_SQL;
        }
        query->shape = shape;
        query->commits = jobs[i].publishes;
    }
    if (query->shape.row) return OK;
    error_describe(err, ERR_SQL, NO_SPAN, "the script has no result to read");
    error_hint(err, "end it with a SELECT, or run it instead");
    return ERR_SQL;
}

static Status open_query(weir_session *session, JobList jobs, const weir_arrow_reading *how,
                         struct ArrowArrayStream *out, Error *err) {
    if (!out) return error_set(err, ERR_SQL, NO_SPAN, "the place for the stream is missing");
    TRY(session_prepare_host(session, err));
    Query *query = NEW(Query);
    *query =
        (Query){.session_host = &session->host, .host = session->host, .jobs = jobs, .news_fd = -1};
    query->host.context = query;
    query->host.print = print;
    query->host.show = show;
    query->host.stopping = false;
    query->host.stop_fd = -1;
    if (how) query->how = *how;
    if (!query->how.batch_rows) query->how.batch_rows = USUAL_BATCH_ROWS;
    pthread_mutex_init(&query->lock, NULL);
    pthread_cond_init(&query->changed, NULL);
    arena_defer(&session->queries, leave_session, query);
    TRY(find_result(&session->arena, query, err));
    query->feeds = feeds_claim(&session->arena, &session->chain.feeds, jobs);
    add_stream(query, out);
    return OK;
}

weir_status weir_arrow_query(weir_session *session, const weir_script *script,
                             const weir_arrow_reading *how, struct ArrowArrayStream *out) {
    if (out) out->release = NULL;
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Error *err = &session->error;
    JobList jobs;
    Status status = session_plan(session, script, &jobs, err);
    if (status == OK) status = open_query(session, jobs, how, out, err);
    if (status != OK) feeds_abandon(&session->chain.feeds);
    return session_return(session, status);
}

weir_status weir_table_to_arrow(weir_table *table, const weir_arrow_reading *how,
                                struct ArrowArrayStream *out) {
    if (out) out->release = NULL;
    Step step = step_on(table, HANDLE_TABLE, __func__);
    if (!step.session) return WEIR_ERROR_SQL;
    Relation rows = {0};
    JobList jobs = {0};
    Status status = step.live ? table_final_rows(&step, table, &rows) : OK;
    if (status != OK) step_end(&step, status);
    status = step_plan_result(&step, rows, &jobs, &step.session->error);
    if (status == OK) status = open_query(step.session, jobs, how, out, &step.session->error);
    if (status != OK) feeds_abandon(&step.session->chain.feeds);
    return session_return(step.session, status);
}
