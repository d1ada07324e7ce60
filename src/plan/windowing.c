#include "plan/windowing.h"

#include "base/zone.h"
#include "sql/lexer.h"

#include <inttypes.h>

const char *const window_kind_names[] = {"TUMBLE", "HOP", "CUMULATE", "SESSION", NULL};
/* By WindowPart. */
static const char *const window_column_names[] = {"window_start", "window_end", "window_time"};

void hint_at_time_column(Error *err, const Field *field) {
    bool is_number = type_is_number(field->type);
    error_hint(err,
               "give the table a column such as event_time AS %s(`%s`%s), and WATERMARK FOR "
               "event_time AS event_time - INTERVAL '5' SECOND",
               is_number ? "TO_TIMESTAMP_LTZ" : "TO_TIMESTAMP", field->name,
               is_number ? ", 3" : "");
}

static void hint_at_watermark(Error *err, const ColumnTraits *traits, const Type *type) {
    if (traits->watermarked) {
        error_hint(err, "a table has one watermark: use `%s`, or move the WATERMARK clause to `%s`",
                   traits->watermarked, traits->column);
    } else {
        error_hint(err,
                   "add WATERMARK FOR `%s` AS `%s` - INTERVAL '5' SECOND to the table's columns%s",
                   traits->column, traits->column,
                   type->precision > 3 ? ", and declare the column with precision 3" : "");
    }
}

Status relation_check_time_attribute(Relation input, size_t column, Span span, Error *err) {
    const Field *field = &input.type->fields[column];
    const ColumnTraits *traits = &input.traits[column];
    if (traits->time) return OK;
    if (!type_is_timestamp(field->type)) {
        error_describe(err, ERR_SQL, span, "`%s` is %s, but a time attribute is a timestamp",
                       field->name, type_name(field->type).text);
        hint_at_time_column(err, field);
    } else if (traits->table) {
        error_describe(err, ERR_SQL, span,
                       "`%s` is not a time attribute: the table `%s` has no watermark on `%s`",
                       field->name, traits->table, traits->column);
        hint_at_watermark(err, traits, field->type);
    } else if (traits->lost_by) {
        error_describe(err, ERR_SQL, span,
                       "`%s` is not a time attribute: that was lost by %s at line %zu (\"%s\")",
                       field->name, traits->lost_by, span_position(traits->lost_at).line,
                       str_excerpt(span_text(traits->lost_at)).text);
        const char *usual = "pass the attribute on unchanged, or compute the time in the table's "
                            "definition and declare the watermark for it there";
        error_hint(err, "%s", traits->lost_fix ? traits->lost_fix : usual);
    } else {
        error_describe(err, ERR_SQL, span, "`%s` is not a time attribute", field->name);
        error_hint(err, traits->window
                            ? "use window_time, which is one"
                            : "use a column that has a WATERMARK, or one that is PROCTIME()");
    }
    return ERR_SQL;
}

Status window_set_time(PlanBuilder *builder, Relation input, size_t column, Span span,
                       WindowSpec *window, Error *err) {
    const Field *field = &input.type->fields[column];
    bool batch = builder->settings->mode == MODE_BATCH;
    if (!batch || !type_is_timestamp(field->type))
        TRY(relation_check_time_attribute(input, column, span, err));
    window->processing_time = input.traits[column].time == TIME_PROCESSING;
    window->time_column = column;
    window->time_name = field->name;
    window->zone = field->type->kind == TYPE_TIMESTAMP_LTZ ? builder->settings->rules.zone : NULL;
    window->skips_null_time = batch;
    return window_check(window, err);
}

Field window_field(Arena *arena, const WindowSpec *window, WindowPart part) {
    const Type *type =
        part == WINDOW_TIME && window->zone ? &TIMESTAMP_LTZ3_TYPE : &TIMESTAMP3_TYPE;
    return (Field){window_column_names[part], type_with_not_null(arena, type, true)};
}

ColumnTraits window_traits(const WindowSpec *window, WindowPart part) {
    TimeKind time = window->processing_time ? TIME_PROCESSING : TIME_EVENT;
    return (ColumnTraits){
        .time = part == WINDOW_TIME ? time : TIME_NONE, .window = window, .part = part};
}

static void write_duration(Buffer *out, const char *label, int64_t millis) {
    static const struct {
        const char *name;
        int64_t millis;
    } units[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}};
    size_t unit = 0;
    while (millis % units[unit].millis) unit++;
    buffer_printf(out, ", %s %" PRId64 " %s", label, millis / units[unit].millis, units[unit].name);
}

void window_write(Buffer *out, const WindowSpec *window, const char *time) {
    buffer_printf(out, "%s(%s", window_kind_names[window->kind],
                  window->processing_time ? "processing time" : time);
    if (window->kind == WINDOW_HOP) write_duration(out, "slide", window->slide_ms);
    if (window->kind == WINDOW_CUMULATE) write_duration(out, "step", window->slide_ms);
    write_duration(out, window->kind == WINDOW_SESSION ? "gap" : "size", window->size_ms);
    if (window->offset_ms) write_duration(out, "offset", window->offset_ms);
    if (window->zone) buffer_printf(out, ", zone %s", zone_name(window->zone));
    buffer_add_char(out, ')');
}

Relation relation_window(PlanBuilder *builder, Relation input, WindowSpec window, IndexList keys) {
    Arena *arena = builder->arena;
    size_t width = input.type->field_count;
    const WindowSpec *shared = arena_copy(arena, &window, sizeof window);
    Field bounds[WINDOW_PARTS];
    for (WindowPart part = 0; part < WINDOW_PARTS; part++)
        bounds[part] = window_field(arena, shared, part);
    Relation out = relation_widened(builder, input, bounds, WINDOW_PARTS);
    ColumnTraits *traits = (ColumnTraits *)out.traits;
    /* A session's rows wait for its end, by when the watermark has passed them. */
    for (size_t i = 0; window.kind == WINDOW_SESSION && i < width; i++) {
        if (traits[i].time == TIME_EVENT) traits_lose_time(&traits[i], "the window", window.span);
        traits[i].window = NULL;
    }
    for (WindowPart part = 0; part < WINDOW_PARTS; part++)
        traits[width + part] = window_traits(shared, part);
    out.node = plan_node(builder, &PLAN_WINDOW, out.type, &input.node, 1, window.span);
    out.node->window =
        (WindowAssignSpec){.window = window, .keys = keys.items, .key_count = keys.count};
    return out;
}
