#include "format/csv/totals.h"

#include "format/csv/record.h"

/* Sums and blanks, with a label that its column cannot hold or a blank that the first row lacks. */
static bool has_shape_of_totals(CsvConverter *converter, const CsvLayout *layout, const Str *fields,
                                Arena *arena) {
    const Type *row = converter->row;
    size_t sums = 0, blanks = 0;
    for (size_t i = 1; i < row->field_count; i++) {
        bool is_blank = !str_trim(fields[i]).size;
        if (!is_blank && !type_is_number(row->fields[i].type)) return false;
        blanks += is_blank;
        sums += !is_blank;
    }
    return sums &&
           ((blanks && layout->is_dense) || !csv_field_is_readable(converter, 0, fields[0], arena));
}

TotalsVerdict csv_judge_totals(CsvConverter *converter, const CsvLayout *layout,
                               const CsvDialect *dialect, Str record, Arena *arena) {
    const CsvConfig *config = converter->config;
    size_t columns = converter->row->field_count;
    if (columns < 2 || !(config->skips_totals || config->detects_totals) ||
        !csv_is_total_row(record))
        return TOTALS_NONE;
    Str *fields = ARENA_ARRAY(arena, Str, columns);
    if (csv_record_read(dialect, record, true, fields, columns, arena).field_count < columns)
        return TOTALS_POSSIBLE;
    return config->skips_totals || has_shape_of_totals(converter, layout, fields, arena)
               ? TOTALS_CERTAIN
               : TOTALS_POSSIBLE;
}
