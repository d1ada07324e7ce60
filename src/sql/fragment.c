#include "sql/fragment.h"

#include "sql/grammar.h"

static void parse_list_item(Parser *p, FragmentKind kind, Fragment *out) {
    switch (kind) {
    case FRAGMENT_TYPES: LIST_PUSH(p->arena, &out->types, parse_type(p)); break;
    case FRAGMENT_SCHEMA: parse_table_element(p, &out->table, false); break;
    case FRAGMENT_NAMES: LIST_PUSH(p->arena, &out->names, parser_name(p, "a column name")); break;
    case FRAGMENT_ITEMS: LIST_PUSH(p->arena, &out->items, parse_select_item(p)); break;
    case FRAGMENT_GROUPING: LIST_PUSH(p->arena, &out->exprs, parse_grouping_element(p)); break;
    case FRAGMENT_ROWS: LIST_PUSH(p->arena, &out->exprs, parse_values_row(p)); break;
    case FRAGMENT_ORDER: LIST_PUSH(p->arena, &out->keys, parse_sort_key(p)); break;
    default: LIST_PUSH(p->arena, &out->exprs, parse_expr(p)); break;
    }
}

/* Returns what could have come after it. */
static const char *parse_clause(Parser *p, FragmentKind kind, Fragment *out) {
    switch (kind) {
    case FRAGMENT_TYPE: out->type = parse_type(p); break;
    case FRAGMENT_PATH: out->names = parser_path(p, "a name"); break;
    case FRAGMENT_EXPRESSION: out->expr = parse_expr(p); break;
    case FRAGMENT_FROM_ITEM: out->from = parse_table_reference(p); break;
    case FRAGMENT_QUERY:
        out->query = parse_query(p);
        parser_accept(p, ";");
        break;
    default: do { parse_list_item(p, kind, out);
        } while (parser_accept(p, ","));
        return "\",\" or the end of the text";
    }
    return "the end of the text";
}

Status sql_parse_fragment(Arena *arena, const Script *script, FragmentKind kind, Fragment *out,
                          Error *err) {
    *out = (Fragment){.span = {script, 0, (uint32_t)script->size}};
    Arena tokens = {0};
    Parser parser = {.arena = arena, .err = err};
    Status status = parser_start(&parser, &tokens, out->span);
    if (status == OK) {
        const char *next = parse_clause(&parser, kind, out);
        if (parser_peek(&parser, 0)->kind != TOKEN_END) parser_expected(&parser, next);
        status = parser_status(&parser);
    }
    arena_free(&tokens);
    return status;
}
