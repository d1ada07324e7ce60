/* One job in three forms: keeps the warm readings of a CSV file, converts them to Fahrenheit, and
 * writes either those or their count and maximum per sensor and minute.
 *
 *     sensors sql|batch|row rows|minutes INPUT OUTPUT [SERVERS]
 *
 * With the servers of a Kafka cluster, INPUT is a topic.
 */
#include "../../examples/console.h"

#include <weir/stream.h>

#include <stdio.h>
#include <string.h>

#define READING_COLUMNS "id STRING, seconds BIGINT, temperature DOUBLE"

enum { ID, SECONDS, TEMPERATURE };

static const char TABLES[] =
    "CREATE TABLE readings (" READING_COLUMNS ", ts AS TO_TIMESTAMP_LTZ(seconds, 0) ${watermark})"
    "WITH (${source}, 'format' = 'csv');"
    "CREATE VIEW warm AS SELECT id, seconds, temperature * 1.8 + 32 AS temperature, ts "
    "FROM readings WHERE temperature > 20;"
    "CREATE TABLE results WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'csv')"
    "AS ${query}";

static const char FILE_SOURCE[] = "'connector' = 'filesystem', 'path' = '%s'";
static const char KAFKA_SOURCE[] =
    "'connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s',"
    "'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'";

typedef struct {
    const char *input, *output, *servers;
} Places;

static int run_sql(weir_session *session, bool minutes, Places places) {
    char source[4096];
    if (places.servers) {
        snprintf(source, sizeof source, KAFKA_SOURCE, places.input, places.servers);
    } else {
        snprintf(source, sizeof source, FILE_SOURCE, places.input);
    }
    weir_define(session, "source", source);
    weir_define(session, "output", places.output);
    weir_define(session, "watermark",
                minutes ? ", WATERMARK FOR ts AS ts - INTERVAL '5' SECOND" : "");
    weir_define(
        session, "query",
        minutes ? "SELECT id, COUNT(*) AS n, MAX(temperature) AS high, window_start, window_end "
                  "FROM TUMBLE(TABLE warm, DESCRIPTOR(ts), INTERVAL '1' MINUTE) "
                  "GROUP BY id, window_start, window_end"
                : "SELECT id, seconds, temperature FROM warm");
    return console_close(session, weir_run(session, &(weir_script){.text = TABLES}));
}

static bool is_warm(void *context, weir_row row) {
    (void)context;
    return weir_get_double(row, TEMPERATURE) > 20;
}

static weir_status convert(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_value(out, ID, row, ID);
    weir_put_int(out, SECONDS, weir_get_int(row, SECONDS));
    weir_put_double(out, TEMPERATURE, weir_get_double(row, TEMPERATURE) * 1.8 + 32);
    return WEIR_OK;
}

static weir_status are_warm(void *context, weir_rows *rows, bool *keep) {
    (void)context;
    const double *celsius = weir_rows_double(rows, TEMPERATURE);
    for (size_t i = 0, count = weir_rows_count(rows); i < count; i++) keep[i] = celsius[i] > 20;
    return WEIR_OK;
}

static weir_status convert_all(void *context, weir_rows *rows, weir_out *out) {
    (void)context;
    weir_out_pass(out, ID, ID);
    weir_out_pass(out, SECONDS, SECONDS);
    const double *celsius = weir_rows_double(rows, TEMPERATURE);
    double *fahrenheit = weir_out_double(out, TEMPERATURE);
    for (size_t i = 0, count = weir_rows_count(rows); i < count; i++)
        fahrenheit[i] = celsius[i] * 1.8 + 32;
    return WEIR_OK;
}

static weir_stream *readings(weir_session *session, bool minutes, Places places) {
    weir_watermarks watermarks = {0};
    if (minutes) watermarks = (weir_watermarks){WEIR_BOUNDED, "seconds * 1000", .delay_ms = 5000};
    if (!places.servers) {
        weir_file_source file = {places.input, "csv", READING_COLUMNS, .watermarks = watermarks};
        return weir_from_files(session, &file);
    }
    weir_kafka_source topic = {
        .servers = places.servers,
        .topics = WEIR_NAMES(places.input),
        .stop = {.at = WEIR_LATEST},
        .columns = READING_COLUMNS,
        .format = "csv",
        .watermarks = watermarks,
    };
    return weir_from_kafka(session, &topic);
}

int main(int argc, char **argv) {
    if (argc != 5 && argc != 6) return 2;
    Places places = {argv[3], argv[4], argv[5]};
    bool by_row = strcmp(argv[1], "row") == 0, minutes = strcmp(argv[2], "minutes") == 0;
    weir_session *session = console_open();
    weir_set(session, "parallelism.default", "1");
    weir_set(session, "table.local-time-zone", "UTC");
    if (strcmp(argv[1], "sql") == 0) return run_sql(session, minutes, places);

    weir_stream *stream = readings(session, minutes, places);
    stream = weir_filter(stream, by_row ? &(weir_condition){.row = is_warm}
                                        : &(weir_condition){.batch = are_warm});
    stream = weir_map(stream,
                      by_row ? &(weir_step){.row = convert} : &(weir_step){.batch = convert_all});
    weir_windows windows = {.size_ms = 60000, .aggregate = "COUNT(*), MAX(temperature)"};
    if (minutes) stream = weir_window(weir_key_by(stream, "id"), &windows);
    weir_to_files(stream, &(weir_file_sink){.path = places.output, .format = "csv"});
    return console_run(session);
}
