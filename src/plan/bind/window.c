/* window.c: windows as table functions, and in the older form GROUP BY TUMBLE(...). */
#include "plan/bind/binder.h"

enum { MAX_PARAMETERS = 5, FIRST_INTERVAL = 2 };

static const struct {
    const char *parameters[MAX_PARAMETERS + 1];
    size_t sizes; /* How many intervals come before the optional offset. */
    const char *example;
} signatures[] = {
    [WINDOW_TUMBLE] = {{"DATA", "TIMECOL", "SIZE", "OFFSET"}, 1, "INTERVAL '1' MINUTE"},
    [WINDOW_HOP] = {{"DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"},
                    2,
                    "INTERVAL '10' SECOND, INTERVAL '1' MINUTE"},
    [WINDOW_CUMULATE] = {{"DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"},
                         2,
                         "INTERVAL '1' MINUTE, INTERVAL '1' HOUR"},
    [WINDOW_SESSION] = {{"DATA", "TIMECOL", "GAP"}, 1, "INTERVAL '5' MINUTE"},
};

typedef enum { PROPERTY_START, PROPERTY_END, PROPERTY_ROWTIME, PROPERTY_PROCTIME } WindowProperty;
static const char *const property_names[] = {"START", "END", "ROWTIME", "PROCTIME", NULL};

static int find_name(const char *const *names, Str wanted) {
    for (int i = 0; names[i]; i++)
        if (str_equal_nocase(str_of(names[i]), wanted)) return i;
    return -1;
}

/* The kind of window that a call's name starts with, or -1. `*rest` is what follows a '_'. */
static int kind_in_name(const AstExpr *ast, const char **rest) {
    if (ast->kind != AST_CALL) return -1;
    size_t size = strcspn(ast->name, "_");
    *rest = ast->name[size] ? ast->name + size + 1 : NULL;
    return find_name(window_kind_names, (Str){ast->name, size});
}

bool is_group_window(const AstExpr *ast) {
    const char *rest;
    return kind_in_name(ast, &rest) >= 0 && !rest;
}

bool is_window_property(const AstExpr *ast) {
    const char *rest;
    return kind_in_name(ast, &rest) >= 0 && rest && find_name(property_names, str_of(rest)) >= 0;
}

Status bind_duration(Binder *binder, const AstExpr *ast, int64_t *out, Error *err) {
    Scope constants = scope_of(binder, relation_unit(&binder->plan, ast->span), NULL, NULL);
    constants.clause = "a window's size";
    const Expr *expr;
    TRY(bind_expr(binder, &constants, ast, &expr, err));
    if (expr->type->kind == TYPE_INTERVAL_MONTHS) {
        error_describe(err, ERR_SQL, ast->span, "a window cannot be measured in months or years");
        error_hint(err, "they differ in length; use days, as in INTERVAL '30' DAY");
        return ERR_SQL;
    }
    if (expr->type->kind != TYPE_INTERVAL_MILLIS || expr->kind != EXPR_LITERAL ||
        !column_is_valid(&expr->value, 0))
        return error_set(err, ERR_SQL, ast->span,
                         "this must be a constant interval, such as INTERVAL '1' MINUTE");
    *out = COLUMN_VALUES(int64_t, &expr->value)[0];
    return OK;
}

/* The slide or step, if the kind has one, and the size. */
static Status bind_sizes(Binder *binder, const AstExpr *const *args, WindowSpec *window,
                         Error *err) {
    size_t count = signatures[window->kind].sizes;
    for (size_t i = 0; i < count; i++) {
        TRY(bind_duration(binder, args[i], &window->size_ms, err));
        if (window->size_ms <= 0)
            return error_set(err, ERR_SQL, args[i]->span, "this interval must be above zero");
        if (!i) window->slide_ms = window->size_ms;
    }
    if (window->kind != WINDOW_CUMULATE || window->size_ms % window->slide_ms == 0) return OK;
    error_describe(err, ERR_SQL, args[1]->span, "CUMULATE's size must be a multiple of its step");
    error_hint(err, "the step comes first, then the size");
    return ERR_SQL;
}

static Status refuse_arguments(WindowKind kind, Span span, const char *problem, Error *err) {
    error_describe(err, ERR_SQL, span, "%s %s", window_kind_names[kind], problem);
    error_hint(err, "write %s(TABLE t, DESCRIPTOR(ts), %s)", window_kind_names[kind],
               signatures[kind].example);
    return ERR_SQL;
}

/* Puts the arguments in the order of the parameters. */
static Status sort_arguments(Binder *binder, const AstExpr *call, WindowKind kind,
                             const AstExpr *args[MAX_PARAMETERS], Error *err) {
    const char *const *parameters = signatures[kind].parameters;
    for (size_t i = 0; i < call->args.count; i++) {
        const AstExpr *arg = call->args.items[i];
        if (!parameters[i]) return refuse_arguments(kind, arg->span, "has too many arguments", err);
        bool named = arg->kind == AST_NAMED_ARGUMENT;
        int at = named ? find_name(parameters, str_of(arg->name)) : (int)i;
        if (at < 0)
            return refuse_arguments(kind, arg->span,
                                    arena_printf(binder->arena, "has no parameter %s", arg->name),
                                    err);
        if (args[at])
            return error_set(err, ERR_SQL, arg->span, "%s is given twice", parameters[at]);
        if (named) arg = arg->args.items[0];
        args[at] = arg->kind == AST_DEFAULT ? NULL : arg;
    }
    for (size_t i = 0; i < FIRST_INTERVAL + signatures[kind].sizes; i++)
        if (!args[i])
            return refuse_arguments(
                kind, call->span,
                arena_printf(binder->arena, "lacks its argument %s", parameters[i]), err);
    return OK;
}

static Status bind_data(Binder *binder, const AstExpr *data, WindowKind kind, Scope *rows,
                        IndexList *partition, Error *err) {
    if (!data->query || (data->kind == AST_SUBQUERY && strcmp(data->name, "SCALAR") != 0))
        return refuse_arguments(kind, data->span, "takes TABLE and a table's name first", err);
    if (data->modifiers)
        return error_set(err, ERR_SQL, data->span, "a window function takes no ORDER BY");
    if (data->args.count && kind != WINDOW_SESSION)
        return error_set(err, ERR_SQL, data->span, "only SESSION takes PARTITION BY");
    Relation input;
    TRY(bind_query(binder, data->query, &input, err));
    const AstFrom *from = data->query->kind == QUERY_SELECT ? data->query->select.from : NULL;
    bool is_table = from && from->kind == FROM_TABLE;
    *rows = scope_of(binder, input, is_table ? from->table.items[from->table.count - 1].text : NULL,
                     NULL);
    rows->clause = "a window function";
    for (size_t i = 0; i < data->args.count; i++) {
        size_t column;
        TRY(bind_column(binder, rows, data->args.items[i], &column, err));
        if (!index_list_has(*partition, column)) LIST_PUSH(binder->arena, partition, column);
    }
    return OK;
}

static Status bind_time(Binder *binder, const Scope *rows, const AstExpr *name, WindowSpec *window,
                        Error *err) {
    size_t column;
    TRY(bind_column(binder, rows, name, &column, err));
    return window_set_time(&binder->plan, rows->input, column, name->span, window, err);
}

static Status refuse_table_function(const Binder *binder, const AstExpr *call, Error *err) {
    Nearest nearest = {.wanted = call->name};
    offer_user_functions(binder, &nearest);
    for (size_t i = 0; window_kind_names[i]; i++) nearest_offer(&nearest, window_kind_names[i]);
    error_describe(err, ERR_SQL, call->span, "there is no table function %s", call->name);
    if (nearest.best) {
        error_hint(err, "did you mean %s?", nearest.best);
    } else {
        error_hint(err, "the table functions are TUMBLE, HOP, CUMULATE and SESSION");
    }
    return ERR_SQL;
}

Status bind_table_function(Binder *binder, const AstExpr *call, Relation *out, Error *err) {
    if (call->database.count) return refuse_qualified_call(binder, call, err);
    int kind = find_name(window_kind_names, str_of(call->name));
    if (kind < 0 || call->modifiers) return refuse_table_function(binder, call, err);
    WindowSpec window = {.kind = (WindowKind)kind, .span = call->span};
    const AstExpr *args[MAX_PARAMETERS] = {0};
    TRY(sort_arguments(binder, call, window.kind, args, err));
    assert(args[0] && args[1]);
    Scope rows;
    IndexList partition = {0};
    TRY(bind_data(binder, args[0], window.kind, &rows, &partition, err));
    if (!ast_is_call(args[1], "DESCRIPTOR") || args[1]->args.count != 1)
        return refuse_arguments(window.kind, args[1]->span, "takes one column in DESCRIPTOR(...)",
                                err);
    TRY(bind_sizes(binder, args + FIRST_INTERVAL, &window, err));
    const AstExpr *offset = args[FIRST_INTERVAL + signatures[kind].sizes];
    if (offset) TRY(bind_duration(binder, offset, &window.offset_ms, err));
    TRY(bind_time(binder, &rows, args[1]->args.items[0], &window, err));
    *out = relation_window(&binder->plan, rows.input, window, partition);
    return OK;
}

Status bind_group_window(Binder *binder, const Scope *rows, const AstExpr *call, WindowSpec *out,
                         Error *err) {
    const char *rest;
    *out = (WindowSpec){.kind = (WindowKind)kind_in_name(call, &rest), .span = call->span};
    if (out->kind == WINDOW_CUMULATE)
        return refuse_arguments(out->kind, call->span, "is a table function, for FROM", err);
    if (call->args.count != 1 + signatures[out->kind].sizes || call->modifiers) {
        error_describe(err, ERR_SQL, call->span, "%s has the wrong arguments", call->name);
        error_hint(err, "write %s(ts, %s); only the table function takes an offset", call->name,
                   signatures[out->kind].example);
        return ERR_SQL;
    }
    TRY(bind_sizes(binder, call->args.items + 1, out, err));
    return bind_time(binder, rows, call->args.items[0], out, err);
}

Status bind_window_property(Binder *binder, const Grouping *grouping, const AstExpr *call,
                            const Expr **out, Error *err) {
    const WindowSpec *window = grouping->aggregation.window;
    if (!window) {
        error_describe(err, ERR_SQL, call->span, "%s needs its window in GROUP BY", call->name);
        error_hint(err, "a table function gives the columns window_start and window_end instead");
        return ERR_SQL;
    }
    WindowSpec named;
    TRY(bind_group_window(binder, &grouping->rows, call, &named, err));
    if (named.kind != window->kind || named.time_column != window->time_column ||
        named.size_ms != window->size_ms || named.slide_ms != window->slide_ms)
        return error_set(err, ERR_SQL, call->span,
                         "%s must have the same kind and arguments as the window in GROUP BY",
                         call->name);
    int property = find_name(property_names, str_of(strchr(call->name, '_') + 1));
    if (property == PROPERTY_PROCTIME)
        return expr_call(&binder->plan.exprs, "PROCTIME", NULL, 0, call->span, out, err);
    if (property == PROPERTY_ROWTIME && window->processing_time)
        return error_set(err, ERR_SQL, call->span, "a window of processing time has no %s",
                         call->name);
    WindowPart part = property == PROPERTY_START ? WINDOW_START
                      : property == PROPERTY_END ? WINDOW_END
                                                 : WINDOW_TIME;
    *out = expr_column(binder->arena, aggregation_window_column(&grouping->aggregation, part),
                       window_field(binder->arena, window, part).type, call->span);
    return OK;
}
