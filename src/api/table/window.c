/* window.c: weir_table_window, as a call of TUMBLE, HOP, CUMULATE or SESSION. */
#include "api/table/table.h"

static AstExpr *add_argument(const Step *step, AstExpr *call, AstExprKind kind) {
    AstExpr *argument = ARENA_NEW(step->arena, AstExpr);
    *argument = (AstExpr){.kind = kind, .span = step->span};
    LIST_PUSH(step->arena, &call->args, argument);
    return argument;
}

static void add_name(const Step *step, AstExpr *call, AstName name) {
    AstExpr *argument = add_argument(step, call, AST_NAME);
    argument->span = name.span;
    LIST_PUSH(step->arena, &argument->path, name);
}

/* Returns what is wrong with the lengths, or NULL. */
static const char *find_kind(const weir_table_windows *windows, WindowKind *out) {
    *out = windows->gap_ms     ? WINDOW_SESSION
           : windows->slide_ms ? WINDOW_HOP
           : windows->step_ms  ? WINDOW_CUMULATE
                               : WINDOW_TUMBLE;
    if (windows->size_ms < 0 || windows->slide_ms < 0 || windows->step_ms < 0 ||
        windows->gap_ms < 0)
        return "a window's lengths must be above zero";
    if (*out == WINDOW_SESSION)
        return windows->size_ms || windows->slide_ms || windows->step_ms || windows->offset_ms
                   ? "a session has .gap_ms and no other length"
                   : NULL;
    if (!windows->size_ms) return "a window needs .size_ms or .gap_ms";
    if (windows->partition_by) return "only a session, which has .gap_ms, takes .partition_by";
    return windows->slide_ms && windows->step_ms ? "a window has .slide_ms or .step_ms, not both"
                                                 : NULL;
}

static Status add_lengths(const Step *step, const weir_table_windows *windows, AstExpr *call) {
    static const int64_t LONGEST_MS = INT64_C(1000) * 366 * 24 * 60 * 60 * 1000;
    const int64_t lengths[] = {windows->slide_ms, windows->step_ms, windows->size_ms,
                               windows->gap_ms, windows->offset_ms};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        if (!lengths[i]) continue;
        if (lengths[i] > LONGEST_MS || lengths[i] < -LONGEST_MS)
            return STEP_FAIL(step, "a window's lengths may be at most 1000 years");
        AstExpr *length = add_argument(step, call, AST_INTERVAL);
        length->type = &INTERVAL_MILLIS_TYPE;
        length->value = lengths[i];
    }
    return OK;
}

static Status window(const Step *step, const weir_table *table, const weir_table_windows *windows,
                     weir_table *out) {
    TRY(STEP_REQUIRE(step, windows, "the description of the windows"));
    TRY(STEP_REQUIRE(step, windows->time, ".time"));
    WindowKind kind;
    const char *fault = find_kind(windows, &kind);
    if (fault) return STEP_FAIL(step, "%s", fault);
    AstExpr call = {.kind = AST_CALL, .span = step->span, .name = window_kind_names[kind]};
    AstExpr *data = add_argument(step, &call, AST_TABLE_ARGUMENT);
    data->query = table_select_all(step, table);
    Fragment keys = {0};
    if (windows->partition_by)
        TRY(step_parse(step, windows->partition_by, ".partition_by", FRAGMENT_NAMES, &keys));
    for (size_t i = 0; i < keys.names.count; i++) add_name(step, data, keys.names.items[i]);
    AstExpr *descriptor = add_argument(step, &call, AST_CALL);
    descriptor->name = "DESCRIPTOR";
    add_name(step, descriptor, (AstName){step_copy(step, windows->time), step->span});
    TRY(add_lengths(step, windows, &call));
    Relation rows;
    TRY(bind_table_function(step->binder, &call, &rows, step->err));
    table_set_rows(step, out, rows, NULL);
    return OK;
}

weir_table *weir_table_window(weir_table *table, const weir_table_windows *windows) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, window(&step, table, windows, out));
    return out;
}
