/* totals.h: the row of totals that a spreadsheet may have below its data. */
#pragma once

#include "format/csv/layout.h"

typedef enum {
    TOTALS_NONE,
    TOTALS_POSSIBLE, /* It has the label, and may as well be data. */
    TOTALS_CERTAIN,
} TotalsVerdict;

/* What a record would be, were it a file's last. */
TotalsVerdict csv_judge_totals(CsvConverter *converter, const CsvLayout *layout,
                               const CsvDialect *dialect, Str record, Arena *arena);
