/* Turns a stream of readings such as {"id": "a", "ts": "2026-01-01 12:00:00.000"} into a table in
 * three ways, one for each idea of time, and counts each sensor's readings in windows of each.
 *
 *     KAFKA=localhost:9092 TOPIC=readings build/examples/stream_to_table
 */
#include "console.h"

#include <weir/stream.h>
#include <weir/table.h>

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

int main(void) {
    weir_session *session = console_open();
    weir_kafka_source source = {
        .servers = setting("KAFKA", "localhost:9092"),
        .topics = WEIR_NAMES(setting("TOPIC", "readings")),
        .format = "json",
        .columns = "id STRING, ts TIMESTAMP(3)",
        .watermarks = {WEIR_MONOTONOUS}, /* Of the records' own timestamps. */
    };
    weir_stream *readings = weir_from_kafka(session, &source);
    count(readings, &by_field, "ts", 10000);
    count(readings, &by_record, "written", 10000);
    count(readings, &by_clock, "seen", 1000);
    return console_run(session);
}
