/* Turns a stream of readings such as {"id": "a", "ts": "2026-01-01 12:00:00.000"} into a table in
 * three ways, one for each idea of time, and counts each sensor's readings in windows of each.
 *
 *   stream_to_table localhost:9092 readings
 */
#include <weir/stream.h>
#include <weir/table.h>

#include <stdio.h>

static const weir_schema by_field = {
    .watermark = {"ts", "ts - INTERVAL '5' SECOND"},
};
static const weir_schema by_record = {
    .added = WEIR_COLUMNS({"written", "TIMESTAMP_LTZ(3)", .metadata = "rowtime"}),
    .watermark = {"written", "SOURCE_WATERMARK()"},
};
static const weir_schema by_clock = {
    .added = WEIR_COLUMNS({"seen", .expression = "PROCTIME()"}),
};

static void count(weir_stream *readings, const weir_schema *schema, const char *time,
                  int64_t size_ms) {
    weir_table *table = weir_table_from_stream(readings, schema);
    table = weir_table_window(table, &(weir_table_windows){.time = time, .size_ms = size_ms});
    table =
        weir_table_group_by(table, "id, window_start, window_end", "id, window_start, COUNT(*)");
    weir_print(weir_table_to_stream(table), time);
}

static int print(void *context, bool to_stderr, weir_text lines) {
    (void)context;
    fwrite(lines.data, 1, lines.size, to_stderr ? stderr : stdout);
    fflush(stdout);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: stream_to_table SERVERS TOPIC\n", stderr);
        return 2;
    }
    weir_session *session = weir_open(&(weir_options){.on_print = print});
    if (!session) return 1;
    weir_kafka_source source = {
        .servers = argv[1],
        .topics = WEIR_NAMES(argv[2]),
        .format = "json",
        .columns = "id STRING, ts TIMESTAMP(3)",
        .watermarks = {WEIR_MONOTONOUS}, /* Of the records' own timestamps. */
    };
    weir_stream *readings = weir_from_kafka(session, &source);
    count(readings, &by_field, "ts", 10000);
    count(readings, &by_record, "written", 10000);
    count(readings, &by_clock, "seen", 1000);

    weir_status status = weir_execute(session);
    fputs(weir_last_error(session)->report, stderr);
    weir_close(session);
    return status != WEIR_OK;
}
