/* The parser: the shape of its trees, the place of its errors, and its limits. */
#include "sql/lexer.h"
#include "sql/parser.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    Arena arena;
    Buffer text;
    Error err;
    AstStatementList statements;
} Rig;

static int set_up(void **state) {
    *state = NEW(Rig);
    return 0;
}

static int tear_down(void **state) {
    Rig *rig = *state;
    arena_free(&rig->arena);
    buffer_free(&rig->text);
    free(rig);
    return 0;
}

static Status parse(Rig *rig, Str sql) {
    Script *script = ARENA_NEW(&rig->arena, Script);
    *script = (Script){"test", sql.data, .size = sql.size};
    return sql_parse(&rig->arena, script, &rig->statements, &rig->err);
}

static const AstStatement *parse_one(Rig *rig, const char *sql) {
    if (parse(rig, str_of(sql)) != OK) fail_msg("%s: %s", sql, rig->err.message);
    assert_int_equal(rig->statements.count, 1);
    return rig->statements.items[0];
}

static void write_tree(Buffer *out, const AstExpr *expr) {
    if (expr->kind == AST_NAME) buffer_add_cstr(out, expr->path.items[0].text);
    if (expr->kind == AST_NULL) buffer_add_cstr(out, "null");
    if (expr->kind == AST_INTERVAL) buffer_printf(out, "%lld", (long long)expr->value);
    buffer_add(out, expr->text);
    if (!expr->args.count) return;
    buffer_printf(out, "(%s", expr->name);
    for (size_t i = 0; i < expr->args.count; i++) {
        buffer_add_char(out, ' ');
        write_tree(out, expr->args.items[i]);
    }
    buffer_add_char(out, ')');
}

static void expressions_have_their_shape(void **state) {
    static const char *const cases[][2] = {
        {"a - b - c * -d", "(- (- a b) (* c (- d)))"},
        {"a OR b AND NOT c = -1 OR d", "(OR a (AND b (NOT (= c -1))) d)"},
        {"a != b IS NOT TRUE", "(IS NOT TRUE (<> a b))"},
        {"a || b NOT LIKE c ESCAPE '!'", "(NOT (LIKE (|| a b) c !))"},
        {"a BETWEEN 1 AND b + 2 AND c", "(AND (BETWEEN a 1 (+ b 2)) c)"},
        {"CASE WHEN a THEN 1 END", "(CASE a 1 null)"},
        {"a[1].b", "(b (ITEM a 1))"},
        {"TRIM(LEADING 'x' FROM a)", "(TRIM LEADING x a)"},
        {"POSITION(a IN b FROM 2)", "(POSITION a b 2)"},
        {"TIMESTAMPDIFF(SQL_TSI_DAY, a, b)", "(TIMESTAMPDIFF DAY a b)"},
        {"JSON_VALUE(a, 'p' DEFAULT 1 ON ERROR)", "(JSON_VALUE a p null NULL null DEFAULT 1)"},
        {"JSON_OBJECT(KEY 'k' VALUE a ABSENT ON NULL)", "(JSON_OBJECT ABSENT k a)"},
        {"INTERVAL '1 2:03:04.5' DAY TO SECOND", "93784500"},
        {"INTERVAL -'1-2' YEAR TO MONTH", "-14"},
        {"INTERVAL n HOURS", "(* n 3600000)"},
        {"INTERVAL (a - b) DAY", "(* (- a b) 86400000)"},
        {"(a - b) DAY", "(* (TIMESTAMPDIFF DAY b a) 86400000)"},
        {"'it''s'\n' so'", "it's so"},
        {"U&'\\00e9\\D83D\\DE00\\\\'", "é😀\\"},
        {"U&'#+01F600' UESCAPE '#'", "😀"},
        {"E'a\\tb\\''", "a\tb'"},
        {"source + name + type + password", "(+ (+ (+ source name) type) password)"},
    };
    Rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *sql = arena_printf(&rig->arena, "SELECT %s", cases[i][0]);
        rig->text.size = 0;
        write_tree(&rig->text, parse_one(rig, sql)->query->select.items.items[0].expr);
        assert_string_equal(buffer_cstr(&rig->text), cases[i][1]);
    }
}

static const char *const samples[] = {
    "\xEF\xBB\xBFSELECT 1 -- one\r\n/* ; */;",
    "SELECT * FROM a LEFT OUTER JOIN b FOR SYSTEM_TIME AS OF a.t AS c ON a.k = c.k, "
    "LATERAL TABLE(f(x)) g(y) CROSS JOIN UNNEST(z) WITH ORDINALITY AS u(v, n)",
    "SELECT * FROM ((SELECT 1) a NATURAL JOIN ((SELECT 2) UNION (VALUES 3)) b)",
    "SELECT SUM(DISTINCT a) FILTER (WHERE b) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) "
    "FROM t WINDOW w AS (PARTITION BY k ORDER BY ts DESC NULLS LAST) QUALIFY a > ALL (TABLE u)",
    "WITH q(a) AS (SELECT ((SELECT 1) + 2)) SELECT a FROM q WHERE EXISTS (TABLE q) "
    "GROUP BY GROUPING SETS ((a), ()), CUBE (a) ORDER BY 1 OFFSET 2 ROWS FETCH NEXT 1 ROW ONLY",
    "SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES FINAL LAST(A.x) AS x "
    "ONE ROW PER MATCH AFTER MATCH SKIP TO LAST B PATTERN (A{2,}? (B | C)+ {- D -}) "
    "WITHIN INTERVAL '1' HOUR DEFINE A AS A.x > 1) m",
    "CREATE TEMPORARY TABLE IF NOT EXISTS d.t (a MAP<INT, ROW<b INT NOT NULL ARRAY>> METADATA FROM "
    "'k' VIRTUAL, c AS a[1], WATERMARK FOR c AS c) WITH ('k' = 'v') LIKE u (EXCLUDING ALL)",
    "BEGIN STATEMENT SET; INSERT INTO t /*+ OPTIONS('a' = 'b') */ PARTITION (p = 1) (a) "
    "SELECT * FROM SESSION(TABLE u PARTITION BY (a, b), DESCRIPTOR(t), GAP => g); END",
    "ALTER TABLE t MODIFY (a INT COMMENT 'c' AFTER b, PRIMARY KEY (a) NOT ENFORCED)",
};

static void the_whole_language_parses(void **state) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) parse_one(*state, samples[i]);
}

static void damaged_text_fails_at_a_place_in_it(void **state) {
    Rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        size_t size = strlen(samples[i]);
        for (size_t at = 0; at < size; at++) {
            char *cut = memcpy(memory_alloc(at + 1), samples[i], at);
            if (parse(rig, (Str){cut, at}) != OK) assert_in_range(rig->err.span.end, 0, at);
            free(cut);
            char *changed = arena_cstr(&rig->arena, str_of(samples[i]));
            changed[at] = "(),'` ;.\\"[at % 9];
            if (parse(rig, str_of(changed)) != OK) assert_in_range(rig->err.span.end, 0, size);
            arena_reset(&rig->arena);
        }
    }
}

static void an_unquoted_setting_is_read_as_it_stands(void **state) {
    const char *sql = "set state.dir = file:///tmp/a b/*  ;";
    const Property *setting = parse_one(*state, sql)->table.options.pairs.items;
    assert_string_equal(setting->key, "state.dir");
    assert_string_equal(setting->value, "file:///tmp/a b/*");
}

static void errors_point_and_advise(void **state) {
    static const char *const cases[][3] = {
        {"SELECT a, FROM t", "FROM", "remove the comma"},
        {"SELECT \"a\"", "\"", "backticks"},
        {"DROP TABLE t SELECT 1", "SELECT", "semicolon"},
        {"SELECT value FROM t", "value", "`value`"},
        {"SELECT COUNT(*) count FROM t", "count", "`count`"},
        {"SELECT a == b", "=", "one ="},
        {"SELEKT 1", "SELEKT", "SELECT?"},
        {"SELECT a，b", "，", "ASCII"},
        {"SELECT INTERVAL '1:60' HOUR TO MINUTE", "INTERVAL '1:60' HOUR TO MINUTE", "'5:10'"},
        {"CREATE TABLE t (a TEXT)", "TEXT", "STRING"},
        {"CREATE TABLE t (a INT b INT)", "b", "comma missing"},
        {"CREATE TABLE t (timestamp INT,\n user INT)", "timestamp", "`user` (line 2, column 2)"},
    };
    Rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(rig, str_of(cases[i][0])), ERR_SQL);
        assert_string_equal(arena_cstr(&rig->arena, span_text(rig->err.span)), cases[i][1]);
        if (!strstr(rig->err.hint, cases[i][2])) fail_msg("%s: %s", cases[i][0], rig->err.hint);
    }
}

static void errors_quote_no_secret(void **state) {
    static const char *const cases[] = {
        "CREATE TABLE t (a INT) WITH ('password' = hunter2)",
        "CREATE TABLE t (a INT) WITH ('password' 'hunter2')",
        "CREATE TABLE t (a INT) WITH ('password' = 'a'hunter2'b')",
        "SET 'password' = 'a' hunter2",
    };
    Rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(rig, str_of(cases[i])), ERR_SQL);
        assert_null(strstr(rig->err.message, "hunter2"));
        assert_null(strstr(rig->err.hint, "hunter2"));
    }
}

static Status parse_repeated(Rig *rig, const char *start, const char *part) {
    rig->text.size = 0;
    buffer_add_cstr(&rig->text, start);
    for (int i = 0; i < 20000; i++) buffer_add_cstr(&rig->text, part);
    return parse(rig, buffer_view(&rig->text));
}

static void depth_is_limited_and_length_is_not(void **state) {
    static const char *const deep[][2] = {
        {"SELECT ", "("},
        {"SELECT ", "NOT "},
        {"SELECT ", "- "},
        {"SELECT 1", "+1"},
        {"SELECT a", "[1]"},
        {"SELECT * FROM ", "("},
        {"SELECT * FROM t", ",t"},
        {"", "WITH a AS ("},
        {"SELECT CAST(a AS INT", " ARRAY"},
        {"SELECT ", "f(TABLE t PARTITION BY "},
        {"TABLE t", " UNION TABLE t EXCEPT TABLE t"},
    };
    static const char *const flat[][2] = {
        {"SELECT a", " OR a AND a"}, {"VALUES 1", ",1"}, {"TABLE t", " UNION ALL TABLE t"}};
    Rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(deep); i++) {
        assert_int_equal(parse_repeated(rig, deep[i][0], deep[i][1]), ERR_SQL);
        assert_non_null(strstr(rig->err.message, "deep"));
    }
    for (size_t i = 0; i < COUNT_OF(flat); i++)
        assert_int_equal(parse_repeated(rig, flat[i][0], flat[i][1]), OK);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(expressions_have_their_shape),
        TEST(the_whole_language_parses),
        TEST(damaged_text_fails_at_a_place_in_it),
        TEST(an_unquoted_setting_is_read_as_it_stands),
        TEST(errors_point_and_advise),
        TEST(errors_quote_no_secret),
        TEST(depth_is_limited_and_length_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
