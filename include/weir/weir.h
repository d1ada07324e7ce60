/* weir.h: run Flink SQL in this process.
 *
 * A session holds a catalog and settings, and runs scripts. The library keeps no global state and,
 * unless memory runs out, never prints or exits: rows and messages go to the callbacks in
 * weir_options. One thread at a time may use a session; weir_stop is the exception. Every argument
 * is borrowed for the call.
 *
 *     weir_session *session = weir_open(&(weir_options){.on_rows = show});
 *     if (weir_run(session, &(weir_script){.text = "SELECT 1 + 1"}) != WEIR_OK)
 *         fputs(weir_last_error(session)->report, stderr);
 *     weir_close(session);
 */
#ifndef WEIR_H
#define WEIR_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_API __attribute__((visibility("default")))

/* Ends each struct that a later release may add to, which then keeps its size. It must be zero, as
 * an initialiser leaves it. */
#define WEIR_ROOM_TO_GROW void *reserved[8]

typedef enum {
    WEIR_OK = 0,
    WEIR_ERROR_SQL,  /* The script is wrong, or asks for what weir cannot do. */
    WEIR_ERROR_DATA, /* A record, a value or a checkpoint is bad. */
    WEIR_ERROR_IO,   /* A file, a server or a callback failed. */
} weir_status;

typedef struct {
    weir_status status;
    const char *message;
    const char *hint;    /* Empty if there is none. */
    const char *script;  /* Its name; NULL if the error has no place in a script. */
    size_t line, column; /* From 1, in characters. */
    /* All of it for a person: place, message, the source line with a marker, and the hint. */
    const char *report;
} weir_error;

/* Bytes that need not end in a zero byte. */
typedef struct {
    const char *data;
    size_t size;
} weir_text;

/* Results ------------------------------------------------------------------------------------- */

/* Some rows of a SELECT or a listing, valid until the callback that received them returns. */
typedef struct weir_rows weir_rows;

WEIR_API size_t weir_rows_count(const weir_rows *rows);
WEIR_API size_t weir_rows_column_count(const weir_rows *rows);
WEIR_API const char *weir_rows_column_name(const weir_rows *rows, size_t column);
WEIR_API bool weir_rows_column_is_number(const weir_rows *rows, size_t column);
/* Whether the result is one string that is best shown as it is, such as a plan. */
WEIR_API bool weir_rows_is_text(const weir_rows *rows);
/* Whether the query also updates or deletes rows. CSV and JSON then start with a field "op". */
WEIR_API bool weir_rows_has_changes(const weir_rows *rows);
/* "+I" inserts the row and "-D" deletes it. "-U" takes it back, and "+U" is what replaces it. */
WEIR_API const char *weir_rows_change(const weir_rows *rows, size_t row);

/* The text that the next three give is valid until one of them is called again. */

/* The changes of a streaming ORDER BY with a LIMIT come in no order. These bytes compare, by
 * memcmp, as the row does in that ORDER BY, as far as the result has its columns. Otherwise empty.
 */
WEIR_API weir_text weir_rows_sort_key(weir_rows *rows, size_t row);

/* As CAST(value AS STRING) gives it. The data is NULL for a NULL. */
WEIR_API weir_text weir_rows_value(weir_rows *rows, size_t row, size_t column);

typedef enum {
    WEIR_FORM_CHANGELOG, /* +I[a, 1], as the print connector writes it. */
    WEIR_FORM_CSV,
    WEIR_FORM_JSON,
} weir_form;

/* All the rows, a line each. If the form cannot hold them, this is false and the job fails. */
WEIR_API bool weir_rows_format(weir_rows *rows, weir_form form, weir_text *out);

/* Sessions ------------------------------------------------------------------------------------ */

typedef enum { WEIR_NOTE, WEIR_WARNING } weir_level;

/* Callbacks run on the jobs' threads, one at a time, and may be NULL. Those that return an int
 * return 0, or an errno value that fails the job. */
typedef struct {
    void *context;
    int (*on_rows)(void *context, weir_rows *rows);
    /* Rows that on_rows has held back must go out now: the job is idle, or about to commit. */
    int (*on_flush)(void *context);
    /* A result is over. `rows` has its columns and no rows. */
    int (*on_result_end)(void *context, weir_rows *rows);
    /* Whole lines from the print connector. */
    int (*on_print)(void *context, bool to_stderr, weir_text lines);
    void (*on_message)(void *context, weir_level level, const char *message);

    bool embedded_kafka;    /* Kafka tables use a broker that lives and dies with the session. */
    bool fresh;             /* Jobs ignore their checkpoints and start over. */
    bool accept_state_loss; /* Jobs go on where they would refuse for lost or unusable state. */
    bool distributed; /* Jobs share their work with every process that runs the same script. */
    WEIR_ROOM_TO_GROW;
} weir_options;

typedef struct weir_session weir_session;

WEIR_API const char *weir_version(void);

/* `options` may be NULL. Returns NULL, with errno set, only if the process is out of descriptors.
 */
WEIR_API weir_session *weir_open(const weir_options *options);
WEIR_API void weir_close(weir_session *session); /* Accepts NULL. */
/* Why the last call failed. Valid until the next call. */
WEIR_API const weir_error *weir_last_error(const weir_session *session);

/* As the SET statement. */
WEIR_API weir_status weir_set(weir_session *session, const char *key, const char *value);
/* Fills ${name} in later scripts. Inside quotes the value stays text, whatever it holds. */
WEIR_API void weir_define(weir_session *session, const char *name, const char *value);

typedef struct {
    const char *name; /* For messages; may be NULL. */
    const char *text;
    size_t size; /* Zero: up to the first zero byte. */
} weir_script;

/* Each call that takes a script plans all of it first, which applies its DDL and SET statements to
 * the session. */

/* Returns when every job has ended, or has stopped cleanly after weir_stop. */
WEIR_API weir_status weir_run(weir_session *session, const weir_script *script);
/* Touches no data. */
WEIR_API weir_status weir_check(weir_session *session, const weir_script *script);
/* Gives each job's plan as a result. */
WEIR_API weir_status weir_explain(weir_session *session, const weir_script *script);
/* Asks the call under way, or else the next, to stop. Safe in any thread and in a signal handler.
 */
WEIR_API void weir_stop(weir_session *session);

/* Checkpoints and offsets. Each call gives what it finds as results. --------------------------- */

/* Names stored jobs: those of a script, or else a job's name, a folder or a checkpoint file. With
 * neither it is every job and savepoint in the session's checkpoint folder. */
typedef struct {
    const weir_script *script;
    const char *path;
} weir_jobs;

WEIR_API weir_status weir_state_list(weir_session *session, weir_jobs jobs);
/* What the newest checkpoint of each holds. */
WEIR_API weir_status weir_state_inspect(weir_session *session, weir_jobs jobs);
/* Has each running job write a savepoint under `folder`, or where its settings say if that is NULL.
 */
WEIR_API weir_status weir_state_save(weir_session *session, weir_jobs jobs, const char *folder);
/* Deletes the internal topics, and so the state, of a script's distributed jobs. Refuses one that
 * is running. */
WEIR_API weir_status weir_state_delete(weir_session *session, const weir_script *script);

typedef struct {
    /* NULL only shows the offsets. Otherwise "earliest", "latest", a time, or offsets as in
     * 'scan.startup.specific-offsets'. */
    const char *reset;
    const char *table; /* Only this Kafka table; may be NULL. */
    bool execute;      /* Without it, a reset only shows what would change. */
} weir_offsets_request;

/* The committed, checkpointed and end offsets of a script's Kafka sources. */
WEIR_API weir_status weir_offsets(weir_session *session, const weir_script *script,
                                  const weir_offsets_request *request);

/* Reference ----------------------------------------------------------------------------------- */

typedef enum { WEIR_REFERENCE_FUNCTIONS, WEIR_REFERENCE_OPTIONS } weir_reference_page;

/* Gives a page of Markdown, made from the registries, as a result. */
WEIR_API weir_status weir_reference(weir_session *session, weir_reference_page page);

#ifdef __cplusplus
}
#endif

#endif
