/* Reads a CSV file as a table, writes one sensor's readings to a Kafka table, and then queries that
 * table and prints it as an append stream.
 *
 *   csv_table localhost:9092 one-sensor examples/sensors.csv
 */
#include <weir/stream.h>
#include <weir/table.h>

#include <stdio.h>

static int print(void *context, bool to_stderr, weir_text lines) {
    (void)context;
    fwrite(lines.data, 1, lines.size, to_stderr ? stderr : stdout);
    return 0;
}

static weir_status run(weir_session *session, const char *servers, const char *topic,
                       const char *path) {
    weir_descriptor file = {
        .connector = "filesystem",
        .format = "csv",
        .schema = {.columns = "id STRING, `timestamp` BIGINT, temperature DOUBLE"},
        .options = WEIR_OPTIONS({"path", path}),
    };
    weir_descriptor kafka = {
        .connector = "kafka",
        .format = "csv",
        .schema = {.columns = "id STRING, temperature DOUBLE"},
        .options = WEIR_OPTIONS({"properties.bootstrap.servers", servers}, {"topic", topic},
                                {"scan.startup.mode", "earliest-offset"},
                                {"scan.bounded.mode", "latest-offset"}),
    };
    weir_create_temporary_table(session, "readings", &file);
    weir_create_temporary_table(session, "one_sensor", &kafka);

    weir_table *readings =
        weir_table_select(weir_table_from(session, "readings"), "id, temperature");
    weir_table_insert_into(weir_table_filter(readings, "id = 'sensor_1'"), "one_sensor");
    weir_status written = weir_execute(session);
    if (written != WEIR_OK) return written;

    weir_table *read_back = weir_sql_query(session, "SELECT id, temperature FROM one_sensor");
    weir_print(weir_table_to_stream(read_back), "reading");
    return weir_execute(session);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: csv_table SERVERS TOPIC FILE\n", stderr);
        return 2;
    }
    weir_session *session = weir_open(&(weir_options){.on_print = print});
    if (!session) return 1;
    weir_status status = run(session, argv[1], argv[2], argv[3]);
    fputs(weir_last_error(session)->report, stderr);
    weir_close(session);
    return status != WEIR_OK;
}
