/* Avro: container files, schemas with data in them, and messages in both encodings. */
#include "decoding.h"
#include "format/avro/codec.h"
#include "format/avro/config.h"
#include "format/avro/likeness.h"
#include "format/avro/wire.h"
#include "tables.h"

/* What follows the choices. A schema ends with a newline. */
typedef enum {
    CONTAINER,
    SCHEMA_AND_BLOCK,
    SCHEMA_AND_MESSAGES,
    SCHEMA_AND_JSON,
    SCHEMA_AND_EVENTS,
    SHAPES
} Shape;

#define MESSAGE_END STR("\n\n")
#define EVENTS "debezium-avro-confluent"
#define AVRO "format=avro\navro.timestamp_mapping.legacy=false\n"

static const char *const OPTIONS[] = {"", "avro.ignore-parse-errors=true\n", "errors.table=e\n",
                                      "avro.allow-trailing-bytes=true\n"};

/* The block starts with its count. Lengths that agree are more than a fuzzer would find. */
static Str container_of(Arena *arena, Str schema, Str block) {
    Buffer file = {0};
    buffer_add(&file, AVRO_FILE_MAGIC);
    avro_put_long(&file, 1);
    avro_put_bytes(&file, STR("avro.schema"));
    avro_put_bytes(&file, schema);
    avro_put_long(&file, 0);
    buffer_add(&file, AVRO_MARKER);
    avro_put_long(&file, (int64_t)take_choice(&block, 256));
    avro_put_bytes(&file, block);
    buffer_add(&file, AVRO_MARKER);
    return keep_buffer(arena, &file);
}

/* Debezium's events without their frames, so that no registry is asked. */
static bool configure_events(Arena *arena, Str schema, FormatSpec *spec) {
    const char *options =
        "format=" EVENTS "\n" EVENTS ".url=http://localhost\n" EVENTS ".subject=s\n" EVENTS
        ".ignore-parse-errors=true\n" EVENTS ".timestamp_mapping.legacy=false";
    if (!spec->is_sink)
        options = arena_printf(arena, "%s\n" EVENTS ".schema=%.*s", options, STR_ARGS(schema));
    if (!configure(arena, options, spec)) return false;
    ((AvroConfig *)spec->config)->registry.url = NULL;
    return true;
}

static void run(Arena *arena, Str input) {
    Shape shape = (Shape)take_choice(&input, SHAPES);
    const Type *row = sample_type(take_choice(&input, SAMPLE_TABLES));
    Decoding decoding = {{.row = row, .for_files = shape <= SCHEMA_AND_BLOCK},
                         .demand = demand_without(arena, row, (uint8_t)take_choice(&input, 256))};
    const char *options = arena_printf(arena, AVRO "%s", TAKE_ONE_OF(&input, OPTIONS));
    Pace pace = take_pace(&input);
    Str schema = shape == CONTAINER ? STR("") : take_until(&input, STR("\n"));
    if (shape == SCHEMA_AND_JSON) options = arena_printf(arena, "%savro.encoding=json\n", options);
    if (!decoding.spec.for_files && schema.size) {
        options = arena_printf(arena, "%savro.schema=%.*s", options, STR_ARGS(schema));
        configure(arena, options, &(FormatSpec){.row = row, .is_sink = true});
    }
    if (shape == SCHEMA_AND_EVENTS ? !configure_events(arena, schema, &decoding.spec)
                                   : !configure(arena, options, &decoding.spec))
        return;
    if (shape == SCHEMA_AND_BLOCK) {
        decode_file(arena, &decoding, container_of(arena, schema, input), ALL_AT_ONCE);
    } else if (shape == CONTAINER) {
        expect_same_outcome("in pieces", decode_file(arena, &decoding, input, pace),
                            decode_file(arena, &decoding, input, ALL_AT_ONCE));
    } else {
        decode_messages(arena, &decoding, split_messages(arena, input, MESSAGE_END), pace.max_rows);
    }
}

static void add_written_seeds(Corpus *corpus, uint8_t table) {
    Arena *arena = corpus->arena;
    Batch batch = sample_batch(arena, table);
    FormatSpec sink = {.row = sample_type(table), .is_sink = true, .for_files = true};
    const char *codec = avro_codec_names[table % 6];
    EXPECT(configure(arena, arena_printf(arena, AVRO "avro.codec=%s", codec), &sink));
    ADD_SEED(corpus, CHOICES(CONTAINER, table, 0, table, 18),
             encode(arena, &sink, &batch, STR("")));
    sink.for_files = false;
    Str schema = ((const AvroConfig *)sink.config)->schema_text;
    Str messages = encode(arena, &sink, &batch, MESSAGE_END);
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_MESSAGES, table, 0, 1, 8, '\n'), messages);
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_MESSAGES, table, 0, 0, 8), schema, STR("\n"), messages);
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_BLOCK, table, 0, 1, 0), schema,
             CHOICES('\n', (uint8_t)batch.rows), encode(arena, &sink, &batch, STR("")));
    EXPECT(configure(arena, AVRO "avro.encoding=json", &sink));
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_JSON, table, 0, 1, 8, '\n'),
             encode(arena, &sink, &batch, MESSAGE_END));
    EXPECT(configure_events(arena, STR(""), &sink));
    batch.changes = (const uint8_t[]){CHANGE_INSERT, CHANGE_DELETE, CHANGE_UPDATE_AFTER, 0};
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_EVENTS, table, table % 3, 0, 8),
             ((const AvroConfig *)sink.config)->schema_text, STR("\n"),
             encode(arena, &sink, &batch, MESSAGE_END));
}

/* A schema with what weir never writes, and a record in each encoding. */
static void add_foreign_seeds(Corpus *corpus, uint8_t table, const char *fields, Str binary,
                              const char *json) {
    Arena *arena = corpus->arena;
    Str schema = with_double_quotes(
        arena, arena_printf(arena, "{'type':'record','name':'r','fields':[%s]}\n", fields));
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_MESSAGES, table, 0, 1, 0), schema, binary);
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_BLOCK, table, 0, 1, 0), schema, CHOICES(1), binary);
    ADD_SEED(corpus, CHOICES(SCHEMA_AND_JSON, table, 0, 1, 0), schema,
             with_double_quotes(arena, json));
}

static void fill(Corpus *corpus) {
    for (size_t table = 0; table < SAMPLE_TABLES; table++) add_written_seeds(corpus, table);
    add_foreign_seeds(
        corpus, 0,
        "{'name':'key','aliases':['id'],'type':['int','long','null'],'default':1},"
        "{'name':'name','type':{'type':'enum','name':'n.e','symbols':['A','B'],'default':'A'}},"
        "{'name':'price','type':'float','default':1.5},{'name':'next','type':['null','r']}",
        STR("\0\2\2\0\0\0\0\0"), "{'key':{'int':1},'name':'B','next':null}");
    add_foreign_seeds(
        corpus, 3,
        "{'name':'i','type':'long'},{'name':'b','type':{'type':'fixed','name':'f','size':2}},"
        "{'name':'d','type':{'type':'fixed','name':'g','size':1,'logicalType':'decimal',"
        "'precision':2,'scale':1}},{'name':'z','type':{'type':'array','items':'null'}}",
        STR("\2ab\x7f\3\0\0"), "{'i':1,'b':'\\u00ffa','d':'x','z':[null]}");
    add_foreign_seeds(
        corpus, 4,
        "{'name':'t','type':{'type':'long','logicalType':'time-micros'}},"
        "{'name':'fine','type':{'type':'long','logicalType':'timestamp-nanos'}},{'name':'z',"
        "'type':{'type':'map','values':{'type':'record','name':'e','fields':[]}},'default':{}}",
        STR("\2\4\2\2k\0"), "{'t':1,'fine':-1,'z':{'k':{}}}");
    const char *words =
        "'null' 'boolean' 'int' 'long' 'float' 'double' 'bytes' 'string' 'r' 'namespace':'n', "
        "'default':null, 'default':[{}], 'aliases':['id'], 'logicalType':'date', "
        "'logicalType':'uuid', {'type':'array','items':'r'} {'type':'map','values':'int'} "
        "{'name':'x','type':'r'}, {'type':'fixed','name':'z','size':0} 2147483648 \n\n "
        "\xfe\xff\xff\xff\x0f \xff\xff\xff\xff\xff\xff\xff\xff\xff\x01 "
        "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    add_words(corpus, with_double_quotes(corpus->arena, words).data);
}

const FuzzTarget fuzz_target = {run, fill, 20000};
