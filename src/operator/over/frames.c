#include "operator/over/frames.h"

Status frame_results(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                     char *const *values, const Column *columns, const FrameMoves *moves,
                     Column *output, Error *err) {
    Steps steps = {.rows = {moves->rows.items, moves->rows.count},
                   .signs = moves->signs.items,
                   .ends = moves->ends.items,
                   .traced = moves->reads.items};
    Status status = accumulators_trace(scratch, heap, accumulators, values, columns, steps,
                                       TRACE_AFTER, output, err);
    if (status != OK) err->has_row = false; /* A frame's rows are not those of the input. */
    return status;
}

bool over_call_column(const OverSpec *spec, const OperatorContext *context, size_t call,
                      size_t *column) {
    *column = context->input->field_count + spec->aggregate_count + call;
    return demand_needed(demand_field(context->demand, *column));
}

Demand *over_arguments(Arena *arena, const OverSpec *spec, const OperatorContext *context) {
    size_t width = context->input->field_count;
    Demand *columns = ARENA_ARRAY(arena, Demand, width);
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        const AggregateCall *call = &spec->aggregates[i];
        if (!demand_needed(demand_field(context->demand, width + i))) continue;
        for (size_t k = 0; k < call->argument_count; k++) columns[call->arguments[k]].needed = true;
        if (call->filtered) columns[call->filter].needed = true;
    }
    for (size_t i = 0, column; i < spec->call_count; i++) {
        if (!over_call_column(spec, context, i, &column)) continue;
        for (size_t k = 0; k < spec->calls[i].argument_count; k++)
            columns[spec->calls[i].arguments[k]].needed = true;
    }
    return columns;
}

Column shifted_or_default(Arena *arena, Column shifted, const uint64_t *found,
                          const Column *fallback) {
    if (bitmap_all(found, shifted.rows)) return shifted;
    if (fallback) {
        Column result = column_nulls(arena, shifted.type, shifted.rows);
        for (size_t row = 0; row < result.rows; row++)
            column_set_from(arena, &result, row, bitmap_get(found, row) ? &shifted : fallback, row);
        return result;
    }
    uint64_t *validity = bitmap_make(arena, shifted.rows, false);
    for (size_t i = 0; i < bitmap_words(shifted.rows); i++)
        validity[i] = found[i] & bitmap_word(shifted.validity, i, shifted.rows);
    shifted.validity = validity;
    return shifted;
}
