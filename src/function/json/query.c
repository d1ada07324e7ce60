/* query.c: looking into JSON text. What finds nothing is "empty" in lax mode, and else an error. */
#include "function/cast.h"
#include "function/collection/lists.h"
#include "function/families.h"
#include "function/json/path.h"
#include "function/text/memo.h"
#include "function/text/text.h"

typedef enum { OUTCOME_EMPTY, OUTCOME_ERROR, OUTCOME_FOUND } Outcome;

/* The choices of ON EMPTY and ON ERROR. */
typedef enum {
    GIVE_NULL,
    GIVE_ERROR,
    GIVE_DEFAULT,
    GIVE_ARRAY,
    GIVE_OBJECT,
    GIVE_TRUE,
    GIVE_FALSE,
    GIVE_UNKNOWN
} Fallback;
static const char *const fallback_words[] = {"NULL", "ERROR", "DEFAULT", "ARRAY", "OBJECT",
                                             "TRUE", "FALSE", "UNKNOWN", NULL};

typedef enum { WRAP_NEVER, WRAP_UNLESS_ARRAY, WRAP_ALWAYS } Wrapper;

typedef struct {
    const JsonPath *path; /* NULL unless it is a constant. */
    int fallbacks[2];     /* By Outcome. */
    int wrapper;
} Query;

/* The trees of a batch's texts, so that a query which takes many values from one reads it once. */
typedef struct {
    const JsonNode **roots; /* By row; NULL until it has been read, and if it is malformed. */
    size_t node_count;
} Trees;

/* One batch's work, and what the path found in the current row. */
typedef struct {
    const Call *call;
    const Query *query;
    JsonParser parser;
    JsonMatches matches;
    JsonWriter writer;
    JsonPath path;
    const char *problem;
} Search;

static Search search_open(const Call *call) {
    const Query *query = call->data;
    return (Search){.call = call,
                    .query = query,
                    .parser.arena = call->scratch,
                    .matches.arena = call->scratch,
                    .writer = {text_buffer(call), call->scratch, json_write_number, false},
                    .path = query->path ? *query->path : (JsonPath){0}};
}

static Outcome miss(Search *search, const char *problem) {
    search->problem = problem;
    return search->path.lax && !search->path.malformed ? OUTCOME_EMPTY : OUTCOME_ERROR;
}

static const JsonNode *tree_of(Search *search, size_t row) {
    enum { MOST_KEPT_NODES = 1 << 18 };
    const Call *call = search->call;
    if (!call->shared) return json_parse(&search->parser, text_arg(call, 0, row));
    Trees *trees = *call->shared;
    if (!trees) {
        *call->shared = trees = ARENA_NEW(call->scratch, Trees);
        trees->roots = ARENA_ARRAY(call->scratch, const JsonNode *, call->rows);
    }
    if (trees->roots[row]) return trees->roots[row];
    const JsonNode *root = json_parse(&search->parser, text_arg(call, 0, row));
    if (!root || trees->node_count + root->extent > MOST_KEPT_NODES) return root;
    trees->node_count += root->extent;
    return trees->roots[row] = arena_copy(call->scratch, root, root->extent * sizeof *root);
}

/* `root` is NULL if the path or the document is malformed; otherwise it has been searched. */
static Outcome outcome_of(Search *search, const JsonNode *root) {
    if (search->path.malformed) return miss(search, "the path is malformed");
    if (!root) return miss(search, "it is not JSON");
    if (root->kind == JSON_KIND_NULL) {
        search->problem = "it is null";
        return OUTCOME_ERROR; /* Even in lax mode, as in Flink. */
    }
    const JsonMatches *matches = &search->matches;
    bool found = search->path.plural
                     ? search->path.lax || !matches->missed
                     : matches->nodes.count && matches->nodes.items[0]->kind != JSON_KIND_NULL;
    return found ? OUTCOME_FOUND : miss(search, "there is no such value");
}

static Status make_path(const Call *call, Arena *arena, Str text, void **out, Error *err) {
    (void)call;
    *out = ARENA_NEW(arena, JsonPath);
    return json_path_compile(arena, text, *out, err);
}

static Status search_row(Search *search, size_t row, Outcome *outcome, Error *err) {
    const Call *call = search->call;
    if (!search->query->path) {
        void *path;
        TRY(memo_find(call->state, call, row, text_arg(call, 1, row), make_path, &path, err));
        search->path = *(const JsonPath *)path;
    }
    const JsonNode *root = search->path.malformed ? NULL : tree_of(search, row);
    if (root && !json_path_find(&search->path, root, &search->matches))
        return call_fail(err, row, "the JSON path \"%s\" makes more than %d visits to values",
                         str_excerpt(text_arg(call, 1, row)).text, JSON_PATH_VISITS);
    *outcome = outcome_of(search, root);
    return OK;
}

static Status fail(const Call *call, size_t row, Outcome outcome, const char *problem, Error *err) {
    Status status = call_fail(err, row, "cannot take \"%s\" from \"%s\": %s",
                              str_excerpt(text_arg(call, 1, row)).text,
                              str_excerpt(text_arg(call, 0, row)).text, problem);
    error_hint(err, "without ERROR ON %s the job goes on",
               outcome == OUTCOME_EMPTY ? "EMPTY" : "ERROR");
    return status;
}

/* These functions see NULLs for the sake of their clauses; the first two arguments still pass
 * theirs on. */
static bool has_input(const Call *call, size_t row) {
    return column_is_valid(&call->args[0], row) && column_is_valid(&call->args[1], row);
}

static Status bind_path(Binding *binding, Query **query, Error *err) {
    binding->data = *query = ARENA_NEW(binding->arena, Query);
    binding->flags |= FN_SHARES_WORK;
    binding->state_size = sizeof(Memo);
    const Column *text = binding_constant(binding, 1);
    if (!text) return OK;
    JsonPath *path = ARENA_NEW(binding->arena, JsonPath);
    (*query)->path = path;
    return binding_blame(
        binding, 1, json_path_compile(binding->arena, *COLUMN_VALUES(Str, text), path, err), err);
}

/* Reads the keyword at `index`, if the call has one. */
static Status bind_choice(const Binding *binding, size_t index, const char *const *words,
                          int *choice, Error *err) {
    return index < binding->arg_count ? binding_keyword(binding, index, words, choice, err) : OK;
}

KERNEL(json_exists) {
    Search search = search_open(call);
    Fallback on_error = search.query->fallbacks[OUTCOME_ERROR];
    FOR_EACH_ACTIVE (i, call) {
        Outcome outcome;
        TRY(search_row(&search, i, &outcome, err));
        bool failed = outcome == OUTCOME_ERROR;
        if (failed && on_error == GIVE_ERROR) return fail(call, i, outcome, search.problem, err);
        if (failed && on_error == GIVE_UNKNOWN) call_set_null(call, out, i);
        COLUMN_VALUES(uint8_t, out)[i] = failed ? on_error == GIVE_TRUE : outcome == OUTCOME_FOUND;
    }
    return OK;
}

static Status bind_exists(Binding *binding, Error *err) {
    Query *query;
    TRY(bind_path(binding, &query, err));
    return bind_choice(binding, 2, fallback_words, &query->fallbacks[OUTCOME_ERROR], err);
}

/* A string without its quotes, and anything else as JSON. */
static Str text_of(Search *search, const JsonNode *node) {
    if (node->kind == JSON_KIND_STRING) return node->text;
    search->writer.out->size = 0;
    json_write(&search->writer, node);
    return arena_str(search->call->scratch, buffer_view(search->writer.out));
}

/* JSON_VALUE: text, path, type, on empty, default, on error, default. */

static size_t default_index(Outcome outcome) {
    return 4 + 2 * outcome;
}

/* Leaves the scalars in `texts`, and in `outcomes` why each other row has none. */
static Status find_scalars(const Call *call, Column *texts, uint8_t *outcomes, Error *err) {
    Search search = search_open(call);
    FOR_EACH_ACTIVE (i, call) {
        if (!has_input(call, i)) continue;
        Outcome outcome;
        TRY(search_row(&search, i, &outcome, err));
        if (outcome == OUTCOME_FOUND &&
            (search.path.plural || json_is_container(search.matches.nodes.items[0])))
            outcome = miss(&search, "the value is not a scalar");
        outcomes[i] = outcome;
        if (outcome == OUTCOME_FOUND) {
            COLUMN_VALUES(Str, texts)[i] = text_of(&search, search.matches.nodes.items[0]);
            bitmap_set(texts->validity, i);
        } else if (search.query->fallbacks[outcome] == GIVE_ERROR) {
            return fail(call, i, outcome, search.problem, err);
        }
    }
    return OK;
}

KERNEL(json_value) {
    const Query *query = call->data;
    Column texts = column_nulls(call->scratch, &STRING_TYPE, call->rows), found = texts;
    uint8_t *outcomes = arena_alloc(call->scratch, call->rows);
    TRY(find_scalars(call, &texts, outcomes, err));
    if (!type_is_text(out->type))
        TRY(cast_column(call->scratch, &texts, texts.validity, out->type, CAST_TRY, call->rules,
                        &found, err));
    *out = column_nulls(call->scratch, out->type, call->rows);
    FOR_EACH_ACTIVE (i, call) {
        if (!has_input(call, i)) continue;
        Outcome outcome = outcomes[i];
        if (outcome == OUTCOME_FOUND && !column_is_valid(&found, i)) outcome = OUTCOME_ERROR;
        if (outcome == OUTCOME_FOUND) {
            column_set_from(call->scratch, out, i, &found, i);
        } else if (query->fallbacks[outcome] == GIVE_DEFAULT) {
            column_set_from(call->scratch, out, i, &call->args[default_index(outcome)], i);
        } else if (query->fallbacks[outcome] == GIVE_ERROR) {
            return fail(call, i, outcome, "the value is not of the RETURNING type", err);
        }
    }
    return OK;
}

static Status refuse_returning(const Binding *binding, Error *err) {
    return error_set(err, ERR_SQL, binding->span, "%s cannot return %s", binding->function->name,
                     type_name(binding->result).text);
}

static Status bind_value(Binding *binding, Error *err) {
    Query *query;
    TRY(bind_path(binding, &query, err));
    if (binding->arg_count == 2) return OK;
    if (binding->types[2]->kind != TYPE_NULL) binding->result = binding->types[2];
    if (type_is_nested(binding->result) || !cast_is_possible(&STRING_TYPE, binding->result))
        return refuse_returning(binding, err);
    for (Outcome outcome = OUTCOME_EMPTY; outcome <= OUTCOME_ERROR; outcome++) {
        TRY(bind_choice(binding, default_index(outcome) - 1, fallback_words,
                        &query->fallbacks[outcome], err));
        binding->types[default_index(outcome)] = binding->result;
    }
    return OK;
}

/* JSON_QUERY: text, path, type, wrapper, on empty, on error. */

/* Makes the matches the elements of the result if that is an array, and says how many brackets go
 * around them. With none, the one match is the result. */
static int shape_result(Search *search) {
    JsonMatches *matches = &search->matches;
    const JsonNode *only = search->path.plural ? NULL : matches->nodes.items[0];
    if (only && only->kind != JSON_KIND_ARRAY) return search->query->wrapper != WRAP_NEVER;
    if (only) {
        matches->nodes.count = 0;
        FOR_EACH_CHILD (child, only) LIST_PUSH(matches->arena, &matches->nodes, child);
    }
    return 1 + (search->query->wrapper == WRAP_ALWAYS);
}

static void write_matches(Search *search, int brackets) {
    Buffer *text = search->writer.out;
    text->size = 0;
    buffer_append(text, "[[", (size_t)brackets);
    for (size_t i = 0; i < search->matches.nodes.count && text->size <= TEXT_MAX_BYTES; i++) {
        if (i) buffer_add_char(text, ',');
        json_write(&search->writer, search->matches.nodes.items[i]);
    }
    buffer_append(text, "]]", (size_t)brackets);
}

static void list_matches(Search *search, int brackets, Column *out, size_t row) {
    const Call *call = search->call;
    list_start(out, row);
    if (brackets == 2) {
        write_matches(search, 1);
        list_add_text(call, out, row, arena_str(call->scratch, buffer_view(search->writer.out)));
        return;
    }
    for (size_t i = 0; i < search->matches.nodes.count; i++) {
        const JsonNode *node = search->matches.nodes.items[i];
        list_add_text(call, out, row,
                      node->kind == JSON_KIND_NULL ? TEXT_NULL : text_of(search, node));
    }
}

static Status query_row(Search *search, Column *out, size_t row, Error *err) {
    const Call *call = search->call;
    bool as_list = out->type->kind == TYPE_ARRAY;
    Outcome outcome;
    TRY(search_row(search, row, &outcome, err));
    int brackets = outcome == OUTCOME_FOUND ? shape_result(search) : 1;
    if (!brackets && (as_list || !json_is_container(search->matches.nodes.items[0])))
        outcome = miss(search, as_list ? "the value is not an array" : "the value is a scalar");
    if (outcome != OUTCOME_FOUND) {
        Fallback fallback = search->query->fallbacks[outcome];
        if (fallback == GIVE_ERROR) return fail(call, row, outcome, search->problem, err);
        if (fallback == GIVE_NULL) {
            call_set_null(call, out, row);
            return OK;
        }
        static const JsonNode empty_object = {.kind = JSON_KIND_OBJECT, .extent = 1};
        search->matches.nodes.count = 0;
        brackets = fallback == GIVE_ARRAY;
        if (!brackets) LIST_PUSH(call->scratch, &search->matches.nodes, &empty_object);
    }
    if (as_list) {
        list_matches(search, brackets, out, row);
        return OK;
    }
    write_matches(search, brackets);
    return text_commit(call, search->writer.out, out, row, err);
}

KERNEL(json_query) {
    Search search = search_open(call);
    lists_begin(call, out);
    FOR_EACH_ACTIVE (i, call) {
        if (has_input(call, i)) {
            TRY(query_row(&search, out, i, err));
        } else {
            call_set_null(call, out, i);
        }
    }
    return OK;
}

static Status bind_query(Binding *binding, Error *err) {
    static const char *const wrappers[] = {"WITHOUT", "CONDITIONAL", "UNCONDITIONAL", NULL};
    Query *query;
    TRY(bind_path(binding, &query, err));
    if (binding->arg_count > 2 && binding->types[2]->kind != TYPE_NULL)
        binding->result = binding->types[2];
    const Type *result = binding->result;
    if (!type_is_text(result->kind == TYPE_ARRAY ? element_type(result) : result))
        return refuse_returning(binding, err);
    TRY(bind_choice(binding, 3, wrappers, &query->wrapper, err));
    TRY(bind_choice(binding, 4, fallback_words, &query->fallbacks[OUTCOME_EMPTY], err));
    return bind_choice(binding, 5, fallback_words, &query->fallbacks[OUTCOME_ERROR], err);
}

typedef enum { WANT_VALUE, WANT_OBJECT, WANT_ARRAY, WANT_SCALAR } Wanted;

KERNEL(is_json) {
    JsonParser parser = {.arena = call->scratch};
    Wanted wanted = *(const int *)call->data;
    FOR_EACH_ACTIVE (i, call) {
        const JsonNode *root = column_is_valid(&call->args[0], i)
                                   ? json_parse_whole(&parser, text_arg(call, 0, i))
                                   : NULL;
        COLUMN_VALUES(uint8_t, out)
        [i] = root &&
              (wanted == WANT_VALUE || wanted == (root->kind == JSON_KIND_OBJECT  ? WANT_OBJECT
                                                  : root->kind == JSON_KIND_ARRAY ? WANT_ARRAY
                                                                                  : WANT_SCALAR));
    }
    return OK;
}

static Status bind_is_json(Binding *binding, Error *err) {
    static const char *const kinds[] = {"VALUE", "OBJECT", "ARRAY", "SCALAR", NULL};
    int *wanted = ARENA_NEW(binding->arena, int);
    binding->data = wanted;
    return bind_choice(binding, 1, kinds, wanted, err);
}

const Function json_query_functions[] = {
    {.name = "IS JSON",
     .signature = "(STRING, [kind: keyword]) -> BOOLEAN",
     .bind = bind_is_json,
     .kernel = is_json,
     .flags = FN_SEES_NULLS | FN_NOT_NULL,
     .doc = "Whether the text is a JSON VALUE, OBJECT, ARRAY or SCALAR; never NULL.",
     .example = {"'[1]' IS JSON ARRAY", "TRUE"}},
    {.name = "JSON_EXISTS",
     .signature = "(STRING, path: STRING, [on_error: keyword]) -> BOOLEAN",
     .bind = bind_exists,
     .kernel = json_exists,
     .flags = FN_NULLABLE,
     .doc = "Whether a path leads to a value other than null.",
     .example = {"JSON_EXISTS('{\"a\": 1}', '$.b')", "FALSE"}},
    {.name = "JSON_VALUE",
     .signature = "(STRING, path: STRING) -> STRING",
     .bind = bind_value,
     .kernel = json_value,
     .flags = FN_NULLABLE,
     .doc = "The scalar at a path, as text; or NULL.",
     .example = {"JSON_VALUE('{\"a\": [5, 1.50]}', '$.a[1]')", "1.50"}},
    {.name = "JSON_VALUE",
     .signature = "(STRING, path: STRING, returning: any, on_empty: keyword, default: any, "
                  "on_error: keyword, default: any) -> STRING",
     .bind = bind_value,
     .kernel = json_value,
     .flags = FN_SEES_NULLS | FN_NULLABLE,
     .doc = "The same, as the RETURNING type. Finding nothing is EMPTY for a path that starts with "
            "lax, and else an ERROR.",
     .example = {"JSON_VALUE('{}', '$.n' RETURNING INT DEFAULT 0 ON ERROR)", "0"}},
    {.name = "JSON_QUERY",
     .signature = "(STRING, path: STRING, [returning: any, wrapper: keyword, on_empty: keyword, "
                  "on_error: keyword]) -> STRING",
     .bind = bind_query,
     .kernel = json_query,
     .flags = FN_SEES_NULLS | FN_NULLABLE,
     .doc = "The array or object at a path, as JSON or RETURNING ARRAY<STRING>; or NULL.",
     .example = {"JSON_QUERY('[{\"n\": 1}, {\"n\": 5}]', '$[?(@.n > 2)].n')", "[5]"}},
    {0},
};
