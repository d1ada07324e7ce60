#include "plan/review.h"

#include "base/remarks.h"
#include "plan/statement/session.h"
#include "sql/lexer.h"
#include "sql/parser.h"

typedef struct {
    Planner *planner;
    Remarks *remarks;
    Arena *arena;
    LIST(Str) undefined; /* The names that statements with mistakes would have given a meaning. */
    Reviewed out;
} Review;

static bool is_name(const Token *token) {
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

static bool names_a_kind(const Token *token) {
    static const char *const kinds[] = {"TABLE", "VIEW", "FUNCTION", "DATABASE", "CATALOG"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (token_is(token, kinds[i])) return true;
    return false;
}

/* Goes by the tokens, since the statement may not parse, and even its first word may be misspelt.
 */
static void note_undefined(Review *review, Span statement) {
    enum { LONGEST_OPENING = 6 }; /* CREATE OR REPLACE TEMPORARY SYSTEM FUNCTION */
    TokenList tokens = lexer_skim(review->arena, statement).tokens;
    size_t at = 0;
    while (at < tokens.count && !names_a_kind(&tokens.items[at])) at++;
    if (at >= MIN(tokens.count, LONGEST_OPENING) || token_is(tokens.items, "DROP") ||
        token_is(tokens.items, "SELECT") || token_is(tokens.items, "INSERT") ||
        token_is(tokens.items, "SHOW"))
        return;
    bool alters = token_is(tokens.items, "ALTER"); /* Any name in it may be a new one. */
    for (at++; at < tokens.count; at++) {
        const Token *token = &tokens.items[at];
        if (!alters && (token_is(token, "AS") || !(is_name(token) || token_is(token, ".")))) break;
        if (is_name(token)) LIST_PUSH(review->arena, &review->undefined, token->text);
    }
}

/* Whether the error is about a name, and that is one of the undefined. */
static bool follows(const Review *review, const Error *err) {
    if (!err->span.script || !review->undefined.count) return false;
    Arena arena = {0};
    TokenList tokens = lexer_skim(&arena, err->span).tokens;
    bool is_path = tokens.count > 0;
    for (size_t i = 1; i < tokens.count; i += 2) is_path &= token_is(&tokens.items[i], ".");
    bool found = false;
    for (size_t i = 0; is_path && !found && i < review->undefined.count; i++)
        found = str_equal_nocase(review->undefined.items[i], tokens.items[tokens.count - 1].text);
    arena_free(&arena);
    return found;
}

static bool plan(Review *review, const AstStatement *ast) {
    Error err;
    JobPlan *job = NULL;
    Planner *planner = review->planner;
    size_t mistakes = review->remarks->mistakes;
    Status status = planner_plan_statement(planner, ast, &job, &err);
    if (status != OK && !follows(review, &err)) remarks_add_mistake(review->remarks, &err);
    if (status == OK && job && review->remarks->mistakes == mistakes)
        LIST_PUSH(planner->arena, &review->out.jobs, job);
    return status == OK;
}

static void review_statement(Review *review, const AstStatement *ast) {
    if (plan(review, ast)) return;
    note_undefined(review, ast->span);
    for (size_t i = 1; i < ast->inserts.count; i++) {
        AstStatement alone = *ast;
        alone.inserts.items += i;
        alone.inserts.count = 1;
        plan(review, &alone);
    }
}

/* Returns false after QUIT. */
static bool review_text(Review *review, Span text) {
    Error err;
    ParsedPart part;
    Status status = sql_parse_part(review->planner->arena, text, &part, &err);
    for (size_t i = 0; i < part.statements.count; i++)
        review_statement(review, part.statements.items[i]);
    if (status == OK) return !part.quits;
    remarks_add_mistake(review->remarks, &err);
    note_undefined(review, part.unparsed);
    return true;
}

static bool is_used(const Review *review, const AstTable *table) {
    for (size_t i = 0; i < review->out.uses.count; i++)
        if (review->out.uses.items[i].definition == table) return true;
    return false;
}

/* As in Flink, the options of a table that nothing uses stop no script. */
static void try_unused(Review *review, const CatalogEntry *entry) {
    Planner *planner = review->planner;
    Binder binder = planner_binder(planner, &planner->scratch);
    Span span = entry->table->options.span;
    Error errors[2];
    ConfiguredTable unused;
    Status reading =
        configure_table(&binder, entry, (Properties){0}, USE_READ, span, &unused, &errors[0]);
    Status writing =
        configure_table(&binder, entry, (Properties){0}, USE_APPEND, span, &unused, &errors[1]);
    if (reading == OK || writing == OK || review->remarks->mistakes) return;
    const Error *err = errors[0].span.start == span.start ? &errors[1] : &errors[0];
    report_warning(planner->options.reporter, "%s:%zu: nothing uses `%s`, and nothing could: %s",
                   span.script->name, script_line_of(span.script, err->span.start), entry->name,
                   err->message);
}

static void try_all_unused(Review *review, const Script *script) {
    const Catalog *catalog = &review->planner->catalog;
    review->planner->options.table_uses = &review->out.unused;
    review->remarks->lets_options_fail = true;
    for (size_t d = 0; d < catalog->databases.count; d++) {
        const Database *database = catalog->databases.items[d];
        for (size_t i = 0; i < database->entries.count; i++) {
            const CatalogEntry *entry = database->entries.items[i];
            if (entry->table && entry->table->options.span.script == script &&
                !is_used(review, entry->table))
                try_unused(review, entry);
        }
    }
}

static void remark_on_connectors(const TableUses *uses) {
    for (size_t i = 0; i < uses->count; i++) {
        const UsedTable *use = &uses->items[i];
        if (use->table.connector->only_in_weir)
            remark_unportable(properties_span(use->spec->options, "connector"),
                              "it needs a third party's, whose options and guarantees differ",
                              "Apache Flink has no connector '%s'", use->table.connector->name);
    }
}

Reviewed planner_review(Planner *planner, const Script *script) {
    Review review = {planner, script->remarks, .arena = script->remarks->arena};
    Arena tokens = {0};
    arena_reset(&planner->scratch);
    planner->options.table_uses = &review.out.uses;
    Span rest = {script, 0, (uint32_t)script->size};
    while (rest.start < rest.end && review.remarks->list.count < MAX_REMARKS) {
        arena_reset(&tokens);
        Span statement = lexer_skim(&tokens, rest).span;
        if (!review_text(&review, statement)) break;
        rest.start = statement.end;
    }
    arena_free(&tokens);
    try_all_unused(&review, script);
    planner->options.table_uses = NULL;
    remark_on_connectors(&review.out.uses);
    remark_on_connectors(&review.out.unused);
    return review.out;
}
