/* Counts a topic's rows in windows, with a watermark that only the table's schema declares. */
#include "../../examples/console.h"

#include <weir/stream.h>
#include <weir/table.h>

int main(void) {
    weir_session *session = console_open();
    weir_kafka_source source = {.servers = setting("KAFKA", NULL),
                                .topics = WEIR_NAMES(setting("TOPIC", NULL)),
                                .format = "json",
                                .columns = "id STRING, ts TIMESTAMP(3)"};
    weir_table *table = weir_table_from_stream(weir_from_kafka(session, &source),
                                               &(weir_schema){.watermark = {"ts", "ts"}});
    table = weir_table_window(table, &(weir_table_windows){.time = "ts", .size_ms = 10000});
    table =
        weir_table_group_by(table, "id, window_start, window_end", "id, window_start, COUNT(*)");
    weir_print(weir_table_to_stream(table), "ts");
    const char *plan = weir_plan(session);
    if (plan) fputs(plan, stderr);
    return console_run(session);
}
