/* Prints each record of a topic with its timestamp and headers, and how long ago it was written.
 * Runs until you press Ctrl-C, or until a record whose value is "END".
 *
 *     KAFKA=localhost:9092 TOPIC=readings build/examples/inspect_topic
 */
#include "console.h"

#include <weir/stream.h>

#include <string.h>
#include <time.h>

enum { KEY, VALUE, WRITTEN_AT, HEADERS, DELAY_MS };

static int64_t now_ms(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static weir_status describe(void *context, const weir_record *record, weir_out *out) {
    (void)context;
    if (record->value.size == 3 && memcmp(record->value.data, "END", 3) == 0) {
        weir_end_stream(out);
        return WEIR_OK;
    }
    weir_put_text(out, KEY, record->key);
    weir_put_text(out, VALUE, record->value);

    char written_at[32];
    time_t seconds = record->timestamp / 1000;
    strftime(written_at, sizeof written_at, "%Y-%m-%d %H:%M:%S", localtime(&seconds));
    weir_put_format(out, WRITTEN_AT, "%s.%03d", written_at, (int)(record->timestamp % 1000));

    weir_out *header = weir_put_items(out, HEADERS);
    for (size_t i = 0; i < record->header_count; i++) {
        weir_put_text(header, 0, record->headers[i].name);
        weir_put_text(header, 1, record->headers[i].value);
        weir_emit(header);
    }

    weir_put_int(out, DELAY_MS, now_ms() - record->timestamp);
    weir_emit(out);
    return WEIR_OK;
}

int main(void) {
    weir_session *session = console_open();
    weir_kafka_source topic = {
        .servers = setting("KAFKA", "localhost:9092"),
        .topics = WEIR_NAMES(setting("TOPIC", "readings")),
        .on_record = describe,
        .columns = "`key` STRING, `value` STRING, written_at STRING, "
                   "headers MAP<STRING, STRING>, delay_ms BIGINT",
    };
    weir_print(weir_from_kafka(session, &topic), "record");
    return console_run(session);
}
