#include "format/avro/rows.h"

#include "format/avro/config.h"
#include "format/avro/events.h"

void avro_rows_open(AvroRows *rows, Arena *arena, const FormatSpec *spec, const Demand *demand,
                    const Reporter *reporter) {
    const AvroConfig *config = spec->config;
    bool has_events = spec->format->holds_changes;
    Demand of_row = {.needed = true, .fields = demand ? demand->fields : NULL};
    if (!demand_needed(demand)) of_row.fields = ARENA_ARRAY(arena, Demand, spec->row->field_count);
    *rows = (AvroRows){
        .bad = bad_records_open(spec, reporter, config->ignore_parse_errors),
        .target = {config->record, &rows->demand, config->schema, has_events ? 2 : 1, spec->table,
                   reporter},
        .demand = has_events ? event_demand(arena, of_row) : of_row,
    };
}

void avro_rows_begin(AvroRows *rows, Arena *arena, size_t capacity) {
    rows->reader = (AvroReader){arena, .wrap_overflow = rows->bad.spec.rules->wrap_overflow};
    rows->records = column_builder(arena, rows->target.row, &rows->demand, capacity);
    rows->count = 0;
}

static void make_null(Column *column, size_t row) {
    if (column_is_absent(column)) return;
    bitmap_clear(column->validity, row);
    for (size_t i = 0; column->type->kind == TYPE_ROW && i < column->type->field_count; i++)
        make_null(&column->children[i], row);
}

void avro_rows_drop(AvroRows *rows) {
    make_null(&rows->records, rows->count);
}

Status avro_rows_report_misfits(AvroRows *rows, Record record, Error *err) {
    for (size_t i = 0; i < rows->reader.misfits.count; i++) {
        const Misfit *misfit = &rows->reader.misfits.items[i];
        const AvroStep *step = misfit->step;
        const char *quote = step->name ? "`" : "";
        error_describe(err, ERR_DATA, NO_SPAN, "%s%s%s %s", quote,
                       step->name ? step->name : "the value", quote, misfit->problem);
        if (misfit->overflows)
            error_hint(err, "declare `%s` with a wider type; " OVERFLOW_HINT, step->name);
        if (step->column == NO_COLUMN) {
            avro_rows_drop(rows);
            return bad_record(&rows->bad, record, err);
        }
        TRY(bad_value(&rows->bad, record, step->column, err));
    }
    return OK;
}

Decoded avro_rows_end(AvroRows *rows, int64_t *positions) {
    column_resize(rows->reader.arena, &rows->records, rows->count);
    return (Decoded){rows->count, rows->records.children, .positions = positions};
}
