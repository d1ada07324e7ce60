/* stream.c: streams as relations, and the steps that need no operator of their own. */
#include "api/stream/stream.h"

static void set_relation(const Step *step, weir_stream *stream, PlanNode *node, const Type *type,
                         bool timed) {
    ColumnTraits *traits = ARENA_ARRAY(step->arena, ColumnTraits, type->field_count);
    if (timed) traits[type->field_count - 1].time = TIME_EVENT;
    stream->handle.relation = (Relation){node, type, traits};
    stream->timed = timed;
}

void stream_set_node(const Step *step, weir_stream *stream, PlanNode *node, bool timed) {
    set_relation(step, stream, node, node->type, timed);
}

Status stream_set_timed(const Step *step, weir_stream *stream, Relation rows, size_t width,
                        const Expr *time) {
    ExprList columns = relation_columns(step->plan, rows, step->span);
    StringList names = relation_names(step->plan, rows);
    columns.count = names.count = width;
    if (time) {
        TRY(stream_time_of(step, time, &time));
        LIST_PUSH(step->arena, &columns, time);
        LIST_PUSH(step->arena, &names, STREAM_TIME_NAME);
    }
    rows = relation_project(step->plan, rows, columns, names.items, step->span);
    set_relation(step, stream, rows.node, rows.type, time != NULL);
    return OK;
}

Status stream_set_relation(const Step *step, weir_stream *stream, Relation rows) {
    size_t width = rows.type->field_count, time = 0;
    while (time < width && rows.traits[time].time != TIME_EVENT) time++;
    return stream_set_timed(step, stream, rows, width,
                            time < width ? relation_column(step->plan, rows, time, step->span)
                                         : NULL);
}

const Type *stream_row_type(const Step *step, const weir_stream *stream) {
    return type_row(step->arena, stream->handle.relation.type->fields, stream_width(stream));
}

Relation stream_visible(const Step *step, const weir_stream *stream) {
    return relation_first_columns(step->plan, stream->handle.relation, stream_width(stream),
                                  step->span);
}

Status step_require_one(const Step *step, size_t given, const char *names) {
    return given == 1 ? OK : STEP_FAIL(step, "%s one of %s", given ? "set only" : "set", names);
}

Status step_require_key(const Step *step, const weir_stream *stream) {
    if (stream->keyed) return OK;
    error_describe(step->err, ERR_SQL, step->span, "the stream has no key");
    error_hint(step->err, "pass what weir_key_by gives; with \"\", all rows have one key");
    return ERR_SQL;
}

Status step_options(const Step *step, AstTable *table, const char *prefix,
                    const weir_property *options) {
    for (; options && options->key; options++) {
        if (!options->value) return STEP_FAIL(step, "'%s' has no value", options->key);
        step_option(step, table, arena_printf(step->arena, "%s%s", prefix, options->key),
                    options->value);
    }
    return OK;
}

static Status key_by(const Step *step, weir_stream *out, const weir_stream *input,
                     const char *columns) {
    out->handle.relation = input->handle.relation;
    out->timed = input->timed;
    out->keyed = true;
    if (columns && !*columns) return OK;
    return step_columns(step, stream_visible(step, input), columns, "the key", &out->keys);
}

weir_stream *weir_key_by(weir_stream *stream, const char *columns) {
    Step step;
    weir_stream *out = stream_step(&step, stream, __func__);
    if (step.live) step_end(&step, key_by(&step, out, stream, columns));
    return out;
}

static Status unite(const Step *step, weir_stream *out, const weir_stream *first,
                    const weir_stream *second) {
    TRY(step_check(step, second, HANDLE_STREAM));
    if (stream_width(first) != stream_width(second))
        return STEP_FAIL(step, "the streams must have as many columns, but they are %s and %s",
                         type_name(stream_row_type(step, first)).text,
                         type_name(stream_row_type(step, second)).text);
    bool timed = first->timed && second->timed;
    Relation inputs[] = {timed ? first->handle.relation : stream_visible(step, first),
                         timed ? second->handle.relation : stream_visible(step, second)};
    Relation rows;
    TRY(relation_union(step->plan, inputs, (Span[]){step->span, step->span}, 2, &rows, step->err));
    set_relation(step, out, rows.node, rows.type, timed);
    return OK;
}

weir_stream *weir_union(weir_stream *first, weir_stream *second) {
    Step step;
    weir_stream *out = stream_step(&step, first, __func__);
    if (step.live) step_end(&step, unite(&step, out, first, second));
    return out;
}
