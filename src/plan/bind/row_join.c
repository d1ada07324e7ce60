/* row_join.c: UNNEST, users' table functions, and FOR SYSTEM_TIME AS OF a processing time. */
#include "plan/bind/joins.h"
#include "plan/row_joining.h"

/* Binds the condition, for a right side that has these columns and no node. */
static Status bind_row_join(Binder *binder, const AstFrom *from, const Scope *left,
                            const Type *added, ScopeRange range, Scope *both, JoinClause *clause,
                            RowJoin *out, Error *err) {
    const AstFrom *ast = from->join.right;
    Relation right = {.type = added,
                      .traits = ARENA_ARRAY(binder->arena, ColumnTraits, added->field_count)};
    TRY(bind_column_aliases(binder, ast->column_aliases, &right, err));
    if (ast->alias.text) range = (ScopeRange){.name = ast->alias.text};
    Scope scope = scope_of(binder, right, range.name, range.database);
    TRY(bind_join_clause(binder, from, left, &scope, both, clause, err));
    *out = (RowJoin){.input = left->input,
                     .added = right.type,
                     .condition = conditions_all(&binder->plan, clause->conditions),
                     .keeps_unmatched = from->join.kind == JOIN_LEFT,
                     .span = ast->span};
    return OK;
}

static Status bind_collection(Binder *binder, const AstFrom *unnest, const Scope *left,
                              const Expr **out, Error *err) {
    const AstExprList *collections = &unnest->unnest.collections;
    if (collections->count > 1)
        return refuse_unsupported("UNNEST of several collections", collections->items[1]->span,
                                  err);
    Scope scope = scope_for_clause(left, "UNNEST");
    TRY(bind_expr(binder, &scope, collections->items[0], out, err));
    const Type *type = (*out)->type;
    if (type_storage(type) == STORAGE_RANGE) return OK;
    error_describe(err, ERR_SQL, (*out)->span,
                   "UNNEST takes an ARRAY, a MAP or a MULTISET, but this is %s",
                   type_name(type).text);
    if (type_is_text(type)) error_hint(err, "SPLIT(text, ',') makes an ARRAY of a list");
    return ERR_SQL;
}

Status bind_unnest_join(Binder *binder, const AstFrom *from, const Scope *left, Scope *out,
                        Error *err) {
    const AstFrom *unnest = from->join.right;
    bool numbered = unnest->kind == FROM_UNNEST && unnest->unnest.with_ordinality;
    const Expr *collection;
    TRY(unnest->kind == FROM_UNNEST
            ? bind_collection(binder, unnest, left, &collection, err)
            : bind_user_rows(binder, left, unnest->function, &collection, err));
    const Type *added = unnest_row(binder->arena, collection->type,
                                   unnest->alias.text ? unnest->alias.text : "EXPR$0", numbered);
    JoinClause clause;
    RowJoin join;
    TRY(bind_row_join(binder, from, left, added, (ScopeRange){0}, out, &clause, &join, err));
    return finish_join(binder, from, &clause,
                       relation_unnest(&binder->plan, join, collection, numbered), out, err);
}

Status bind_unnest(Binder *binder, const AstFrom *unnest, Scope *out, Error *err) {
    Scope unit = scope_of(binder, relation_unit(&binder->plan, unnest->span), NULL, NULL);
    AstFrom cross = {.kind = FROM_JOIN, .span = unnest->span, .join = {.right = unnest}};
    return bind_unnest_join(binder, &cross, &unit, out, err);
}

/* What a condition says that a column of the table equals. */
typedef struct {
    const Expr *value; /* Over the left side, in the column's type. NULL if it says nothing. */
    size_t condition;  /* Which the lookup makes needless; SIZE_MAX if it must still be tested. */
} Sought;

static Status find_sought(Binder *binder, const JoinClause *clause, size_t first, Sought *sought,
                          Error *err) {
    for (size_t i = 0; i < clause->conditions.count; i++) {
        Equality equality;
        if (!condition_is_equality(clause->conditions.items[i], &equality) || equality.nulls_match)
            continue;
        bool swapped = expr_reads_from(equality.values[0], first);
        const Expr *value = equality.values[swapped], *column = equality.values[!swapped];
        bool widened = column->kind == EXPR_CAST && column->cast_mode == CAST_IMPLICIT;
        if (widened) column = column->args[0];
        if (column->kind != EXPR_COLUMN || column->index < first || expr_reads_from(value, first) ||
            sought[column->index - first].value || (widened && type_is_text(column->type)))
            continue;
        Sought *found = &sought[column->index - first];
        found->condition = widened ? SIZE_MAX : i;
        TRY(expr_cast(&binder->plan.exprs, value, column->type, widened ? CAST_TRY : CAST_IMPLICIT,
                      value->span, &found->value, err));
    }
    return OK;
}

static Status find_lookup_table(Binder *binder, const AstFrom *ast, CatalogEntry **out,
                                Error *err) {
    if (ast->kind == FROM_TABLE && !find_common_table(binder, ast->table)) {
        TRY(catalog_lookup(binder->catalog, binder->database, ast->table, out, err));
        if (!(*out)->view) return OK;
    }
    error_describe(err, ERR_SQL, ast->span, "a lookup join takes a table, and this is a query");
    error_hint(err, "join the table itself, and move any filter to ON");
    return ERR_SQL;
}

static Status check_lookup_hints(const Binder *binder, Error *err) {
    for (size_t i = 0; i < binder->hints.count; i++) {
        const AstHint *hint = &binder->hints.items[i];
        if (str_equal_nocase(str_of(hint->name.text), STR("LOOKUP")) &&
            properties_find(&hint->options, "retry-predicate"))
            return refuse_unsupported("retrying a lookup that finds nothing ('retry-predicate')",
                                      hint->name.span, err);
    }
    return OK;
}

/* Lets the connector choose among the physical columns that are sought. The join tests the rest. */
static Status plan_lookup(Binder *binder, const AstFrom *ast, const CatalogEntry *entry,
                          const Schema *schema, JoinClause *clause, RowJoin *join, LookupPlan *out,
                          Error *err) {
    Arena *arena = binder->arena;
    const AstTable *table = entry->table;
    Sought *sought = ARENA_ARRAY(arena, Sought, table->columns.count);
    TRY(find_sought(binder, clause, join->input.type->field_count, sought, err));
    IndexList offered = {0};
    size_t physical = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].kind != COLUMN_PHYSICAL) continue;
        if (sought[i].value) LIST_PUSH(arena, &offered, physical);
        sought[physical++] = sought[i];
    }
    Properties hinted;
    TRY(bind_option_hints(binder, ast->hints, &hinted, err));
    TRY(bind_lookup_table(binder, entry, schema, hinted, offered, ast->span, out, err));
    const IndexList *used = &out->table.facts.lookup_keys;
    const Expr **keys = ARENA_ARRAY(arena, const Expr *, used->count);
    IndexList needless = {0};
    for (size_t i = 0; i < used->count; i++) {
        keys[i] = sought[used->items[i]].value;
        LIST_PUSH(arena, &needless, sought[used->items[i]].condition);
    }
    out->keys = keys;
    ExprList rest = {0};
    for (size_t i = 0; i < clause->conditions.count; i++)
        if (!index_list_has(needless, i)) LIST_PUSH(arena, &rest, clause->conditions.items[i]);
    join->condition = conditions_all(&binder->plan, rest);
    return OK;
}

Status bind_lookup_join(Binder *binder, const AstFrom *from, const Scope *left, Scope *out,
                        Error *err) {
    const AstFrom *ast = from->join.right;
    CatalogEntry *entry = NULL;
    Schema schema;
    JoinClause clause;
    RowJoin join;
    LookupPlan lookup;
    TRY(check_lookup_hints(binder, err));
    TRY(find_lookup_table(binder, ast, &entry, err));
    TRY(bind_schema(binder, entry->table, &schema, err));
    ScopeRange range = {.name = entry->name, .database = entry->database->name};
    TRY(bind_row_join(binder, from, left, schema.row, range, out, &clause, &join, err));
    TRY(plan_lookup(binder, ast, entry, &schema, &clause, &join, &lookup, err));
    return finish_join(binder, from, &clause, relation_lookup_join(&binder->plan, join, lookup),
                       out, err);
}
