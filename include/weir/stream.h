/* stream.h: jobs as chains of steps over streams of rows, as in Flink's DataStream API.
 *
 *     weir_stream *orders = weir_from_kafka(session, &(weir_kafka_source){
 *         .servers = "localhost:9092", .topics = WEIR_NAMES("orders"),
 *         .columns = "id BIGINT, price DOUBLE", .format = "json"});
 *     weir_step doubling = {.columns = "id BIGINT, twice DOUBLE", .row = twice};
 *     weir_print(weir_map(orders, &doubling), "doubled");
 *     if (weir_execute(session) != WEIR_OK) fputs(weir_last_error(session)->report, stderr);
 *
 * job.h says how mistakes are reported, and rows.h how callbacks read and give values. In every
 * struct a zero is the default, and all but `context` is copied. Columns and expressions are SQL
 * text. A job's callbacks run on one thread, and never two at once; but in a distributed job, each
 * shard has a thread of its own.
 */
#ifndef WEIR_STREAM_H
#define WEIR_STREAM_H

#include "job.h"
#include "rows.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Lists for the structs below, in C: WEIR_NAMES("orders", "refunds"). */
#define WEIR_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WEIR_STATES(...) ((const weir_state[]){__VA_ARGS__, {.name = NULL}})

/* Time ---------------------------------------------------------------------------------------- */

/* Times are milliseconds since 1970. */
#define WEIR_NO_TIME INT64_MIN

typedef enum { WEIR_EVENT_TIME, WEIR_PROCESSING_TIME } weir_clock;

/* The time that a row of a stream carries, or WEIR_NO_TIME. What a step gives for a row inherits
 * it. */
WEIR_API int64_t weir_timestamp(weir_row row);

typedef enum {
    WEIR_NO_WATERMARKS, /* Event time stands still until the input ends. */
    WEIR_MONOTONOUS,    /* Timestamps never fall. */
    WEIR_BOUNDED,       /* They fall by `delay_ms` at most. */
    WEIR_GENERATED,     /* By `generator`. */
} weir_watermark_kind;

/* Each partition and file has a `state` of its own, which starts as zeros in every run. */
typedef struct {
    size_t state_size;
    void (*on_event)(void *context, void *state, weir_row row, int64_t timestamp);
    /* Gives the watermark, or WEIR_NO_TIME. One that is lower than the last has no effect. */
    int64_t (*on_periodic)(void *context, void *state);
    WEIR_ROOM_TO_GROW;
} weir_generator;

typedef struct {
    weir_watermark_kind kind;
    /* Each row's timestamp: an expression that gives a timestamp or milliseconds, or a callback,
     * which fails with weir_fail_row. With neither, a row keeps the one it has, as from Kafka. */
    const char *time;
    int64_t (*assigner)(void *context, weir_row row);
    int64_t delay_ms;
    weir_generator generator;
    int64_t idle_ms; /* A partition that is silent this long stops holding the watermark back. */
    void *context;
    WEIR_ROOM_TO_GROW;
} weir_watermarks;

/* For times that a step has computed. Where a source can take them, it knows each partition's. */
WEIR_API weir_stream *weir_assign_watermarks(weir_stream *stream, const weir_watermarks *how);

/* Sources. `options` are those of the connector in SQL. --------------------------------------- */

typedef enum {
    WEIR_UNSET,
    WEIR_EARLIEST,
    WEIR_LATEST,
    WEIR_AT_TIME,    /* `time_ms` */
    WEIR_AT_OFFSETS, /* `offsets` */
    WEIR_COMMITTED,  /* The group's offsets. */
    WEIR_IN_REDIS,   /* Those at the source's `redis_url`. */
} weir_position_kind;

typedef struct {
    int32_t partition;
    int64_t offset;
} weir_offset;

typedef struct {
    weir_position_kind at;
    /* WEIR_EARLIEST or WEIR_LATEST, for a partition that has no offset there. It wins over the
     * property auto.offset.reset; with neither, the job stops. */
    weir_position_kind otherwise;
    int64_t time_ms;
    const weir_offset *offsets;
    size_t offset_count;
    WEIR_ROOM_TO_GROW;
} weir_position;

typedef struct {
    weir_text name, value;
} weir_header;

/* The data of a key or a value that is null is NULL. */
typedef struct {
    weir_text key, value;
    int64_t timestamp;
    const weir_header *headers;
    size_t header_count;
    const char *topic;
    int32_t partition;
    int64_t offset;
} weir_record;

typedef struct {
    const char *servers;
    const char *const *topics; /* Ends in NULL. */
    const char *topic_pattern; /* Instead of those. */
    const char *group;
    const weir_property *properties; /* The client's: {"enable.auto.commit", "true"}. */
    weir_position start;             /* Where there is no checkpoint. Unset: the earliest. */
    weir_position stop;              /* Unset: never. */
    const char *redis_url;           /* Gets the offsets after each checkpoint. */

    const char *columns;
    /* Either the format of the value, or a callback that gives a record's rows with weir_emit. */
    const char *format;
    weir_status (*on_record)(void *context, const weir_record *record, weir_out *out);
    void *context;

    weir_watermarks watermarks;
    const weir_property *options;
    WEIR_ROOM_TO_GROW;
} weir_kafka_source;

WEIR_API weir_stream *weir_from_kafka(weir_session *session, const weir_kafka_source *source);
/* In on_record: this record is the last that is read, of any partition. */
WEIR_API void weir_end_stream(weir_out *out);

typedef struct {
    const char *path; /* A file or a folder. */
    const char *format;
    const char *columns;
    weir_watermarks watermarks;
    const weir_property *options;
    WEIR_ROOM_TO_GROW;
} weir_file_source;

WEIR_API weir_stream *weir_from_files(weir_session *session, const weir_file_source *source);

typedef struct {
    const char *columns;
    const void *items; /* Read during the call. */
    size_t count, item_size;
    weir_status (*to_row)(void *context, const void *item, weir_out *out);
    void *context;
    weir_watermarks watermarks;
    WEIR_ROOM_TO_GROW;
} weir_array_source;

WEIR_API weir_stream *weir_from_array(weir_session *session, const weir_array_source *source);

/* Takes rows from another thread while the job runs. One thread at a time may use it, and must be
 * done before weir_close. */
typedef struct weir_feed weir_feed;

typedef struct {
    const char *columns;
    const char *name; /* Tells feeds apart, in messages and checkpoints. */
    size_t capacity;  /* Sends that may wait for the job. Zero: 16. */
    weir_watermarks watermarks;
    WEIR_ROOM_TO_GROW;
} weir_feed_source;

/* After a mistake *feed is NULL, which the calls below accept. */
WEIR_API weir_stream *weir_from_feed(weir_session *session, const weir_feed_source *source,
                                     weir_feed **feed);
/* Takes the rows of the next send. End each with weir_emit. */
WEIR_API weir_out *weir_feed_rows(weir_feed *feed);
/* Waits while the feed is full, unless a callback of its own job sends. Fails once the job is over,
 * and after a mistake with the rows, which fails the job too. */
WEIR_API weir_status weir_feed_send(weir_feed *feed);
/* Sends what is left, and ends the stream. */
WEIR_API weir_status weir_feed_end(weir_feed *feed);
/* Waits for the job to start, and gives the number of rows that its checkpoint covers: a program
 * that starts again goes on from there. Gives -1 if the job did not start. */
WEIR_API int64_t weir_feed_position(weir_feed *feed);

/* Steps --------------------------------------------------------------------------------------- */

/* Set either callback: the row form is the easier, and the batch form the faster. */
typedef struct {
    const char *columns; /* Of the output. NULL: those of the input. */
    weir_row_callback *row;
    weir_batch_callback *batch;
    void *context;
    WEIR_ROOM_TO_GROW;
} weir_step;

/* One row for each row. */
WEIR_API weir_stream *weir_map(weir_stream *stream, const weir_step *map);
/* Any number: those that weir_emit ends, or that weir_out_select lists. */
WEIR_API weir_stream *weir_flat_map(weir_stream *stream, const weir_step *map);

/* Set one of the first three. A callback fails with weir_fail_row. */
typedef struct {
    const char *where; /* "price > 100" */
    bool (*row)(void *context, weir_row row);
    weir_status (*batch)(void *context, weir_rows *rows, bool *keep); /* All start false. */
    void *context;
    WEIR_ROOM_TO_GROW;
} weir_condition;

WEIR_API weir_stream *weir_filter(weir_stream *stream, const weir_condition *condition);
/* The columns go by position, and have the first stream's names. */
WEIR_API weir_stream *weir_union(weir_stream *first, weir_stream *second);

/* Keyed steps. A `name` is that of the step's state in checkpoints, whatever else in the job
 * changes. Without one, state goes by the step's kind and its first sink. ---------------------- */

/* For the step that follows: "shop, region". With "", all rows have one key. */
WEIR_API weir_stream *weir_key_by(weir_stream *stream, const char *columns);

/* Makes one row of two. All three have the stream's columns. */
typedef weir_status weir_reduce_callback(void *context, weir_row so_far, weir_row row,
                                         weir_out *out);

typedef struct {
    weir_reduce_callback *reduce;
    void *context;
    const char *name;
    WEIR_ROOM_TO_GROW;
} weir_reducer;

/* For each row, what its key's rows come to so far. */
WEIR_API weir_stream *weir_reduce(weir_stream *keyed, const weir_reducer *reducer);

typedef struct {
    weir_row key;
    int64_t start, end; /* The end is the first time that is not in it. */
} weir_window_id;

/* Windows count from 1970 in UTC. What they give has the timestamp end - 1. */
typedef struct {
    /* The lengths that are set choose the kind, as in weir_table_windows. */
    int64_t size_ms;   /* Alone: tumbling */
    int64_t slide_ms;  /* With a size: sliding */
    int64_t offset_ms; /* Shifts either of those. */
    int64_t gap_ms;    /* Sessions */
    weir_clock clock;
    /* A window is kept this long after it fires, and fires again for each row that it gets. */
    int64_t allowed_lateness_ms;
    /* If set, receives the stream of the rows that come later still. */
    weir_stream **late;

    /* Set one of these three. */
    /* "SUM(price) AS total, COUNT(*) AS n" gives the key, those, window_start and window_end. */
    const char *aggregate;
    weir_reduce_callback *reduce;
    /* Gets all of a window's rows, without timestamps, and gives rows of `columns` with weir_emit.
     */
    weir_status (*process)(void *context, weir_window_id window, weir_rows *rows, weir_out *out);
    const char *columns;
    void *context;
    const char *name;
    WEIR_ROOM_TO_GROW;
} weir_windows;

WEIR_API weir_stream *weir_window(weir_stream *keyed, const weir_windows *windows);

/* Process functions ---------------------------------------------------------------------------- */

/* The state and timers of the key that a callback is called for. Checkpoints hold both. */
typedef struct weir_key weir_key;

typedef enum { WEIR_VALUE, WEIR_LIST, WEIR_MAP } weir_state_kind;

typedef struct {
    const char *name;
    weir_state_kind kind;
    WEIR_ROOM_TO_GROW;
} weir_state;

typedef struct {
    weir_clock clock;
    int64_t time;
} weir_timer;

/* Both callbacks give their rows with weir_emit. */
typedef struct {
    const char *columns; /* Of the output. NULL: those of the input. */
    weir_status (*on_row)(void *context, weir_key *key, weir_row row, weir_out *out);
    weir_status (*on_timer)(void *context, weir_key *key, weir_timer timer, weir_out *out);
    const weir_state *states; /* Ends in {0}. The calls below take an index into it. */
    void *context;
    const char *name;
    WEIR_ROOM_TO_GROW;
} weir_process_function;

WEIR_API weir_stream *weir_process(weir_stream *keyed, const weir_process_function *function);

WEIR_API weir_row weir_key_row(weir_key *key); /* The columns given to weir_key_by. */
/* The watermark, which is WEIR_NO_TIME before the first, or the wall clock. */
WEIR_API int64_t weir_now(weir_key *key, weir_clock clock);
/* A key has at most one timer for each clock and time. */
WEIR_API void weir_timer_set(weir_key *key, weir_clock clock, int64_t time);
WEIR_API void weir_timer_cancel(weir_key *key, weir_clock clock, int64_t time);

/* State holds plain bytes, so no pointers. What these calls give is aligned to 8 bytes, has NULL
 * data if there is none, and is valid until it is replaced or the callback returns. */
#define WEIR_BYTES(object) ((weir_text){(const char *)&(object), sizeof(object)})

WEIR_API weir_text weir_value_get(weir_key *key, size_t state);
WEIR_API void weir_value_set(weir_key *key, size_t state, weir_text value);
/* The value, to change in place. It starts as `size` zeros, and must keep that size. Even after a
 * mistake the memory is there, unless `key` is NULL or `size` is above 1 GiB. */
WEIR_API void *weir_value_edit(weir_key *key, size_t state, size_t size);

WEIR_API void weir_list_add(weir_key *key, size_t state, weir_text item);
WEIR_API size_t weir_list_count(weir_key *key, size_t state);
WEIR_API weir_text weir_list_get(weir_key *key, size_t state, size_t index);

typedef struct {
    weir_text name, value;
} weir_entry;

WEIR_API void weir_map_put(weir_key *key, size_t state, weir_text name, weir_text value);
WEIR_API weir_text weir_map_get(weir_key *key, size_t state, weir_text name);
WEIR_API void weir_map_remove(weir_key *key, size_t state, weir_text name);
/* Returns their number. If `entries` is not NULL it gets a copy of them all, in no order. */
WEIR_API size_t weir_map_entries(weir_key *key, size_t state, const weir_entry **entries);

/* Empties a state of any kind. A key with no state and no timer takes no memory. */
WEIR_API void weir_clear(weir_key *key, size_t state);

/* Sinks. Each gives WEIR_OK unless the chain has a mistake, which weir_execute reports. -------- */

/* To the session's on_print, as "label> +I[a, 1]". The label may be NULL. */
WEIR_API weir_status weir_print(weir_stream *stream, const char *label);

/* A record has its row's timestamp. */
typedef struct {
    const char *servers;
    const char *topic;
    const char *format;     /* With "raw", the value is the column that is not in the key. */
    const char *key;        /* The columns that make the key: "shop, region". */
    const char *key_format; /* NULL: as `format`. */
    const weir_property *properties;
    const weir_property *options;
    WEIR_ROOM_TO_GROW;
} weir_kafka_sink;

WEIR_API weir_status weir_to_kafka(weir_stream *stream, const weir_kafka_sink *sink);

typedef struct {
    const char *path; /* A folder. */
    const char *format;
    const weir_property *options;
    WEIR_ROOM_TO_GROW;
} weir_file_sink;

WEIR_API weir_status weir_to_files(weir_stream *stream, const weir_file_sink *sink);

typedef struct {
    const char *host;
    int port;
    const char *command; /* "SET", "HSET", "RPUSH" and so on. */
    /* Puts the command's arguments, the key first, in STRING columns. Without it, they are the
     * stream's columns. */
    weir_row_callback *mapper;
    void *context;
    const weir_property *options;
    WEIR_ROOM_TO_GROW;
} weir_redis_sink;

WEIR_API weir_status weir_to_redis(weir_stream *stream, const weir_redis_sink *sink);

/* Set `row` or `batch`. After a crash, the rows since the last checkpoint come again. */
typedef struct {
    weir_status (*row)(void *context, weir_row row);
    weir_status (*batch)(void *context, weir_rows *rows);
    /* Makes the rows so far safe. No checkpoint or offset covers a row before this has returned.
     * `out` serves only weir_fail. */
    weir_status (*flush)(void *context, weir_out *out);
    void *context;
    const char *name; /* Tells callbacks apart, in messages and in what identifies the job. */
    WEIR_ROOM_TO_GROW;
} weir_callback_sink;

WEIR_API weir_status weir_to_callback(weir_stream *stream, const weir_callback_sink *sink);

#ifdef __cplusplus
}
#endif

#endif
