#include "plan/sorting.h"

RowTime relation_row_time(Relation input, size_t column, Span span) {
    return (RowTime){.processing_time = input.traits[column].time == TIME_PROCESSING,
                     .column = column,
                     .name = input.type->fields[column].name,
                     .span = span};
}

PlanNode *plan_time_sort(PlanBuilder *builder, PlanNode *input, TimeSortSpec spec) {
    PlanNode *node = plan_node(builder, &PLAN_TIME_SORT, input->type, &input, 1, spec.time.span);
    node->spec = arena_copy(builder->arena, &spec, sizeof spec);
    return node;
}

Relation relation_sort_keys_by_time(PlanBuilder *builder, Relation input, TimeSortSpec spec) {
    if (!spec.time.processing_time || spec.ties.count)
        input.node = plan_time_sort(builder, input.node, spec);
    return input;
}

Relation relation_sort_by_time(PlanBuilder *builder, Relation input, size_t time_column,
                               SortOrder ties, Lateness lateness, Span span) {
    TimeSortSpec spec = {
        .time = relation_row_time(input, time_column, span), .ties = ties, .lateness = lateness};
    return relation_sort_keys_by_time(builder, input, spec);
}

Relation relation_sort(PlanBuilder *builder, Relation input, SortOrder order, Span span) {
    input.node = plan_node(builder, &PLAN_SORT, input.type, &input.node, 1, span);
    input.node->spec = arena_copy(builder->arena, &(SortSpec){order}, sizeof(SortSpec));
    return input;
}
