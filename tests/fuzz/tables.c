#include "tables.h"

#include "column/value_text.h"
#include "decoding.h"
#include "sql/fragment.h"

const SampleTable sample_tables[SAMPLE_TABLES] = {
    {"ROW<id BIGINT, name STRING, price DOUBLE, paid BOOLEAN>",
     "{'id':1,'name':'plain','price':2.5,'paid':true}\n"
     "{'id':-123456789012,'name':'a, \\'b\\'\\n水','price':1e-7,'paid':false}\n"
     "{'paid':null, 'other':[1,{'id':2}], 'id':3}\n"
     "{'id':4,'name':'a name that is long enough to reach from one block into the next'}\n"},
    {"ROW<a STRING, b STRING, c STRING>",
     "{'a':'x','b':'','c':'1,5'}\n{'a':' y "
     "','b':'two\\r\\nlines','c':'\\''}\n{'a':'é','b':'#','c':';'}\n"},
    {"ROW<line STRING>", "{'line':'one'}\n{'line':''}\n{'line':'\\ud83d\\ude00'}\n"},
    {"ROW<t TINYINT, s SMALLINT, i INT NOT NULL, f FLOAT, d DECIMAL(5, 2), w DECIMAL(38, 10), "
     "b BYTES, c CHAR(3)>",
     "{'t':-128,'s':32767,'i':7,'f':0.1,'d':123.45,'w':1e27,'b':'AP8=','c':'x'}\n"
     "{'t':'1','s':2.0,'i':-2147483648,'f':'NaN','d':'-0.005','w':0}\n"},
    {"ROW<d DATE, t TIME(3), ts TIMESTAMP(3), fine TIMESTAMP(6), instant TIMESTAMP_LTZ(3)>",
     "{'d':'2024-02-29','t':'23:59:59.999','ts':'2024-03-31 02:30:00',"
     "'fine':'1969-12-31T23:59:59.999999','instant':'2024-10-27T02:30:00+02:00'}\n"
     "{'d':'0001-01-01','ts':'9999-12-31 23:59:59.999','instant':'2024-01-01 00:00:00Z'}\n"},
    {"ROW<tags ARRAY<STRING>, counts ARRAY<INT>, place ROW<x DOUBLE, label STRING>, note STRING>",
     "{'tags':['a','b'],'counts':[1,null,3],'place':{'x':1,'label':'l'},'note':'n'}\n"
     "{'tags':[],'place':null,'note':{'any': [1.50, 'thing']}}\n"},
    {"ROW<id INT, m MAP<STRING, ARRAY<BIGINT>>, bag MULTISET<STRING>, "
     "items ARRAY<ROW<sku STRING, more MAP<STRING, ROW<ok BOOLEAN>>>>>",
     "{'id':1,'m':{'a':[1,2],'b':null},'bag':{'x':2},"
     "'items':[{'sku':'s','more':{'k':{'ok':true}}},null]}\n"
     "{'id':2,'m':{},'items':[{}]}\n"},
    {"ROW<kind INT, a ROW<id BIGINT, b ROW<id BIGINT, s STRING>>, c ROW<id BIGINT, s STRING>>",
     "{'kind':0,'a':{'id':1,'b':{'id':2,'s':'x'}},'c':null}\n"
     "{'kind':1,'a':null,'c':{'id':3,'s':'y'}}\n"
     "{'kind':1,'a':null,'c':{'id':4,'s':'z'}}\n"
     "{'kind':0,'a':{'id':5,'b':{'id':6,'s':'x'}},'c':null}\n"},
    {"ROW<a BIGINT, ab STRING, seven77 DOUBLE, eight888 BIGINT, sixteen__letters STRING, "
     "the_same_start_1_and_the_same_end BIGINT, the_same_start_2_and_the_same_end STRING>",
     "{'a':1,'ab':'x','seven77':7.7,'eight888':8,'sixteen__letters':'y',"
     "'the_same_start_1_and_the_same_end':1,'the_same_start_2_and_the_same_end':'2'}\n"
     "{'the_same_start_3_and_the_same_end':3,'\\u0061':2,'A':3,'a':4}\n"},
};

const ValueRules *sample_rules(void) {
    static Arena arena;
    static ValueRules rules;
    if (!rules.zone) rules.zone = zone_load(&arena, "Europe/Berlin");
    return &rules;
}

const Type *sample_type(size_t table) {
    static Arena arena;
    static Fragment parsed[SAMPLE_TABLES];
    if (parsed[table].type) return parsed[table].type;
    const char *text = sample_tables[table].type;
    Script script = {.name = "type", .text = text, .size = strlen(text)};
    Error err;
    expect_ok(sql_parse_fragment(&arena, &script, FRAGMENT_TYPE, &parsed[table], &err), &err);
    return parsed[table].type;
}

Batch sample_batch(Arena *arena, size_t table) {
    FormatSpec spec = {.row = sample_type(table), .for_files = true};
    EXPECT(configure(arena, "format=json", &spec));
    Decoder *decoder = spec.format->open_decoder(&spec, NULL, NULL);
    static const Origin origin = {"sample", "line"};
    FileInput in = {&origin, with_double_quotes(arena, sample_tables[table].rows), 1, true};
    Decoded rows;
    Error err;
    decoder->begin_file(decoder, STR(""));
    expect_ok(decoder->read_file(decoder, &in, BATCH_DEFAULT_ROWS, arena, &rows, &err), &err);
    decoder->close(decoder);
    return (Batch){rows.rows, spec.row->field_count, rows.columns, .origin = &origin,
                   .positions = rows.positions};
}

static const Demand *demand_fields(Arena *arena, const Type *row, unsigned *unwanted) {
    Demand *fields = ARENA_ARRAY(arena, Demand, row->field_count);
    for (size_t i = 0; i < row->field_count; i++) {
        fields[i].needed = !(*unwanted & 1);
        *unwanted >>= 1;
        if (fields[i].needed && *unwanted && row->fields[i].type->kind == TYPE_ROW)
            fields[i].fields = demand_fields(arena, row->fields[i].type, unwanted);
    }
    return fields;
}

const Demand *demand_without(Arena *arena, const Type *row, uint8_t unwanted) {
    if (!unwanted) return NULL;
    Demand demand = {true, demand_fields(arena, row, &(unsigned){unwanted})};
    return arena_copy(arena, &demand, sizeof demand);
}

static void write_present(Buffer *out, const Column *columns, size_t count, size_t row) {
    for (const Column *column = columns; column < columns + count; column++) {
        buffer_add_char(out, '|');
        if (column_is_absent(column)) continue;
        if (column->type->kind == TYPE_ROW && column_is_valid(column, row)) {
            write_present(out, column->children, column->type->field_count, row);
        } else {
            value_write(out, column, row);
        }
    }
}

void batch_row_write(Buffer *out, const Batch *batch, size_t row) {
    buffer_add_cstr(out, change_kind_text(batch_change(batch, row)));
    write_present(out, batch->columns, batch->column_count, row);
    buffer_add_char(out, '\n');
}
