#include "function/json/path.h"

#include "base/cursor.h"
#include "function/scalar/equality.h"
#include "function/text/text.h"

enum { MAX_TERMS = 500 }; /* Steps and operators, which bound the depth of recursion. */

typedef enum {
    STEP_KEY,
    STEP_INDEXES,
    STEP_SLICE,
    STEP_ALL,
    STEP_DESCEND,
    STEP_FILTER,
    STEP_LENGTH
} StepKind;

/* A path from the item under test, a path from the root, or a constant. */
typedef struct {
    char origin; /* '@', '$' or 0 */
    const JsonStep *steps;
    size_t number; /* Among those from the root. */
    JsonNode constant;
} Operand;

typedef enum { TEST_EXISTS, TEST_COMPARE, TEST_NOT, TEST_AND, TEST_OR } TestKind;
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNRELATED = 8 };

typedef struct Test Test;
struct Test {
    TestKind kind;
    Operand operands[2];
    unsigned passes; /* The outcomes of a comparison that pass. */
    const Test *parts[2];
};

struct JsonStep {
    StepKind kind;
    Str key;
    LIST(int32_t) indexes; /* Of a slice: where it starts and ends. */
    const Test *test;
    const JsonStep *next;
};

/* Parsing. Each function returns false if the path is malformed or unsupported. */

typedef struct {
    Arena *arena;
    Str rest;
    size_t terms, root_operands;
    const char *unsupported;
} Parser;

static bool take(Parser *parser, const char *token) {
    cursor_take_spaces(&parser->rest);
    return cursor_take_word(&parser->rest, str_of(token));
}

static bool refuse(Parser *parser, const char *what) {
    parser->unsupported = what;
    return false;
}

static bool count_term(Parser *parser) {
    return ++parser->terms <= MAX_TERMS || refuse(parser, "more than 500 steps and operators");
}

static bool at_quote(Parser *parser) {
    cursor_take_spaces(&parser->rest);
    return parser->rest.size && (*parser->rest.data == '\'' || *parser->rest.data == '"');
}

static bool parse_quoted(Parser *parser, Str *out) {
    Str *rest = &parser->rest;
    char quote = *rest->data;
    char *text = arena_alloc(parser->arena, rest->size);
    *out = (Str){text, 0};
    for (*rest = str_from(*rest, 1); rest->size; *rest = str_from(*rest, 1)) {
        if (cursor_take(rest, quote)) return true;
        if (rest->size > 1) cursor_take(rest, '\\');
        text[out->size++] = *rest->data;
    }
    return false;
}

static Str take_until_any(Parser *parser, const char *stops) {
    Str word = text_until(parser->rest, 0);
    while (word.size < parser->rest.size && !strchr(stops, word.data[word.size])) word.size++;
    parser->rest = str_from(parser->rest, word.size);
    return word;
}

static bool parse_index(Parser *parser, int32_t *index) {
    bool negative = take(parser, "-");
    if (!cursor_take_number(&parser->rest, 1, 9, index)) return false;
    if (negative) *index = -*index;
    return true;
}

static bool parse_indexes(Parser *parser, JsonStep *step) {
    int32_t index = 0;
    bool given = parse_index(parser, &index);
    LIST_PUSH(parser->arena, &step->indexes, index);
    if (take(parser, ":")) {
        step->kind = STEP_SLICE;
        LIST_PUSH(parser->arena, &step->indexes, parse_index(parser, &index) ? index : INT32_MAX);
        return true;
    }
    step->kind = STEP_INDEXES;
    while (given && take(parser, ",")) {
        given = parse_index(parser, &index);
        LIST_PUSH(parser->arena, &step->indexes, index);
    }
    return given;
}

static bool parse_steps(Parser *parser, bool in_filter, const JsonStep **first);
static bool parse_test(Parser *parser, TestKind kind, const Test **out);

static bool parse_operand(Parser *parser, Operand *operand) {
    if (at_quote(parser)) {
        operand->constant.kind = JSON_KIND_STRING;
        return parse_quoted(parser, &operand->constant.text);
    }
    if (take(parser, "@") || take(parser, "$")) {
        operand->origin = parser->rest.data[-1];
        if (operand->origin == '$') operand->number = parser->root_operands++;
        return parse_steps(parser, true, &operand->steps);
    }
    JsonParser json = {.arena = parser->arena};
    const JsonNode *constant = json_parse(&json, parser->rest);
    if (!constant) return false;
    if (json_is_container(constant)) return refuse(parser, "an array or object in a filter");
    operand->constant = *constant;
    parser->rest = json.rest;
    return true;
}

static bool parse_comparison(Parser *parser, Test *test) {
    static const struct {
        const char *symbol;
        unsigned passes;
    } operators[] = {{"==", IF_EQUAL},
                     {"!=", ~(unsigned)IF_EQUAL},
                     {"<=", IF_LESS | IF_EQUAL},
                     {">=", IF_GREATER | IF_EQUAL},
                     {"<", IF_LESS},
                     {">", IF_GREATER}};
    if (!parse_operand(parser, &test->operands[0])) return false;
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (!take(parser, operators[i].symbol)) continue;
        test->kind = TEST_COMPARE;
        test->passes = operators[i].passes;
        return parse_operand(parser, &test->operands[1]);
    }
    if (take(parser, "=~") || (parser->rest.size && is_letter(*parser->rest.data)))
        return refuse(parser, "a filter operator other than == != < <= > >=");
    return test->operands[0].origin;
}

/* `kind` is the loosest operator that may appear: TEST_OR, TEST_AND, or TEST_NOT for neither. */
static bool parse_test(Parser *parser, TestKind kind, const Test **out) {
    Test *test = ARENA_NEW(parser->arena, Test);
    *out = test;
    if (kind != TEST_NOT) {
        if (!parse_test(parser, kind - 1, out)) return false;
        if (!take(parser, kind == TEST_OR ? "||" : "&&")) return true;
        *test = (Test){.kind = kind, .parts = {*out}};
        *out = test;
        return parse_test(parser, kind, &test->parts[1]);
    }
    if (!count_term(parser)) return false;
    if (take(parser, "(")) return parse_test(parser, TEST_OR, out) && take(parser, ")");
    if (!take(parser, "!")) return parse_comparison(parser, test);
    test->kind = TEST_NOT;
    return parse_test(parser, TEST_NOT, &test->parts[0]);
}

static bool parse_brackets(Parser *parser, JsonStep *step) {
    if (take(parser, "*")) {
        step->kind = STEP_ALL;
    } else if (take(parser, "?")) {
        step->kind = STEP_FILTER;
        if (!parse_test(parser, TEST_OR, &step->test)) return false;
    } else if (at_quote(parser)) {
        if (!parse_quoted(parser, &step->key)) return false;
        if (take(parser, ",")) return refuse(parser, "several keys in one pair of brackets");
    } else if (!parse_indexes(parser, step)) {
        return false;
    }
    return take(parser, "]");
}

static bool parse_name(Parser *parser, bool in_filter, JsonStep *step) {
    step->key = take_until_any(parser, in_filter ? ".[( )=!<>&|" : ".[( ");
    if (str_equal(step->key, STR("*"))) step->kind = STEP_ALL;
    if (!cursor_take(&parser->rest, '(')) return step->key.size;
    step->kind = STEP_LENGTH;
    if (str_equal(step->key, STR("length")) || str_equal(step->key, STR("size")))
        return take(parser, ")");
    return refuse(parser, "a function other than length()");
}

/* A path may start with a bare name. */
static bool parse_steps(Parser *parser, bool in_filter, const JsonStep **first) {
    Str *rest = &parser->rest;
    bool name_follows = !in_filter && !cursor_take(rest, '$');
    for (const JsonStep **link = first; count_term(parser);) {
        JsonStep *step = ARENA_NEW(parser->arena, JsonStep);
        if (cursor_take_word(rest, STR(".."))) {
            step->kind = STEP_DESCEND;
        } else {
            name_follows |= cursor_take(rest, '.');
            bool bracketed = cursor_take(rest, '[');
            if (!bracketed && !name_follows) return true;
            if (!(bracketed ? parse_brackets(parser, step) : parse_name(parser, in_filter, step)))
                return false;
        }
        name_follows = step->kind == STEP_DESCEND;
        *link = step;
        link = &step->next;
    }
    return false;
}

static bool is_plural(const JsonStep *step) {
    return step->kind != STEP_KEY && step->kind != STEP_LENGTH &&
           (step->kind != STEP_INDEXES || step->indexes.count > 1);
}

Status json_path_compile(Arena *arena, Str text, JsonPath *out, Error *err) {
    Parser parser = {.arena = arena, .rest = str_trim(text)};
    *out = (JsonPath){.lax = take(&parser, "lax ")};
    if (!out->lax) take(&parser, "strict ");
    cursor_take_spaces(&parser.rest);
    out->malformed = !parse_steps(&parser, false, &out->steps) || parser.rest.size;
    out->root_operands = parser.root_operands;
    for (const JsonStep *step = out->steps; step; step = step->next) out->plural |= is_plural(step);
    if (!parser.unsupported) return OK;
    return error_set(err, ERR_DATA, NO_SPAN, "the JSON path \"%s\" has %s, which is not supported",
                     str_excerpt(text).text, parser.unsupported);
}

/* Evaluation. */

/* What an operand from the root gives, which is the same for every item under test. */
typedef struct {
    bool is_known;
    const JsonNode *value;
} RootValue;

typedef struct {
    const JsonNode *root;
    RootValue *root_values;
    JsonMatches *matches;
} Walk;

static void follow(const Walk *walk, const JsonStep *step, const JsonNode *node, bool branched);

static const JsonNode *first_match(const Walk *walk, const JsonStep *steps, const JsonNode *node) {
    size_t count = walk->matches->nodes.count;
    follow(walk, steps, node, true);
    const JsonNode *found =
        walk->matches->nodes.count > count ? walk->matches->nodes.items[count] : NULL;
    walk->matches->nodes.count = count;
    return found;
}

/* The first value that an operand gives, or NULL. */
static const JsonNode *value_of(const Walk *walk, const Operand *operand, const JsonNode *item) {
    if (!operand->origin) return &operand->constant;
    if (operand->origin == '@') return first_match(walk, operand->steps, item);
    RootValue *kept = &walk->root_values[operand->number];
    if (!kept->is_known) *kept = (RootValue){true, first_match(walk, operand->steps, walk->root)};
    return kept->value;
}

#define OUTCOME(a, b) ((a) < (b) ? IF_LESS : (a) > (b) ? IF_GREATER : IF_EQUAL)

/* A string that meets a number is read as one. */
static unsigned compare_numbers(Str a, Str b) {
    int64_t m, n;
    double x, y;
    if (int_parse(a, &m) == PARSE_OK && int_parse(b, &n) == PARSE_OK) return OUTCOME(m, n);
    if (double_parse(a, &x) == PARSE_OK && double_parse(b, &y) == PARSE_OK) return OUTCOME(x, y);
    return IF_UNRELATED;
}

static unsigned compare(const JsonNode *a, const JsonNode *b) {
    if (!a || !b || json_is_container(a) || json_is_container(b)) return IF_UNRELATED;
    if (a->kind == JSON_KIND_NUMBER || b->kind == JSON_KIND_NUMBER)
        return compare_numbers(a->text, b->text);
    int order = str_compare(a->text, b->text);
    return a->kind == b->kind ? OUTCOME(order, 0) : IF_UNRELATED;
}

static bool passes(const Walk *walk, const Test *test, const JsonNode *item) {
    switch (test->kind) {
    case TEST_EXISTS: return value_of(walk, &test->operands[0], item);
    case TEST_NOT: return !passes(walk, test->parts[0], item);
    case TEST_AND: return passes(walk, test->parts[0], item) && passes(walk, test->parts[1], item);
    case TEST_OR: return passes(walk, test->parts[0], item) || passes(walk, test->parts[1], item);
    case TEST_COMPARE: break;
    }
    const JsonNode *left = value_of(walk, &test->operands[0], item);
    return test->passes & compare(left, value_of(walk, &test->operands[1], item));
}

static const JsonNode *member(const JsonNode *object, Str key) {
    const JsonNode *found = NULL;
    FOR_EACH_CHILD (child, object)
        if (child->key.size == key.size && text_equal(child->key, key)) found = child;
    return found;
}

static int64_t from_start(const JsonNode *array, int64_t index) {
    return index < 0 ? index + array->count : index;
}

/* Goes on from the children in [first, end). */
static void follow_children(const Walk *walk, const JsonStep *step, const JsonNode *node,
                            int64_t first, int64_t end, bool branched) {
    int64_t index = 0;
    FOR_EACH_CHILD (child, node) {
        if (index >= end) return;
        if (index++ >= first) follow(walk, step->next, child, branched);
    }
}

static const JsonNode *length_of(Arena *arena, const JsonNode *container) {
    char *text = arena_alloc(arena, NUMBER_TEXT_MAX);
    JsonNode length = {.kind = JSON_KIND_NUMBER,
                       .extent = 1,
                       .text = {text, (size_t)(uint_write(text, container->count) - text)}};
    return arena_copy(arena, &length, sizeof length);
}

/* Returns whether the step applies to such a node. */
static bool take_step(const Walk *walk, const JsonStep *step, const JsonNode *node, bool branched) {
    bool is_array = node->kind == JSON_KIND_ARRAY;
    const int32_t *indexes = step->indexes.items;
    switch (step->kind) {
    case STEP_KEY:
        node = is_array ? NULL : member(node, step->key);
        if (node) follow(walk, step->next, node, branched);
        return node;
    case STEP_INDEXES:
        for (size_t i = 0; is_array && i < step->indexes.count; i++) {
            int64_t index = from_start(node, indexes[i]);
            follow_children(walk, step, node, index, index + 1, branched);
        }
        return is_array;
    case STEP_SLICE:
        if (is_array)
            follow_children(walk, step, node, from_start(node, indexes[0]),
                            from_start(node, indexes[1]), true);
        return is_array;
    case STEP_ALL: follow_children(walk, step, node, 0, node->count, true); break;
    case STEP_DESCEND:
        for (const JsonNode *inner = node; inner < node + node->extent; inner++)
            /* A filter meets each object once: by itself, not also as an item of its array. */
            if (inner->kind != JSON_KIND_ARRAY || step->next->kind != STEP_FILTER)
                follow(walk, step->next, inner, true);
        break;
    case STEP_FILTER:
        for (const JsonNode *item = node + is_array; item < node + node->extent;
             item += item->extent)
            if (passes(walk, step->test, item)) follow(walk, step->next, item, true);
        break;
    case STEP_LENGTH:
        follow(walk, step->next, length_of(walk->matches->arena, node), branched);
        break;
    }
    return true;
}

/* `branched`: an earlier step could have led to several nodes, so a dead end here is no miss. */
static void follow(const Walk *walk, const JsonStep *step, const JsonNode *node, bool branched) {
    JsonMatches *matches = walk->matches;
    if (!matches->visits_left) return;
    matches->visits_left--;
    if (!step) {
        LIST_PUSH(matches->arena, &matches->nodes, node);
    } else if (!json_is_container(node)) {
        matches->missed |= !branched && step->kind != STEP_DESCEND && step->kind != STEP_ALL;
    } else if (!take_step(walk, step, node, branched || is_plural(step))) {
        matches->missed |= !branched;
    }
}

bool json_path_find(const JsonPath *path, const JsonNode *root, JsonMatches *matches) {
    matches->visits_left = JSON_PATH_VISITS + JSON_PATH_VISITS_PER_VALUE * root->extent;
    matches->nodes.count = 0;
    matches->missed = false;
    RootValue root_values[MAX_TERMS];
    memset(root_values, 0, path->root_operands * sizeof *root_values);
    follow(&(Walk){root, root_values, matches}, path->steps, root, false);
    return matches->visits_left;
}
