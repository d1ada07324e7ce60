/* The jobs of tests/process/test_streams.py. The argument chooses one; variables set it up. */
#include "../../examples/console.h"

#include <weir/stream.h>

#include <pthread.h>
#include <string.h>

#define SALE_COLUMNS "shop STRING, amount BIGINT"

enum { SHOP, AMOUNT };
enum { TOTAL, AMOUNTS, COUNTS };

static int64_t number(const char *name) {
    return strtoll(setting(name, "0"), NULL, 10);
}

static int64_t number_in(weir_text bytes) {
    return bytes.data ? *(const int64_t *)(const void *)bytes.data : 0;
}

static weir_kafka_source sales_topic(const char **topics) {
    topics[0] = getenv("INPUT");
    return (weir_kafka_source){.servers = getenv("KAFKA"),
                               .topics = topics,
                               .group = getenv("GROUP"),
                               .format = "csv",
                               .columns = SALE_COLUMNS};
}

/* A shop's first sale starts a timer of each clock. */
static weir_status collect(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)context, (void)out;
    int64_t amount = weir_get_int(row, AMOUNT);
    if (!weir_list_count(key, AMOUNTS)) {
        weir_timer_set(key, WEIR_EVENT_TIME, weir_timestamp(row) + 60000);
        if (amount < 0)
            weir_timer_set(key, WEIR_PROCESSING_TIME, weir_now(key, WEIR_PROCESSING_TIME) - amount);
    }
    *(int64_t *)weir_value_edit(key, TOTAL, sizeof amount) += amount;
    weir_list_add(key, AMOUNTS, WEIR_BYTES(amount));
    int64_t count = number_in(weir_map_get(key, COUNTS, WEIR_BYTES(amount))) + 1;
    weir_map_put(key, COUNTS, WEIR_BYTES(amount), WEIR_BYTES(count));
    return WEIR_OK;
}

static weir_status report(void *context, weir_key *key, weir_timer timer, weir_out *out) {
    (void)context;
    weir_put_row(out, weir_key_row(key));
    weir_put_string(out, 1, timer.clock == WEIR_EVENT_TIME ? "event" : "clock");
    weir_put_int(out, 2, number_in(weir_value_get(key, TOTAL)));
    weir_out *item = weir_put_items(out, 3);
    for (size_t i = 0; i < weir_list_count(key, AMOUNTS); i++) {
        weir_put_int(item, 0, number_in(weir_list_get(key, AMOUNTS, i)));
        weir_emit(item);
    }
    weir_put_int(out, 4, (int64_t)weir_map_entries(key, COUNTS, NULL));
    weir_emit(out);
    return WEIR_OK;
}

static void add_timers(weir_session *session) {
    const char *topics[2] = {0};
    weir_kafka_source source = sales_topic(topics);
    source.columns = SALE_COLUMNS ", written TIMESTAMP(3) METADATA FROM 'timestamp'";
    source.watermarks.kind = WEIR_MONOTONOUS;
    weir_set(session, "table.local-time-zone", "Asia/Kolkata");
    weir_process_function function = {
        .columns = "shop STRING, clock STRING, total BIGINT, amounts ARRAY<BIGINT>, kinds INT",
        .on_row = collect,
        .on_timer = report,
        .states = WEIR_STATES({"total", .kind = WEIR_VALUE}, {"amounts", .kind = WEIR_LIST},
                              {"counts", .kind = WEIR_MAP}),
        .name = "sales of a minute",
    };
    weir_set(session, "pipeline.name", "timers");
    weir_stream *keyed = weir_key_by(weir_from_kafka(session, &source), "shop");
    weir_to_kafka(weir_process(keyed, &function),
                  &(weir_kafka_sink){getenv("KAFKA"), getenv("OUTPUT"), "json", .key = "shop",
                                     .key_format = "raw"});
}

static weir_status refuse_negative(void *context, weir_row row, weir_out *out) {
    (void)context;
    if (weir_get_int(row, AMOUNT) < 0) return weir_fail(out, "a negative amount");
    weir_put_row(out, row);
    return WEIR_OK;
}

static weir_status split_record(void *context, const weir_record *record, weir_out *out) {
    (void)context;
    const char *comma = memchr(record->value.data, ',', record->value.size);
    if (!comma) return weir_fail(out, "no comma in %s", record->topic);
    size_t shop_size = (size_t)(comma - record->value.data);
    weir_put_text(out, SHOP, (weir_text){record->value.data, shop_size});
    weir_put_text(out, AMOUNT, (weir_text){comma + 1, record->value.size - shop_size - 1});
    weir_emit(out);
    if (!shop_size) weir_end_stream(out);
    return WEIR_OK;
}

static void add_copy(weir_session *session) {
    const char *topics[2] = {0};
    weir_kafka_source source = sales_topic(topics);
    weir_offset offset = {0, number("OFFSET")};
    source.start = (weir_position){(weir_position_kind)number("START"), WEIR_EARLIEST,
                                   number("TIME"), &offset, .offset_count = offset.offset > 0};
    source.stop.at = (weir_position_kind)number("STOP");
    source.redis_url = getenv("REDIS_URL");
    source.on_record = getenv("BY_RECORD") ? split_record : NULL;
    source.format = source.on_record ? NULL : "csv";
    weir_stream *sales = weir_from_kafka(session, &source);
    weir_print(weir_map(sales, &(weir_step){.row = refuse_negative}), NULL);
}

static void add_files(weir_session *session) {
    weir_file_source source = {"sales.csv", "csv", SALE_COLUMNS,
                               .options = WEIR_OPTIONS({"csv.field-delimiter", ";"})};
    weir_stream *sales =
        weir_map(weir_from_files(session, &source), &(weir_step){.row = refuse_negative});
    weir_to_files(sales, &(weir_file_sink){.path = "out", .format = "json"});
}

static weir_status add_amounts(void *context, weir_row so_far, weir_row row, weir_out *out) {
    (void)context;
    weir_put_int(out, AMOUNT, weir_get_int(so_far, AMOUNT) + weir_get_int(row, AMOUNT));
    return WEIR_OK;
}

static void *send_amounts(void *feed) {
    for (int64_t amount = weir_feed_position(feed) + 1; amount <= number("ROWS"); amount++) {
        weir_put_int(weir_feed_rows(feed), AMOUNT, amount);
        weir_emit(weir_feed_rows(feed));
    }
    weir_feed_send(feed);
    return NULL;
}

static int run_feed(weir_session *session) {
    weir_feed *feed = NULL;
    weir_stream *sales =
        weir_from_feed(session, &(weir_feed_source){.columns = SALE_COLUMNS}, &feed);
    weir_print(weir_reduce(weir_key_by(sales, ""), &(weir_reducer){.reduce = add_amounts}), NULL);
    pthread_t feeder;
    pthread_create(&feeder, NULL, send_amounts, feed);
    weir_status status = weir_execute(session);
    pthread_join(feeder, NULL);
    return console_close(session, status);
}

int main(int argc, char **argv) {
    const char *job = argc > 1 ? argv[1] : "";
    weir_session *session = console_open();
    weir_set(session, "execution.checkpointing.interval", "50 ms");
    if (strcmp(job, "feed") == 0) return run_feed(session);
    if (strcmp(job, "timers") == 0) add_timers(session);
    if (strcmp(job, "copy") == 0) add_copy(session);
    if (strcmp(job, "files") == 0) add_files(session);
    return console_run(session);
}
