/* Reads messages such as "1767268800000,sensor_1,35.8", whose first field is their event time, and
 * SETs the next offset of each partition in Redis. Runs until you press Ctrl-C.
 *
 *     KAFKA=localhost:9092 TOPIC=readings REDIS_PORT=6379 build/examples/offsets_to_redis
 */
#include "console.h"

#include <weir/stream.h>

enum { MESSAGE, TOPIC, PARTITION, OFFSET };

static int64_t first_field(void *context, weir_row row) {
    (void)context;
    const char *message = weir_get_string(row, MESSAGE);
    char *end = NULL;
    int64_t time = message ? strtoll(message, &end, 10) : 0;
    if (end == message || *end != ',') weir_fail_row(row, "the first field is not a time");
    return time;
}

/* The generator's state is the highest time that its partition has had. */
static void note_time(void *context, void *state, weir_row row, int64_t time) {
    (void)context, (void)row;
    int64_t *highest = state;
    if (time > *highest) *highest = time;
}

static int64_t one_second_behind(void *context, void *state) {
    (void)context;
    return *(int64_t *)state - 1000;
}

static weir_status key_and_offset(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_format(out, 0, "offset:%s:%d", weir_get_string(row, TOPIC),
                    (int)weir_get_int(row, PARTITION));
    weir_put_int(out, 1, weir_get_int(row, OFFSET) + 1);
    return WEIR_OK;
}

int main(void) {
    weir_session *session = console_open();
    weir_kafka_source topic = {
        .servers = setting("KAFKA", "localhost:9092"),
        .topics = WEIR_NAMES(setting("TOPIC", "readings")),
        .format = "raw",
        .columns = "message STRING, topic STRING METADATA, `partition` INT METADATA, "
                   "`offset` BIGINT METADATA",
        .watermarks = {WEIR_GENERATED, .assigner = first_field,
                       .generator = {sizeof(int64_t), note_time, one_second_behind}},
    };
    weir_redis_sink redis = {
        .host = setting("REDIS_HOST", "localhost"),
        .port = (int)strtol(setting("REDIS_PORT", "6379"), NULL, 10),
        .command = "SET",
        .mapper = key_and_offset,
    };
    weir_stream *readings = weir_from_kafka(session, &topic);
    weir_to_redis(readings, &redis);

    /* A minute is shown once the watermark has passed it. */
    weir_windows minutes = {.size_ms = 60000, .aggregate = "COUNT(*) AS readings"};
    weir_print(weir_window(weir_key_by(readings, ""), &minutes), "minute");
    return console_run(session);
}
