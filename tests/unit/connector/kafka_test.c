#include "base/tls_store.h"
#include "connector/kafka/config.h"
#include "connector/kafka/jaas.h"
#include "connector/kafka/kafka.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SERVERS "properties.bootstrap.servers", "127.0.0.1:1"
#define TABLE SERVERS, "topic", "t", "format", "json", "scan.startup.mode", "earliest-offset"
#define PAIRS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SASL "properties.security.protocol", "SASL_SSL", "properties.sasl.mechanism", "PLAIN"

typedef struct {
    Arena arena;
    bool is_sink, embedded;
    TableFacts facts;
    Error err;
} Fixture;

static int set_up(void **state) {
    *state = NEW(Fixture);
    return 0;
}

static int tear_down(void **state) {
    arena_free(&((Fixture *)*state)->arena);
    free(*state);
    return 0;
}

static Properties make_options(Fixture *fixture, const char *const *pairs) {
    Properties options = {0};
    for (; *pairs; pairs += 2)
        properties_set(&fixture->arena, &options, (Property){.key = pairs[0], .value = pairs[1]});
    return options;
}

static Status configure(Fixture *fixture, const char *const *pairs) {
    static const ValueRules rules = {0};
    static const Field fields[] = {{"k_id", &INT_TYPE}, {"name", &STRING_TYPE}};
    Properties options = make_options(fixture, pairs);
    TableSpec table = {.name = "t",
                       .is_sink = fixture->is_sink,
                       .options = &options,
                       .row = type_row(&fixture->arena, fields, COUNT_OF(fields)),
                       .rules = &rules,
                       .embedded_kafka = fixture->embedded};
    fixture->facts = (TableFacts){0};
    TRY(kafka_connector.configure(&fixture->arena, &table, &fixture->facts, &fixture->err));
    return properties_check_used(&options, "kafka", &fixture->err);
}

static const KafkaConfig *accepted(Fixture *fixture, const char *const *pairs) {
    if (configure(fixture, pairs) != OK) fail_msg("refused: %s", fixture->err.message);
    return fixture->facts.config;
}

static void assert_refused(Fixture *fixture, const char *words, const char *const *pairs) {
    assert_int_equal(configure(fixture, pairs), ERR_SQL);
    if (!strstr(fixture->err.message, words) && !strstr(fixture->err.hint, words))
        fail_msg("\"%s\" is not in: %s", words, fixture->err.message);
    assert_null(strstr(fixture->err.message, "hunter2"));
    assert_null(strstr(fixture->err.hint, "hunter2"));
}

static void java_properties_are_renamed_and_clamped(void **state) {
    const ClientConfig *client =
        &accepted(*state,
                  PAIRS(TABLE, "properties.fetch.max.wait.ms", "250", "properties.buffer.memory",
                        "33554432", "properties.batch.size", "0", "properties.send.buffer.bytes",
                        "-1", "properties.max.partition.fetch.bytes", "5000000"))
             ->client;
    assert_int_equal(client_config_number(client, ROLE_FETCH, "fetch.wait.max.ms"), 250);
    assert_int_equal(client_config_number(client, ROLE_FETCH, "fetch.max.bytes"), 5000000);
    assert_int_equal(client_config_number(client, ROLE_PRODUCE, "queue.buffering.max.kbytes"),
                     32768);
    assert_int_equal(client_config_number(client, ROLE_PRODUCE, "batch.size"), 1);
    assert_string_equal(client_config_get(client, ROLE_QUERY, "socket.send.buffer.bytes"), "0");
    assert_null(client_config_get(client, ROLE_PRODUCE, "fetch.wait.max.ms"));
    assert_int_equal(client->warnings.count, 0);
}

static void librdkafka_properties_are_not_passed_on(void **state) {
    const ClientConfig *client =
        &accepted(*state, PAIRS(TABLE, "properties.plugin.library.paths", "x.so",
                                "properties.auto.offset.rest", "earliest",
                                "properties.max.poll.records", "5", "properties.flink.x", "1"))
             ->client;
    assert_null(client_config_get(client, ROLE_ANY, "plugin.library.paths"));
    assert_int_equal(client->reset, RESET_UNSET);
    assert_int_equal(client->warnings.count, 2);
    assert_non_null(strstr(client->warnings.items[1], "mean 'properties.auto.offset.reset'?"));
}

static void idempotence_yields_as_in_java(void **state) {
    assert_true(accepted(*state, PAIRS(TABLE, "properties.acks", "all"))->client.idempotent);
    assert_false(accepted(*state, PAIRS(TABLE, "properties.retries", "0"))->client.idempotent);
    const ClientConfig *client = &accepted(*state, PAIRS(TABLE, "properties.acks", "1"))->client;
    assert_false(client->idempotent);
    assert_string_equal(client_config_get(client, ROLE_PRODUCE, "max.in.flight"), "1");
    assert_refused(*state, "idempotence needs",
                   PAIRS(TABLE, "properties.acks", "1", "properties.enable.idempotence", "true"));
}

static void bad_values_and_java_code_are_refused(void **state) {
    assert_refused(*state, "whole number", PAIRS(TABLE, "properties.linger.ms", "soon"));
    assert_refused(*state, "cannot be 'rar'", PAIRS(TABLE, "properties.compression.type", "rar"));
    assert_refused(*state, "Java code", PAIRS(TABLE, "properties.partitioner.class", "my.Own"));
    assert_refused(*state, "Java code",
                   PAIRS(TABLE, "properties.value.serializer", "my.StringSerializer"));
    assert_refused(*state, "transactional id", PAIRS(TABLE, "properties.transactional.id", "x"));
    accepted(*state, PAIRS(TABLE, "properties.value.serializer",
                           "org.apache.kafka.common.serialization.StringSerializer"));
}

static void security_is_never_weakened(void **state) {
    assert_refused(*state, "'properties.security.protocol'?",
                   PAIRS(TABLE, "properties.securty.protocol", "SSL"));
    assert_refused(*state, "cannot honour", PAIRS(TABLE, "properties.ssl.cipher.suites", "X"));
    assert_refused(*state, "TLSv1.2",
                   PAIRS(TABLE, "properties.security.protocol", "SSL",
                         "properties.ssl.enabled.protocols", "TLSv1.3"));
    assert_refused(*state, "GSSAPI", PAIRS(TABLE, "properties.security.protocol", "SASL_SSL"));
    assert_refused(*state, "not set", PAIRS(TABLE, SASL));
    assert_refused(*state, "quotes closed",
                   PAIRS(TABLE, SASL, "properties.sasl.jaas.config",
                         "PlainLoginModule required username=\"a\" password=\"hunter2;"));
    assert_refused(*state, "its module",
                   PAIRS(TABLE, SASL, "properties.sasl.jaas.config", "hunter2 required;"));
    const KafkaConfig *plain =
        accepted(*state, PAIRS(TABLE, "properties.ssl.truststore.location", "x"));
    assert_non_null(strstr(plain->client.warnings.items[0], "not encrypted"));
}

static void jaas_is_read(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    static const struct {
        const char *text, *username, *password;
    } good[] = {
        {"a.b.PlainLoginModule required username=\"u\" password=\"p\";", "u", "p"},
        {"\n PlainLoginModule REQUIRED\n username = 'u;' /* c */ password='a\"b' ; // d", "u;",
         "a\"b"},
        {"PlainLoginModule optional username=u password=\"a\\\"b\\\\\\tc\"", "u", "a\"b\\\tc"},
        {"PlainLoginModule required password=\"\" username=\"$Conn\";", "$Conn", ""},
    };
    Login login;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_null(jaas_parse(arena, good[i].text, &login));
        assert_string_equal(login.module, "PlainLoginModule");
        assert_string_equal(login.username, good[i].username);
        assert_string_equal(login.password, good[i].password);
    }
    static const char *const bad[] = {
        "",
        ";",
        "M",
        "M username=u;",
        "M required u;",
        "M required u=;",
        "M required u=\"x\\",
        "M required; N required;",
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_non_null(jaas_parse(arena, bad[i], &login));
}

static void pem_on_one_line_gets_its_newlines(void **state) {
    assert_string_equal(
        pem_tidy(&((Fixture *)*state)->arena, "  -----BEGIN A B----- xy z\n -----END A B----- "),
        "-----BEGIN A B-----\nxyz\n-----END A B-----\n");
}

static void table_options_are_checked_against_each_other(void **state) {
    assert_refused(*state, "'topic' or 'topic-pattern'", PAIRS(SERVERS, "format", "json"));
    assert_refused(*state, "both", PAIRS(TABLE, "topic-pattern", "t.*"));
    assert_refused(*state, "with ';'", PAIRS(TABLE, "topic", "a,b"));
    assert_refused(*state, "regular expression", PAIRS(SERVERS, "topic-pattern", "("));
    assert_refused(*state, "the default", PAIRS(SERVERS, "topic", "t", "format", "json"));
    assert_refused(*state, "group.id", PAIRS(TABLE, "properties.enable.auto.commit", "true"));
    assert_refused(*state, "timestamp-millis", PAIRS(TABLE, "scan.bounded.mode", "timestamp"));
    assert_refused(*state, "must have the form",
                   PAIRS(TABLE, "scan.startup.mode", "specific-offsets",
                         "scan.startup.specific-offsets", "partition:0"));
    assert_refused(*state, "need each other", PAIRS(TABLE, "key.format", "json"));
    assert_refused(*state, "\"name\"?", PAIRS(TABLE, "key.format", "json", "key.fields", "nme"));
    assert_refused(
        *state, "EXCEPT_KEY",
        PAIRS(TABLE, "key.format", "json", "key.fields", "k_id", "key.fields-prefix", "k_"));
    ((Fixture *)*state)->is_sink = true;
    assert_refused(*state, "prefix", PAIRS(TABLE, "sink.delivery-guarantee", "exactly-once"));
    assert_refused(*state, "each row's topic", PAIRS(TABLE, "topic", "a;b"));
}

static void the_embedded_broker_refuses_what_it_cannot_do(void **state) {
    Fixture *fixture = *state;
    fixture->embedded = true;
    assert_refused(fixture, "embedded", PAIRS(TABLE, "properties.security.protocol", "SSL"));
    assert_refused(
        fixture, "embedded",
        PAIRS(TABLE, "scan.startup.mode", "timestamp", "scan.startup.timestamp-millis", "1"));
    fixture->is_sink = true;
    assert_refused(fixture, "embedded", PAIRS(TABLE, "sink.semantic", "exactly-once"));
}

static void facts_follow_the_options(void **state) {
    Fixture *fixture = *state;
    accepted(fixture, PAIRS(TABLE, "properties.group.id", "g", "properties.enable.auto.commit",
                            "true", "properties.auto.commit.interval.ms", "1000"));
    assert_string_equal(fixture->facts.identity, "kafka topic t, group g");
    assert_int_equal(fixture->facts.publish_interval_ms, 1000);
    assert_true(fixture->facts.unbounded);
    fixture->is_sink = true;
    accepted(fixture, PAIRS(TABLE, "sink.delivery-guarantee", "none", "sink.semantic",
                            "exactly-once", "sink.transactional-id-prefix", "p"));
    assert_true(fixture->facts.exactly_once);
}

static void assert_rewritten(Fixture *fixture, const char *const *old, const char *const *current) {
    Properties options = make_options(fixture, old);
    assert_int_equal(kafka_rewrite_legacy_options(&fixture->arena, &options, &fixture->err), OK);
    size_t count = 0;
    for (; *current; current += 2, count++) {
        const Property *property = properties_find(&options, current[0]);
        assert_string_equal(property ? property->value : current[0], current[1]);
    }
    assert_int_equal(options.pairs.count, count);
}

static void legacy_spellings_are_rewritten(void **state) {
    assert_rewritten(
        *state,
        PAIRS("connector.type", "kafka", "connector.version", "universal", "connector.topic", "t",
              "connector.properties.group.id", "g", "connector.properties.0.key",
              "bootstrap.servers", "connector.properties.0.value", "b", "update-mode", "append",
              "format.type", "csv", "format.field-delimiter", "|", "format.derive-schema", "true"),
        PAIRS("connector", "kafka", "topic", "t", "properties.group.id", "g",
              "properties.bootstrap.servers", "b", "format", "csv", "csv.field-delimiter", "|",
              "properties.enable.auto.commit", "true", "properties.auto.offset.reset.strategy",
              "latest"));
    assert_rewritten(
        *state,
        PAIRS("connector.type", "kafka", "connector.startup-mode", "specific-offsets",
              "connector.specific-offsets.0.partition", "0", "connector.specific-offsets.0.offset",
              "42", "connector.specific-offsets.1.offset", "7",
              "connector.specific-offsets.1.partition", "1"),
        PAIRS("connector", "kafka", "scan.startup.mode", "specific-offsets",
              "scan.startup.specific-offsets", "partition:0,offset:42;partition:1,offset:7"));
    assert_rewritten(*state, PAIRS("connector.type", "kafka"),
                     PAIRS("connector", "kafka", "scan.startup.mode", "latest-offset"));
    assert_rewritten(*state, PAIRS("connector", "kafka-0.11"), PAIRS("connector", "kafka"));
    assert_rewritten(*state, PAIRS("connector.type", "filesystem", "format.type", "csv"),
                     PAIRS("connector.type", "filesystem", "format.type", "csv"));
}

static void snapshots_round_trip_and_damage_is_noticed(void **state) {
    Fixture *fixture = *state;
    Snapshot written = {.cluster_id = "c"}, read;
    assert_true(partitions_parse(&fixture->arena, "t",
                                 STR("partition:1,offset:7; partition:0,offset:42"),
                                 &written.partitions));
    written.partitions.items[1].stop = 9;
    Buffer saved = {0}, words = {0};
    snapshot_write(&saved, &written);
    snapshot_describe(&words, buffer_view(&saved));
    assert_string_equal(buffer_cstr(&words),
                        "cluster c\n"
                        "topic t partition 0: next offset 42\n"
                        "topic t partition 1: next offset 7, stops before 9\n");
    for (size_t size = 0; size < saved.size; size++)
        assert_int_equal(
            snapshot_read(&fixture->arena, (Str){saved.data, size}, &read, &fixture->err), ERR_IO);
    saved.data[0] = 2;
    assert_int_equal(snapshot_read(&fixture->arena, buffer_view(&saved), &read, &fixture->err),
                     ERR_IO);
    assert_non_null(strstr(fixture->err.message, "version 2"));
    buffer_free(&saved);
    buffer_free(&words);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(java_properties_are_renamed_and_clamped),
        TEST(librdkafka_properties_are_not_passed_on),
        TEST(idempotence_yields_as_in_java),
        TEST(bad_values_and_java_code_are_refused),
        TEST(security_is_never_weakened),
        TEST(jaas_is_read),
        TEST(pem_on_one_line_gets_its_newlines),
        TEST(table_options_are_checked_against_each_other),
        TEST(the_embedded_broker_refuses_what_it_cannot_do),
        TEST(facts_follow_the_options),
        TEST(legacy_spellings_are_rewritten),
        TEST(snapshots_round_trip_and_damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
