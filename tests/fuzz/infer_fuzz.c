/* The samples that `weir infer` studies. Whatever table it writes, the planner must accept. */
#include "decoding.h"
#include "plan/infer/infer.h"
#include "plan/planner.h"
#include "tables.h"

static const char *const OPTIONS[] = {"", "format=csv", "format=json", "format=debezium-json"};

static void run(Arena *arena, Str input) {
    static const _Atomic bool never;
    InferRequest request = {.name = "t",
                            .options = properties_of(arena, TAKE_ONE_OF(&input, OPTIONS)),
                            .rules = sample_rules(),
                            .stopping = &never};
    request.source = arena_printf(arena, MEMORY_FOLDER "/%s", memory_file(arena, input));
    Buffer definition = {0};
    Error err = {0};
    Status status = infer_table(arena, &request, &definition, &err);
    expect_described(status, &err);
    buffer_add_cstr(&definition, "\nSELECT * FROM t");
    Str sql = keep_buffer(arena, &definition);
    if (status != OK) return;
    Script script = {"inferred.sql", arena_cstr(arena, sql), .size = sql.size};
    JobList jobs;
    if (planner_plan(planner_new(arena, &(PlannerOptions){0}), &script, &jobs, &err) != OK)
        fuzz_fail("%s, in\n%s", err.message, script.text);
}

static void add_written_seed(Corpus *corpus, size_t table, const char *options) {
    Batch batch = sample_batch(corpus->arena, table);
    FormatSpec sink = {.row = sample_type(table), .for_files = true, .is_sink = true};
    EXPECT(configure(corpus->arena, options, &sink));
    ADD_SEED(corpus, CHOICES(0), encode(corpus->arena, &sink, &batch, STR("")));
}

static void fill(Corpus *corpus) {
    static const char *const texts[] = {
        "Sales\n\nid;when;price;select\n1;31.12.2024;1,5;a\n2;01.02.2024;(6,75);\nTotal;;2;\n",
        "ts,n,n,\n1711852200000,007,1e3,yes\n1711852201000,8,n/a,no\n",
        "{'op':'c','before':null,'after':{'id':1,'at':'2024-01-01T00:00:00Z'},'ts_ms':1}\n",
        "[{'a':{'1':1,'2':2.5},'b':[[],[{'c`':null}]],'ts':1711852200},{'a':'x','A':1e40}]"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ADD_SEED(corpus, CHOICES(0), with_double_quotes(corpus->arena, texts[i]));
    for (size_t table = 0; table < SAMPLE_TABLES; table++) {
        ADD_SEED(corpus, CHOICES(0), with_double_quotes(corpus->arena, sample_tables[table].rows));
        add_written_seed(corpus, table,
                         "format=avro\navro.codec=null\navro.timestamp_mapping.legacy=false");
        if (table < FLAT_TABLES) add_written_seed(corpus, table, "format=csv");
    }
    add_words(corpus,
              "null true {} [] \"\" \"\":1, \\u0000 ` ' ${a} 1,234 01/02/2024 10:11:12.123456789 "
              "0.00000000000000000000000000000000000001 9223372036854775808 event_time sep=;");
}

const FuzzTarget fuzz_target = {run, fill, 3000};
