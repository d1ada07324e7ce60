/* One job in three forms: keeps the warm readings of a CSV file, converts them to Fahrenheit, and
 * writes either those or their count and maximum per sensor and minute.
 *
 *     sensors sql|batch|row rows|minutes INPUT OUTPUT
 */
#include "../../examples/console.h"

#include <weir/stream.h>

#include <string.h>

#define READING_COLUMNS "id STRING, seconds BIGINT, temperature DOUBLE"

enum { ID, SECONDS, TEMPERATURE };

static const char TABLES[] =
    "CREATE TABLE readings (" READING_COLUMNS ", ts AS TO_TIMESTAMP_LTZ(seconds, 0) ${watermark})"
    "WITH ('connector' = 'filesystem', 'path' = '${input}', 'format' = 'csv');"
    "CREATE VIEW warm AS SELECT id, seconds, temperature * 1.8 + 32 AS temperature, ts "
    "FROM readings WHERE temperature > 20;"
    "CREATE TABLE results WITH ('connector' = 'filesystem', 'path' = '${output}', 'format' = 'csv')"
    "AS ${query}";

static int run_sql(weir_session *session, bool minutes, const char *input, const char *output) {
    weir_define(session, "input", input);
    weir_define(session, "output", output);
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

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    bool by_row = strcmp(argv[1], "row") == 0, minutes = strcmp(argv[2], "minutes") == 0;
    weir_session *session = console_open();
    weir_set(session, "parallelism.default", "1");
    weir_set(session, "table.local-time-zone", "UTC");
    if (strcmp(argv[1], "sql") == 0) return run_sql(session, minutes, argv[3], argv[4]);

    weir_file_source source = {argv[3], "csv", READING_COLUMNS, .options = NULL};
    if (minutes)
        source.watermarks = (weir_watermarks){WEIR_BOUNDED, "seconds * 1000", .delay_ms = 5000};
    weir_stream *stream = weir_from_files(session, &source);
    stream = weir_filter(stream, by_row ? &(weir_condition){.row = is_warm}
                                        : &(weir_condition){.batch = are_warm});
    stream = weir_map(stream,
                      by_row ? &(weir_step){.row = convert} : &(weir_step){.batch = convert_all});
    weir_windows windows = {.size_ms = 60000, .aggregate = "COUNT(*), MAX(temperature)"};
    if (minutes) stream = weir_window(weir_key_by(stream, "id"), &windows);
    weir_to_files(stream, &(weir_file_sink){.path = argv[4], .format = "csv"});
    return console_run(session);
}
