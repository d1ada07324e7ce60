/* arrow.h: results out and batches in, by Arrow's C data and stream interfaces.
 *
 *     struct ArrowArrayStream result;
 *     weir_create_arrow_table(session, "orders", &(weir_arrow_source){.stream = &orders}, NULL);
 *     weir_script query = {.text = "SELECT id FROM orders WHERE price > 100"};
 *     if (weir_arrow_query(session, &query, NULL, &result) == WEIR_OK) consume(&result);
 *
 * A batch is a struct array with a child for each column. That of an updating result starts with a
 * string "op", as weir_rows_change gives it. docs/library/arrow.md lists the types.
 */
#ifndef WEIR_ARROW_H
#define WEIR_ARROW_H

#include "stream.h"
#include "table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's ABI, under the guards that its specification sets. ---------------------------------- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/* In callbacks -------------------------------------------------------------------------------- */

/* A copy of the rows, which the caller releases and which may outlive the session. Either place may
 * be NULL. If Arrow cannot hold a value, nothing is given and the job fails. */
WEIR_API weir_status weir_rows_to_arrow(weir_rows *rows, struct ArrowSchema *schema,
                                        struct ArrowArray *array);
/* Copies an array into a column of a batch's output, from `first_row` on. It converts as INSERT
 * does, and also narrows numbers that fit. The caller still owns both structs. */
WEIR_API void weir_out_arrow(weir_out *out, size_t column, size_t first_row,
                             const struct ArrowSchema *schema, const struct ArrowArray *array);

/* A query as a stream ------------------------------------------------------------------------- */

typedef struct {
    /* Rows are gathered to about this many, unless the job is idle. Zero: 32768. */
    size_t batch_rows;
    /* For a language with a global lock, or with signals to handle. get_next calls this where it
     * would block. It returns 0 once `fd` is readable, or an errno value that stops the job. With
     * it set, release does not wait for the job: weir_arrow_finish and weir_close do. */
    int (*wait)(int fd, void *context);
    void *context;
    WEIR_ROOM_TO_GROW;
} weir_arrow_reading;

/* Plans a script that has one result. It starts at the first get_next, on threads of its own, and
 * stays at most a batch ahead of the reader. No offset is committed for a batch until the next is
 * asked for. Releasing the stream stops it, and so does weir_close; weir_stop does not. Meanwhile
 * the session is free for other calls. `how` may be NULL. */
WEIR_API weir_status weir_arrow_query(weir_session *session, const weir_script *script,
                                      const weir_arrow_reading *how, struct ArrowArrayStream *out);
WEIR_API weir_status weir_table_to_arrow(weir_table *table, const weir_arrow_reading *how,
                                         struct ArrowArrayStream *out);

/* The next three take only such a stream, and are safe in any thread. */

/* Another handle on the same rows. Only the first that is read from gives them, and the job stops
 * when that one is released. */
WEIR_API weir_status weir_arrow_share(const struct ArrowArrayStream *result,
                                      struct ArrowArrayStream *out);
/* Stops the job cleanly: the stream gives the rows that are left, and ends. */
WEIR_API void weir_arrow_stop(const struct ArrowArrayStream *result);
/* Drops the rows that are left and waits for the job. Gives why it failed, or NULL if it did not.
 * That is valid until the stream is released. */
WEIR_API const weir_error *weir_arrow_finish(const struct ArrowArrayStream *result);

/* A stream as a source ------------------------------------------------------------------------ */

/* get_next is called on a thread of the library's, a few batches ahead of the job. If it is blocked
 * when the job ends, the stream is released when it returns. */
typedef struct {
    /* Set one of these two. A stream is taken over, even after a mistake, and serves one job. */
    struct ArrowArrayStream *stream;
    /* Gives a new stream from the first row: once for the schema, then for each job. Returns 0 or
     * an errno value. */
    int (*open)(void *context, struct ArrowArrayStream *out);
    void *context;
    /* The stream is live. Any other starts again when a job resumes from a checkpoint, and the rows
     * that the checkpoint covers are skipped. */
    bool unbounded;
    WEIR_ROOM_TO_GROW;
} weir_arrow_source;

/* As CREATE TEMPORARY TABLE, with the stream's columns. `schema` may be NULL, or add computed
 * columns, a watermark and a key. A physical column in it gives one of the stream's timestamps
 * another precision or kind. See job.h for mistakes. */
WEIR_API weir_status weir_create_arrow_table(weir_session *session, const char *name,
                                             const weir_arrow_source *source,
                                             const weir_schema *schema);
/* `watermarks` may be NULL. */
WEIR_API weir_stream *weir_from_arrow(weir_session *session, const weir_arrow_source *source,
                                      const weir_watermarks *watermarks);

#ifdef __cplusplus
}
#endif

#endif
