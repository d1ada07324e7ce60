/* Reads a CSV file as a table, writes one sensor's readings to a Kafka table, and then queries that
 * table and prints it as an append stream.
 *
 *     KAFKA=localhost:9092 TOPIC=one-sensor INPUT=examples/sensors.csv build/examples/csv_table
 */
#include "console.h"

#include <weir/stream.h>
#include <weir/table.h>

int main(void) {
    weir_session *session = console_open();
    weir_descriptor file = {
        .connector = "filesystem",
        .format = "csv",
        .schema = {.columns = "id STRING, `timestamp` BIGINT, temperature DOUBLE"},
        .options = WEIR_OPTIONS({"path", setting("INPUT", "examples/sensors.csv")}),
    };
    weir_descriptor kafka = {
        .connector = "kafka",
        .format = "csv",
        .schema = {.columns = "id STRING, temperature DOUBLE"},
        .options = WEIR_OPTIONS(
            {"properties.bootstrap.servers", setting("KAFKA", "localhost:9092")},
            {"topic", setting("TOPIC", "one-sensor")}, {"scan.startup.mode", "earliest-offset"},
            {"scan.bounded.mode", "latest-offset"}),
    };
    weir_create_temporary_table(session, "readings", &file);
    weir_create_temporary_table(session, "one_sensor", &kafka);

    /* The first job ends with the file. */
    weir_table *readings = weir_table_from(session, "readings");
    readings = weir_table_select(readings, "id, temperature");
    readings = weir_table_filter(readings, "id = 'sensor_1'");
    weir_table_insert_into(readings, "one_sensor");
    weir_status written = weir_execute(session);
    if (written != WEIR_OK) return console_close(session, written);

    /* The second ends with what the topic holds by then. */
    weir_table *read_back = weir_sql_query(session, "SELECT id, temperature FROM one_sensor");
    weir_print(weir_table_to_stream(read_back), "reading");
    return console_run(session);
}
