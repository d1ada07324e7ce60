/* JSON paths and the documents that they read, which are compared with Jansson's; and URLs. */
#include "calls.h"
#include "function/json/document.h"
#include "jansson_peer.h"

enum { PATH_CALLS = 6, DOCUMENT_CALLS = 10 };

static const CallForm CALLS[] = {
    "JSON_EXISTS,$1,$2,ERROR",
    "JSON_VALUE,$1,$2",
    "JSON_VALUE,$1,$2,NULL INT,DEFAULT,#,ERROR,NULL INT",
    "JSON_QUERY,$1,$2",
    "JSON_QUERY,$1,$2,NULL STRING,CONDITIONAL,ARRAY,OBJECT",
    "JSON_QUERY,$1,$2,NULL STRING,UNCONDITIONAL,ERROR,ERROR",
    [PATH_CALLS] = "IS JSON,$1,SCALAR",
    "PARSE_JSON,$1",
    "JSON_UNQUOTE,$1",
    "JSON_QUOTE,$1",
    [DOCUMENT_CALLS] = "PARSE_URL,$1,$2",
    "PARSE_URL,$1,QUERY,$3",
    "URL_DECODE,$1",
};

static void expect_same_node(Arena *arena, const JsonNode *node, const json_t *json);

static void expect_same_members(Arena *arena, const JsonNode *node, const json_t *json) {
    JsonMember *members = ARENA_ARRAY(arena, JsonMember, node->count);
    size_t count = 0;
    FOR_EACH_CHILD (child, node)
        members[count++] = (JsonMember){child->key, (size_t)(child - node)};
    count = json_sort_members(members, count);
    EXPECT(json_is_object(json) && json_object_size(json) == count);
    for (size_t i = 0; i < count; i++)
        expect_same_node(arena, node + members[i].index,
                         json_object_getn(json, members[i].key.data, members[i].key.size));
}

static void expect_same_node(Arena *arena, const JsonNode *node, const json_t *json) {
    size_t index = 0;
    switch (node->kind) {
    case JSON_KIND_NULL: EXPECT(json_is_null(json)); break;
    case JSON_KIND_BOOLEAN:
        EXPECT(*node->text.data == 't' ? json_is_true(json) : json_is_false(json));
        break;
    case JSON_KIND_NUMBER:
        EXPECT(json_is_number(json));
        EXPECT(strtod(arena_cstr(arena, node->text), NULL) == json_number_value(json));
        break;
    case JSON_KIND_STRING:
        EXPECT(json_is_string(json));
        expect_same("a string", node->text,
                    (Str){json_string_value(json), json_string_length(json)});
        break;
    case JSON_KIND_ARRAY:
        EXPECT(json_is_array(json) && json_array_size(json) == node->count);
        FOR_EACH_CHILD (child, node) expect_same_node(arena, child, json_array_get(json, index++));
        break;
    case JSON_KIND_OBJECT: expect_same_members(arena, node, json); break;
    }
}

static void check_document(Arena *arena, Str text) {
    Judgement judgement = jansson_judge(arena, text);
    const JsonNode *root = json_parse_whole(&(JsonParser){.arena = arena}, text);
    if (judgement.is_malformed || judgement.has_more) {
        EXPECT(!root);
    } else if (judgement.value && text.size < JSON_MAX_DEPTH) {
        EXPECT(root);
        expect_same_node(arena, root, judgement.value);
    }
}

static void run(Arena *arena, Str input) {
    size_t call = take_choice(&input, COUNT_OF(CALLS));
    check_call(arena, CALLS[call], input);
    if (call < DOCUMENT_CALLS) check_document(arena, take_until(&input, STR("\n")));
}

static void fill(Corpus *corpus) {
    static const char *const paths[] = {"$.a[1]",
                                        "lax $['b']['c','d']",
                                        "strict $.a[-1]",
                                        "$.a[0,2]",
                                        "$.a[1:3].x",
                                        "$..x",
                                        "$.*[*]",
                                        "$.a.length()",
                                        "$.a[?(@.x > 1 && (@.y == 'é' || !@.z))]",
                                        "$[?($.b.c <= @.n)]..*"};
    Str document = with_double_quotes(
        corpus->arena,
        "{'a':[1.50,{'x':2,'y':'\\u00e9'},[true,null]],'b':{'c':-1e3,'d':'s'},'n':0}\n");
    for (size_t i = 0; i < COUNT_OF(paths) * 2; i++)
        ADD_SEED(corpus, CHOICES(i % PATH_CALLS), document, str_of(paths[i / 2]));
    for (size_t call = PATH_CALLS; call < DOCUMENT_CALLS; call++) {
        ADD_SEED(corpus, CHOICES(call), document);
        ADD_SEED(corpus, CHOICES(call), STR("\"a\\n\\ud83d\\ude00\""));
    }
    for (size_t call = DOCUMENT_CALLS; call < COUNT_OF(CALLS); call++)
        ADD_SEED(corpus, CHOICES(call), STR("https://u:p@[::1]:80/a%20b+c?k=v&x#top\nHOST\nk"));
    add_words(corpus,
              "$ @ .. .* [*] [?( )] && || == != <= >= =~ ! ['a'] [-1] [:2] [1:] .length() in "
              "lax strict null true false {} [] \"\" \\u0000 \\ud800 1e400 1e-2147483649 "
              "2147483648 -9223372036854775808 PATH QUERY REF PROTOCOL AUTHORITY FILE "
              "USERINFO jar: file: /../ %e6%b0%b4");
}

const FuzzTarget fuzz_target = {run, fill, 30000};
