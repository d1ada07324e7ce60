/* table.h: what the calls of the Table API share.
 *
 * A call parses its texts as clauses, puts them in the syntax tree of a query over the tables that
 * it was given, and has SQL's binder bind that.
 */
#pragma once

#include "api/chain.h"
#include "weir/table.h"

struct weir_table {
    Handle handle;
    Scope scope;       /* The names that reach its columns. */
    AstSortList order; /* Of weir_table_order_by, for the call that follows. */
    Span order_span;
};

/* NULL if there is no session. */
static inline weir_table *table_make(Step *step) {
    return step_make(step, HANDLE_TABLE, sizeof(weir_table));
}

/* table.c */
MUST_USE Status table_set_scope(const Step *step, weir_table *table, Scope scope);
void table_set_rows(const Step *step, weir_table *table, Relation rows, const char *name);
MUST_USE Status table_set_query(const Step *step, weir_table *table, const AstQuery *query);
const AstFrom *table_as_from(const Step *step, const weir_table *table);
AstQuery *table_select_all(const Step *step, const weir_table *table);
/* With the table's order, and no limit yet. */
AstQuery *table_select_in_order(const Step *step, const weir_table *table);
/* For a sink, a result or a stream: in order, and with a name of its own for each column. */
MUST_USE Status table_final_rows(const Step *step, const weir_table *table, Relation *out);

/* ends.c */
MUST_USE Status step_add_temporary(const Step *step, const char *path, CatalogEntry entry);

/* schema.c */
/* The columns, the watermark and the key, not yet checked against each other. */
MUST_USE Status schema_read(const Step *step, const weir_schema *schema, AstTable *out);
/* Names the entry after its connector, and leaves it out of the catalog. */
MUST_USE Status descriptor_read(const Step *step, const weir_descriptor *descriptor,
                                CatalogEntry **out);
