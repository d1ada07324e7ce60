#include "plan/planner.h"

#include "base/remarks.h"
#include "plan/copy.h"
#include "plan/statement/jar.h"
#include "plan/statement/session.h"
#include "sql/parser.h"

static void free_scratch(void *scratch) {
    arena_free(scratch);
}

Planner *planner_new(Arena *arena, const PlannerOptions *options) {
    Planner *planner = ARENA_NEW(arena, Planner);
    *planner = (Planner){.arena = arena, .options = *options, .catalog = catalog_make(arena)};
    arena_defer(arena, free_scratch, &planner->scratch);
    Error unused;
    Status defaults = settings_parse(arena, &planner->properties, &planner->settings, &unused);
    assert(defaults == OK);
    (void)defaults;
    return planner;
}

Binder planner_binder(Planner *planner, Arena *arena) {
    return (Binder){
        .plan = plan_builder(arena, planner->settings),
        .arena = arena,
        .options = &planner->options,
        .catalog = &planner->catalog,
        .database = planner->catalog.current,
    };
}

JobPlan *planner_finish(Binder *binder, PlanNode **sinks, size_t count, Span span) {
    if (binder->borrows_nodes) plan_copy(binder->arena, sinks, count);
    return plan_finish(&binder->plan, sinks, count, span);
}

static Status adopt(Planner *planner, Properties properties, Error *err) {
    TRY(settings_parse(planner->arena, &properties, &planner->settings, err));
    planner->properties = properties;
    return OK;
}

static Status set(Planner *planner, Property property, Error *err) {
    enum { MOST_KEYS = 1000 }; /* Each change has them all read again. */
    Properties changed = properties_copy(planner->arena, &planner->properties);
    properties_set(planner->arena, &changed, property);
    if (changed.pairs.count > MOST_KEYS) {
        error_describe(err, ERR_SQL, property.key_span, "at most %d keys may be set at once",
                       MOST_KEYS);
        error_hint(err, "RESET those that are no longer needed");
        return ERR_SQL;
    }
    TRY(adopt(planner, changed, err));
    if (str_starts_with(str_of(property.key), STR("weir.")))
        remark_unportable(property.key_span, NULL,
                          "'%s' is a setting of weir's own, which Flink ignores", property.key);
    return OK;
}

static Status reset(Planner *planner, AstNameList keys, Error *err) {
    if (!keys.count)
        return adopt(planner, properties_copy(planner->arena, &planner->defaults), err);
    const Property *initial = properties_find(&planner->defaults, keys.items[0].text);
    if (initial) return set(planner, *initial, err);
    Properties changed = properties_copy(planner->arena, &planner->properties);
    properties_remove(&changed, keys.items[0].text);
    return adopt(planner, changed, err);
}

Status planner_set(Planner *planner, const char *key, const char *value, Error *err) {
    Arena *arena = planner->arena;
    Property property = {.key = arena_cstr(arena, str_of(key)),
                         .value = arena_cstr(arena, str_of(value))};
    TRY(set(planner, property, err));
    properties_set(arena, &planner->defaults, property);
    return OK;
}

const Settings *planner_settings(const Planner *planner) {
    return planner->settings;
}

/* A query, an INSERT or a statement set. */
static Status plan_job(Planner *planner, const AstStatement *ast, JobPlan **job, Error *err) {
    Binder binder = planner_binder(planner, planner->arena);
    size_t count = ast->query ? 1 : ast->inserts.count;
    PlanNode **sinks = ARENA_ARRAY(binder.arena, PlanNode *, count);
    if (ast->query) {
        Relation rows;
        TRY(bind_query(&binder, ast->query, &rows, err));
        sinks[0] = plan_result(&binder.plan, rows, ast->span);
    }
    for (size_t i = 0; i < ast->inserts.count; i++)
        TRY(bind_insert(&binder, &ast->inserts.items[i], &sinks[i], err));
    *job = planner_finish(&binder, sinks, count, ast->span);
    return OK;
}

static Status plan_explanation(Planner *planner, const AstStatement *ast, JobPlan **job,
                               Error *err) {
    const AstStatement *explained = ast->explained;
    TRY(explained->kind == STATEMENT_CREATE_TABLE
            ? plan_create_table(planner, explained, true, job, err)
            : plan_job(planner, explained, job, err));
    Buffer text = {0};
    plan_explain(&text, *job);
    *job = plan_text(planner, &text, ast->span);
    return OK;
}

Status planner_plan_statement(Planner *planner, const AstStatement *ast, JobPlan **job,
                              Error *err) {
    switch (ast->kind) {
    case STATEMENT_QUERY:
    case STATEMENT_INSERT: return plan_job(planner, ast, job, err);
    case STATEMENT_EXPLAIN: return plan_explanation(planner, ast, job, err);
    case STATEMENT_SHOW: return plan_show(planner, ast, job, err);
    case STATEMENT_CREATE_TABLE: return plan_create_table(planner, ast, false, job, err);
    case STATEMENT_ALTER_TABLE: return plan_alter_table(planner, ast, err);
    case STATEMENT_CREATE_VIEW: return plan_create_view(planner, ast, err);
    case STATEMENT_ALTER_VIEW: return plan_alter_view(planner, ast, err);
    case STATEMENT_CREATE_FUNCTION: return plan_create_function(planner, ast, err);
    case STATEMENT_DROP_FUNCTION: return plan_drop_function(planner, ast, err);
    case STATEMENT_DROP_TABLE:
    case STATEMENT_DROP_VIEW: return plan_drop(planner, ast, err);
    case STATEMENT_SET: return set(planner, ast->table.options.pairs.items[0], err);
    case STATEMENT_RESET: return reset(planner, ast->columns, err);
    case STATEMENT_ADD_JAR:
        report_added_jar(planner->options.reporter, ast->columns.items[0]);
        return OK;
    case STATEMENT_CREATE_DATABASE:
    case STATEMENT_ALTER_DATABASE:
    case STATEMENT_DROP_DATABASE:
    case STATEMENT_USE_DATABASE:
    case STATEMENT_USE_CATALOG: break;
    }
    return plan_database_statement(planner, ast, err);
}

Status planner_plan(Planner *planner, const Script *script, JobList *out, Error *err) {
    *out = (JobList){0};
    AstStatementList statements;
    TRY(sql_parse(planner->arena, script, &statements, err));
    for (size_t i = 0; i < statements.count; i++) {
        JobPlan *job = NULL;
        arena_reset(&planner->scratch);
        TRY(planner_plan_statement(planner, statements.items[i], &job, err));
        if (job) LIST_PUSH(planner->arena, out, job);
    }
    return OK;
}
