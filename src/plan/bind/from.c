/* from.c: the items of FROM, and the views and hints behind a table's name. */
#include "plan/bind/binder.h"
#include "plan/copy.h"

Status bind_option_hints(Binder *binder, AstHintList hints, Properties *out, Error *err) {
    *out = (Properties){0};
    for (size_t i = 0; i < hints.count; i++) {
        const AstHint *hint = &hints.items[i];
        Span span = hint->name.span;
        if (!str_equal_nocase(str_of(hint->name.text), STR("OPTIONS"))) {
            error_describe(err, ERR_SQL, span, "there is no table hint %s", hint->name.text);
            error_hint(err, "OPTIONS('key' = 'value') is the only one");
            if (hint->options.pairs.count) return ERR_SQL;
            continue; /* As in Flink: a hint for another planner. */
        }
        if (!binder->plan.settings->dynamic_table_options)
            return error_set(
                err, ERR_SQL, span,
                "OPTIONS hints are turned off by 'table.dynamic-table-options.enabled'");
        if (hint->arguments.count)
            return error_set(err, ERR_SQL, span, "OPTIONS takes pairs 'key' = 'value'");
        out->span = span;
        for (size_t k = 0; k < hint->options.pairs.count; k++)
            properties_set(binder->arena, out, hint->options.pairs.items[k]);
    }
    return OK;
}

static bool same_options(const Properties *a, const Properties *b) {
    if (a->pairs.count != b->pairs.count) return false;
    for (size_t i = 0; i < a->pairs.count; i++) {
        const Property *other = properties_find(b, a->pairs.items[i].key);
        if (!other || strcmp(other->value, a->pairs.items[i].value) != 0) return false;
    }
    return true;
}

/* A table beneath the view may have changed since, so its columns are picked by name. */
static Status pick_view_columns(Binder *binder, const View *view, Relation *rows, Error *err) {
    Span span = view->query->span;
    ExprList columns = {0};
    StringList names = {0};
    for (size_t i = 0; i < view->columns.count; i++) {
        const char *wanted = view->query_columns.items[i];
        size_t at = i;
        if (i >= rows->type->field_count || strcmp(rows->type->fields[i].name, wanted) != 0)
            TRY(find_field(rows->type, (AstName){wanted, span}, "column", &at, err));
        LIST_PUSH(binder->arena, &columns, relation_column(&binder->plan, *rows, at, span));
        LIST_PUSH(binder->arena, &names, view->columns.items[i].text);
    }
    *rows = relation_project(&binder->plan, *rows, columns, names.items, span);
    return OK;
}

static Status bind_view(Binder *binder, const CatalogEntry *entry, Span span, Relation *out,
                        Error *err) {
    const View *view = entry->view;
    if (!view->query) {
        *out = view->rows;
        binder->borrows_nodes = true;
        return plan_check_reuse(view->settings, binder->plan.settings, span, err);
    }
    Database *database = binder->database;
    const CommonTable *common_tables = binder->common_tables;
    Correlation *correlation = binder->correlation;
    bool nested = binder->in_view;
    binder->correlation = NULL;
    binder->database = view->database;
    binder->common_tables = NULL;
    binder->in_view = true;
    Status status = bind_query(binder, view->query, out, err);
    if (status == OK) status = pick_view_columns(binder, view, out, err);
    if (status != OK && !nested) error_context(err, "in the view `%s`", entry->name);
    binder->database = database;
    binder->common_tables = common_tables;
    binder->correlation = correlation;
    binder->in_view = nested;
    return status;
}

static Status refuse_hints(const char *name, Span span, Error *err) {
    return error_set(err, ERR_SQL, span, "an OPTIONS hint is for a table, and `%s` is a query",
                     name);
}

Status bind_entry(Binder *binder, const CatalogEntry *entry, Properties hinted, Span span,
                  Relation *out, Error *err) {
    if (entry->view && hinted.pairs.count) return refuse_hints(entry->name, hinted.span, err);
    for (size_t i = 0; i < binder->bound.count; i++) {
        const BoundEntry *bound = binder->bound.items[i];
        if (bound->entry != entry || !same_options(&bound->hinted, &hinted)) continue;
        *out = bound->relation;
        if (out->node) return OK;
        return error_set(err, ERR_SQL, span, "the view `%s` is defined by itself", entry->name);
    }
    BoundEntry *bound = ARENA_NEW(binder->arena, BoundEntry);
    *bound = (BoundEntry){.entry = entry, .table = entry->table, .hinted = hinted};
    LIST_PUSH(binder->arena, &binder->bound, bound);
    TRY(entry->view ? bind_view(binder, entry, span, out, err)
                    : bind_scan(binder, entry, hinted, span, out, err));
    bound->relation = *out;
    return OK;
}

const CommonTable *find_common_table(const Binder *binder, AstNameList path) {
    const CommonTable *table = path.count == 1 ? binder->common_tables : NULL;
    while (table && strcmp(table->name, path.items[0].text) != 0) table = table->outer;
    return table;
}

static void offer_common_tables(const Binder *binder, const char *wanted, Error *err) {
    Nearest nearest = {.wanted = wanted};
    for (const CommonTable *table = binder->common_tables; table; table = table->outer)
        nearest_offer(&nearest, table->name);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
}

static Status bind_named(Binder *binder, const AstFrom *from, Relation *out, ScopeRange *range,
                         Error *err) {
    Properties hinted;
    TRY(bind_option_hints(binder, from->hints, &hinted, err));
    range->name = from->table.items[from->table.count - 1].text;
    const CommonTable *common = find_common_table(binder, from->table);
    if (common) {
        *out = common->relation;
        return hinted.pairs.count ? refuse_hints(range->name, hinted.span, err) : OK;
    }
    CatalogEntry *entry;
    if (catalog_lookup(binder->catalog, binder->database, from->table, &entry, err) != OK) {
        offer_common_tables(binder, range->name, err);
        return ERR_SQL;
    }
    range->database = entry->database->name;
    return bind_entry(binder, entry, hinted, ast_names_span(&from->table), out, err);
}

Status bind_from(Binder *binder, const AstFrom *from, Scope *out, Error *err) {
    Relation relation = {0};
    ScopeRange range = {0};
    if (from->as_of)
        return refuse_unsupported("FOR SYSTEM_TIME AS OF, other than on the right of a join,",
                                  from->as_of->span, err);
    switch (from->kind) {
    case FROM_TABLE: TRY(bind_named(binder, from, &relation, &range, err)); break;
    case FROM_QUERY: TRY(bind_query(binder, from->query, &relation, err)); break;
    case FROM_FUNCTION:
        if (is_user_table_function(binder, from)) return bind_unnest(binder, from, out, err);
        TRY(bind_table_function(binder, from->function, &relation, err));
        break;
    case FROM_BUILT:
        *out = *from->built;
        out->ranges.capacity = out->ranges.count; /* So that adding one makes a copy. */
        return OK;
    case FROM_UNNEST: return bind_unnest(binder, from, out, err);
    case FROM_JOIN: return bind_join(binder, from, out, err);
    case FROM_MATCH: TRY(bind_match(binder, from, &relation, err)); break;
    }
    TRY(bind_column_aliases(binder, from->column_aliases, &relation, err));
    if (from->alias.text) range = (ScopeRange){.name = from->alias.text};
    *out = scope_of(binder, relation, range.name, range.database);
    return OK;
}

Status bind_select_from(Binder *binder, const AstQuery *query, Scope *out, Error *err) {
    if (!query->select.from) {
        *out = scope_of(binder, relation_unit(&binder->plan, query->span), NULL, NULL);
        return OK;
    }
    AstHintList outer = binder->hints;
    binder->hints = query->select.hints;
    Status status = binder->correlation ? correlate_from(binder, &query->select, out, err)
                                        : bind_from(binder, query->select.from, out, err);
    binder->hints = outer;
    return status;
}
