/* JSON rows, bare and in the CDC envelopes, from files and messages. Every form of the decoder must
 * give the same, and for bare rows what Jansson does. */
#include "forms.h"
#include "jansson_peer.h"
#include "tables.h"

enum { BARE, DEBEZIUM = 4, CANAL, MAXWELL, FORMAT_CHOICES };
enum { IGNORES_ERRORS };

static const char *const FORMATS[FORMAT_CHOICES] = {
    "json", "json", "json", "json", "debezium-json", "canal-json", "maxwell-json"};

/* A * stands for the format's name. */
static const char *const OPTIONS[] = {"*.ignore-parse-errors=true",
                                      "",
                                      "errors.table=e",
                                      "*.fail-on-missing-field=true",
                                      "*.ignore-parse-errors=true\n*.decimal-separator=,",
                                      "*.schema-include=true\n*.table.include=t.*"};

typedef struct {
    Judgement judgement;
    size_t rows;
} Line;

/* Those that Jansson can judge: all messages, and a file's lines as long as each is one object. */
typedef struct {
    const Type *row;
    LIST(Line) lines;
} Judged;

static bool is_one_object(Judgement judgement) {
    return json_is_object(judgement.value) && !judgement.has_more;
}

static Judged judge_lines(Arena *arena, const FormatSpec *spec, Str text) {
    Judged judged = {.row = spec->row};
    while (text.size) {
        Str line = take_until(&text, STR("\n"));
        Judgement judgement = jansson_judge(arena, line);
        if (spec->for_files && !is_one_object(judgement)) break;
        judgement.is_malformed &= str_starts_with(line, STR("{"));
        LIST_PUSH(arena, &judged.lines, (Line){.judgement = judgement});
    }
    return judged;
}

static void compare_rows(void *context, const Decoded *rows, int64_t first_position) {
    Judged *judged = context;
    for (size_t row = 0; row < rows->rows; row++) {
        size_t index = (size_t)(first_position + rows->positions[row] - 1);
        if (index >= judged->lines.count) return;
        Line *line = &judged->lines.items[index];
        EXPECT(!line->judgement.is_malformed);
        line->rows++;
        for (size_t i = 0; is_one_object(line->judgement) && i < judged->row->field_count; i++)
            expect_as_jansson(&rows->columns[i], row,
                              json_object_get(line->judgement.value, judged->row->fields[i].name));
    }
}

static const char *options_of(Arena *arena, const char *format, const char *pattern) {
    Buffer lines = {0};
    buffer_printf(&lines, "format=%s\n", format);
    for (Str rest = str_of(pattern); rest.size;) {
        Str line = take_until(&rest, STR("\n"));
        bool is_prefixed = *line.data == '*';
        buffer_printf(&lines, "%s%.*s\n", is_prefixed ? format : "",
                      STR_ARGS(str_from(line, is_prefixed)));
    }
    return arena_cstr(arena, keep_buffer(arena, &lines));
}

/* Appends to the row a column for all that the format knows about an event. */
static void add_metadata(Arena *arena, FormatSpec *spec) {
    LIST(Field) fields = {0};
    for (size_t i = 0; i < spec->row->field_count; i++)
        LIST_PUSH(arena, &fields, spec->row->fields[i]);
    for (size_t i = 0; spec->format->metadata && spec->format->metadata[i].key; i++) {
        const Metadata *metadata = &spec->format->metadata[i];
        LIST_PUSH(arena, &fields, (Field){metadata->key, metadata->type});
        LIST_PUSH(arena, &spec->metadata, i);
    }
    spec->row = type_row(arena, fields.items, fields.count);
}

static void run(Arena *arena, Str input) {
    size_t format = take_choice(&input, FORMAT_CHOICES);
    size_t option = take_choice(&input, COUNT_OF(OPTIONS));
    Decoding decoding = {.spec.row = sample_type(take_choice(&input, SAMPLE_TABLES))};
    size_t flags = take_choice(&input, 4);
    decoding.spec.for_files = flags & 1;
    if (!configure(arena, options_of(arena, FORMATS[format], OPTIONS[option]), &decoding.spec))
        return;
    if (flags & 2) add_metadata(arena, &decoding.spec);
    decoding.demand = demand_without(arena, decoding.spec.row, (uint8_t)take_choice(&input, 256));
    Pace pace = take_pace(&input);
    Str text = take_repeated(arena, &input);
    Judged judged = {0};
    if (format < DEBEZIUM) {
        judged = judge_lines(arena, &decoding.spec, text);
        decoding.inspect = compare_rows;
        decoding.context = &judged;
    }
    decode_in_every_form(arena, &decoding, text, pace);
    for (size_t i = 0; option == IGNORES_ERRORS && i < judged.lines.count; i++)
        EXPECT(!is_one_object(judged.lines.items[i].judgement) || judged.lines.items[i].rows == 1);
}

/* The events, with the table's first row for each @. */
static void add_events(Corpus *corpus, uint8_t format, uint8_t table, const char *events) {
    Str rows = str_of(sample_tables[table].rows), row = take_until(&rows, STR("\n"));
    Buffer text = {0};
    for (; *events; events++) buffer_add(&text, *events == '@' ? row : (Str){events, 1});
    ADD_SEED(corpus, CHOICES(format, table % 3, table, table, 0, table * 5, table % 4),
             with_double_quotes(corpus->arena, buffer_cstr(&text)));
    buffer_free(&text);
}

static void fill(Corpus *corpus) {
    for (size_t table = 0; table < SAMPLE_TABLES; table++) {
        Str rows = with_double_quotes(corpus->arena, sample_tables[table].rows);
        for (size_t i = 0; i < 4; i++)
            ADD_SEED(corpus, CHOICES(BARE, i == 1, table, i, i == 2 ? 5 : 0, table * 3, i / 2),
                     rows);
        for (size_t is_file = 0; is_file < 2; is_file++)
            ADD_SEED(corpus, CHOICES(BARE, IGNORES_ERRORS, table, is_file, 0, 0, 1), rows, rows,
                     rows);
        add_events(corpus, BARE, table, "\xef\xbb\xbf[\r\n  @,\n  {\n  }\n]\n@ @, text\n~\n[@]");
        add_events(
            corpus, DEBEZIUM, table,
            "{'before':null,'after':@,'op':'c','ts_ms':1,'source':{'db':'d','table':'t'}}\n"
            "{'schema':{},'payload':{'op':'u','before':@,'after':@}}\n{'op':'d','before':@}\n");
        add_events(corpus, CANAL, table,
                   "{'data':[@,@],'old':[{},{'id':2}],'type':'UPDATE','table':'t','es':1,"
                   "'pkNames':['id'],'sqlType':{'id':4}}\n{'data':null,'type':'CREATE'}\n");
        add_events(corpus, MAXWELL, table,
                   "{'data':@,'old':{'id':2},'type':'update','ts':1,'primary_key_columns':['id']}\n"
                   "{'type':'delete','data':@}\n");
    }
    const char *words =
        "null true false {} [] '' \\' \\\\ \\u0000 \\ud800 \\udc00 -0 0.0 1e400 1E-2 "
        "9223372036854775807 -9223372036854775808 2147483648 '1,234' 'id': 'a': "
        "'name': 'op':'r', 'INSERT' 'DELETE' },{ }\n{ \r\n \t 水 \xf0\x9f\x98\x80";
    add_words(corpus, with_double_quotes(corpus->arena, words).data);
}

const FuzzTarget fuzz_target = {run, fill, 3000};
