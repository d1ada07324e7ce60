#include "runtime/epoch_unit.h"

#include "column/value_text.h"
#include "expr/program.h"
#include "plan/conditions.h"
#include "runtime/row_words.h"

#include <math.h>

static const struct {
    int precision;
    double per_second;
    const char *name;
} units[] = {
    {0, 1, "seconds"},
    {3, 1e3, "milliseconds"},
    {6, 1e6, "microseconds"},
    {9, 1e9, "nanoseconds"},
};

/* The years 2001 to 2096. Smaller counts are taken as meant: they are usual in test data. */
static const double FIRST_LIKELY_SECOND = 1e9, LAST_LIKELY_SECOND = 4e9;

/* The number that every row's time is made from, and the precision it is read with; or NULL. */
static const Expr *find_count(const Expr *time, int *precision) {
    while (time->kind == EXPR_CAST || expr_is_call(time, "TO_TIMESTAMP")) time = time->args[0];
    *precision = 0;
    if (expr_is_call(time, "FROM_UNIXTIME")) return time->args[0];
    if (!expr_is_call(time, "TO_TIMESTAMP_LTZ") || type_is_text(time->args[0]->type)) return NULL;
    *precision = 3;
    if (time->arg_count == 1) return time->args[0];
    const Expr *given = time->args[1];
    if (given->kind != EXPR_LITERAL || !column_is_valid(&given->value, 0)) return NULL;
    *precision = *COLUMN_VALUES(int32_t, &given->value);
    return time->args[0];
}

static void warn_of_other_unit(Arena *arena, const Reporter *reporter, const char *place,
                               const char *name, const char *value, int precision) {
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double seconds = strtod(value, NULL) / units[i].per_second;
        if (units[i].precision == precision || seconds < FIRST_LIKELY_SECOND ||
            seconds > LAST_LIKELY_SECOND)
            continue;
        report_diagnosis(
            reporter, DIAGNOSIS_TIME_UNIT, name,
            "%s%s%s is %s, which looks like %s since 1970, but is read in another unit; "
            "TO_TIMESTAMP_LTZ(%s, %d) gives %s UTC",
            place, *place ? ": " : "", name, value, units[i].name, name, units[i].precision,
            time_text(arena, &TIMESTAMP3_TYPE, llround(seconds * 1000), zone_load(arena, "UTC")));
    }
}

bool epoch_unit_check(const Expr *time, const Type *row_type, const Batch *batch,
                      const Reporter *reporter) {
    int precision;
    const Expr *count = find_count(time, &precision);
    if (!count || count->kind == EXPR_LITERAL) return true;
    Arena arena = {0};
    Error unused; /* The time itself fails on the same row. */
    Column counts;
    size_t row = batch->rows;
    Program *program = program_compile(&arena, &count, 1);
    if (program_run(program, batch, WATERMARK_NONE, &arena, &counts, &unused) == OK)
        for (row = 0; row < batch->rows && !column_is_valid(&counts, row);) row++;
    if (row < batch->rows) {
        Buffer name = {0}, value = {0};
        expr_write(&name, count, row_type);
        value_write(&value, &counts, row);
        warn_of_other_unit(&arena, reporter, batch_place(batch, row).text, buffer_cstr(&name),
                           buffer_cstr(&value), precision);
        buffer_free(&name);
        buffer_free(&value);
    }
    arena_free(&arena);
    return row < batch->rows;
}
