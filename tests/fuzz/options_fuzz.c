/* What options hold: JAAS entries, URLs of databases and of Redis, offsets, durations, sizes, lists
 * and PEM text; and the folders of partitions. Tables are configured and never opened. */
#include "base/tls_store.h"
#include "connector/connector.h"
#include "connector/filesystem/partition.h"
#include "connector/kafka/jaas.h"
#include "connector/kafka/position.h"
#include "decoding.h"
#include "plan/planner.h"
#include "tables.h"

typedef enum { JAAS, LOGIN, PEM, OFFSETS, SETTING, SOURCE, SINK, LOOKUP, FOLDERS, SHAPES } Shape;

static void write_quoted(Buffer *out, const char *key, Str value) {
    buffer_printf(out, " %s=\"", key);
    for (size_t i = 0; i < value.size; i++) {
        if (strchr("\"\\\r\n", value.data[i])) buffer_add_char(out, '\\');
        buffer_add_char(out, value.data[i] == '\n'   ? 'n'
                             : value.data[i] == '\r' ? 'r'
                                                     : value.data[i]);
    }
    buffer_add_char(out, '"');
}

/* Any name and password read back as they were quoted. */
static void check_login(Arena *arena, Str password) {
    Str user = take_until(&password, STR(":"));
    Buffer entry = {0};
    buffer_add_cstr(&entry, "a.PlainLoginModule required");
    write_quoted(&entry, "username", user);
    write_quoted(&entry, "password", password);
    buffer_add_char(&entry, ';');
    Login login;
    EXPECT(!jaas_parse(arena, buffer_cstr(&entry), &login));
    buffer_free(&entry);
    expect_same("the user", str_of(login.username), user);
    expect_same("the password", str_of(login.password), password);
}

static void apply_setting(Arena *arena, Str value) {
    const char *key = arena_cstr(arena, take_until(&value, STR("=")));
    Error err = {0};
    Planner *planner = planner_new(arena, &(PlannerOptions){0});
    expect_described(planner_set(planner, key, value.data, &err), &err);
}

static void configure_table(Arena *arena, Shape shape, bool has_key, const char *lines) {
    Properties options = properties_of(arena, lines);
    IndexList first = {(size_t[]){0}, 1, 1};
    TableSpec table = {.name = "t",
                       .is_sink = shape == SINK,
                       .options = &options,
                       .row = sample_type(0),
                       .primary_key = has_key ? first : (IndexList){0},
                       .lookup_keys = shape == LOOKUP ? first : (IndexList){0},
                       .rules = sample_rules()};
    const Connector *connector = NULL;
    TableFacts facts = {0};
    Error err = {0};
    Status status = connector_find(arena, &options, &connector, &err);
    if (status == OK) status = connector->configure(arena, &table, &facts, &err);
    if (status == OK) status = properties_check_used(&options, "it", &err);
    expect_described(status, &err);
    EXPECT(status != OK || *facts.identity);
}

static void read_folders(Arena *arena, const char *path) {
    FileConfig config = {.row = sample_type(0),
                         .partition_keys = {(size_t[]){1, 2}, 2, 2},
                         .default_partition = "none",
                         .format.rules = sample_rules()};
    if (partition_missing_key(&config, path)) return;
    Column *columns = ARENA_ARRAY(arena, Column, config.row->field_count);
    Error err = {0};
    expect_described(partition_read(arena, &config, path, columns, &err), &err);
}

static void run(Arena *arena, Str input) {
    Shape shape = (Shape)take_choice(&input, SHAPES);
    bool has_key = take_choice(&input, 2);
    const char *text = arena_cstr(arena, input);
    Login login;
    PartitionList offsets;
    switch (shape) {
    case JAAS: EXPECT(jaas_parse(arena, text, &login) || login.module); break;
    case LOGIN: check_login(arena, str_of(text)); break;
    case PEM: EXPECT(pem_tidy(arena, text)); break;
    case OFFSETS: EXPECT(!partitions_parse(arena, "a", input, &offsets) || offsets.count); break;
    case SETTING: apply_setting(arena, str_of(text)); break;
    case FOLDERS: read_folders(arena, text); break;
    default: configure_table(arena, shape, has_key, text);
    }
}

static void add_options(Corpus *corpus, const char *prefix, const Option *options) {
    for (const Option *option = options; option && option->key; option++) {
        const char *value = option->fallback ? option->fallback : "";
        add_words(corpus, arena_printf(corpus->arena, "\n%s%s=%s", prefix, option->key, value));
        for (const char *const *choice = option->choices; choice && *choice; choice++)
            add_words(corpus, *choice);
    }
}

#define JAAS_ENTRY                                                                                 \
    "org.apache.kafka.common.security.scram.ScramLoginModule required /* c */ username=u "         \
    "password=\"p\\\"\\101\" tokenauth='true'; // c"
#define KAFKA "connector=kafka\nproperties.bootstrap.servers=localhost:9,[::1]:9\n"

static void fill(Corpus *corpus) {
    static const char *const tables[] = {
        KAFKA "topic=a\nformat=json\nproperties.group.id=g\nscan.startup.mode=specific-offsets\n"
              "scan.startup.specific-offsets=partition:0,offset:42;partition:1,offset:3",
        KAFKA "topic-pattern=a.*\nformat=csv\ncsv.field-delimiter=\\u0001\n"
              "properties.security.protocol=SASL_SSL\nproperties.sasl.mechanism=SCRAM-SHA-256\n"
              "properties.sasl.jaas.config=" JAAS_ENTRY,
        KAFKA "topic=a;b\nkey.format=raw\nkey.fields=name\nvalue.format=avro-confluent\n"
              "value.avro-confluent.url=https://u:p@localhost:9/r\nproperties.linger.ms=5",
        "connector=upsert-kafka\ntopic=a\nproperties.bootstrap.servers=localhost:9\n"
        "key.format=json\nvalue.format=json\nsink.delivery-guarantee=exactly-once\n"
        "sink.transactional-id-prefix=p",
        "connector.type=kafka\nconnector.version=universal\nconnector.topic=a\nformat.type=json\n"
        "connector.properties.0.key=bootstrap.servers\nconnector.properties.0.value=localhost:9",
        "connector=jdbc\ntable-name=s.\"T\"\nlookup.cache=PARTIAL\nlookup.partial-cache.max-rows="
        "9\n"
        "url=jdbc:postgresql://u:p%41@localhost:9,[::1]/d?sslmode=require&currentSchema=s",
        "connector=jdbc\ntable-name=`t`\nurl=jdbc:mysql://localhost/"
        "d?useSSL=false&serverTimezone=UTC",
        KAFKA "topic=a\nformat=json\nproperties.group.id=g\noffsets.redis.key=o:{topic}\n"
              "offsets.redis.url=redis://u:p%41@localhost:9/2",
        KAFKA "topic=a\nformat=json\nproperties.group.id=g\n"
              "offsets.redis.url=redis-sentinel://:p@localhost:9,[::1]:9/0#main",
        KAFKA "topic=a\nformat=avro-confluent\navro-confluent.url=http://localhost:9\n"
              "avro-confluent.bearer-auth.token=t\navro-confluent.properties='a:b':c,d:'e''f'",
        "connector=redis\nhost=localhost\nport=9\ncommand=hset\nttl.on.time=10:00",
        "connector=redis\nredis-mode=cluster\ncluster-nodes=localhost:9,[::1]:9\ncommand=set",
        "connector=filesystem\npath=file:///a/../b\nformat=raw\nsource.monitor-interval=1 min\n"
        "sink.rolling-policy.file-size=1.5 mb",
        "connector=datagen\nfields.id.kind=sequence\nfields.id.start=1\nfields.id.end=9\n"
        "fields.price.min=-1e3\nfields.name.length=3",
    };
    for (size_t i = 0; i < COUNT_OF(tables) * 3; i++)
        ADD_SEED(corpus, CHOICES(SOURCE + i % 3, i / 3 % 2), str_of(tables[i / 3]));
    ADD_SEED(corpus, CHOICES(JAAS, 0), STR(JAAS_ENTRY));
    ADD_SEED(corpus, CHOICES(FOLDERS, 0), STR("/t/name=a%2Fb/price=1.5/part-0"));
    ADD_SEED(corpus, CHOICES(OFFSETS, 0), STR("partition:1,offset:42; partition:0,offset:3"));
    ADD_SEED(corpus, CHOICES(LOGIN, 0), STR("user:pass\\word;\""));
    ADD_SEED(corpus, CHOICES(PEM, 0), STR("-----BEGIN A KEY----- AAAA BBBB -----END A KEY-----"));
    ADD_SEED(corpus, CHOICES(SETTING, 0), STR("execution.checkpointing.interval=10 s"));
    ADD_SEED(corpus, CHOICES(SETTING, 0), STR("table.local-time-zone=GMT+05:30"));
    for (const Connector *const *connector = connectors; *connector; connector++)
        add_options(corpus, "", (*connector)->options);
    for (const Format *const *format = formats; *format; format++)
        add_options(corpus, arena_printf(corpus->arena, "%s.", (*format)->name),
                    (*format)->options);
    add_words(corpus, "9223372036854775807 -9223372036854775808 2147483648 1e308 NaN ms ns d tb "
                      "PT1S rediss:// %00 {topic} \\377 /* */ //");
}

const FuzzTarget fuzz_target = {run, fill, 15000};
