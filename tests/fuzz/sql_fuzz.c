/* Scripts: filled, parsed, planned, explained, reviewed and completed, but never run. The planner
 * is given no way to load a function, and planning opens no table. */
#include "api/error_report.h"
#include "api/variables.h"
#include "base/remarks.h"
#include "base/secrets.h"
#include "function/function.h"
#include "fuzz.h"
#include "plan/completion.h"
#include "plan/review.h"
#include "sql/lexer.h"

#include <glob.h>

typedef enum { PLAN, REVIEW, COMPLETE, MODES } Mode;

static void expect_reportable(Status status, const Error *err) {
    if (status == OK) return;
    expect_described(status, err);
    Buffer report = {0};
    EXPECT(*error_report(err, &report).report);
    buffer_free(&report);
}

static void explain(JobList jobs) {
    Buffer text = {0};
    for (size_t i = 0; i < jobs.count; i++)
        if (!jobs.items[i]->is_description) plan_explain(&text, jobs.items[i]);
    buffer_free(&text);
}

static void review(Arena *arena, Planner *planner, Script *script) {
    Remarks remarks = {.arena = arena, .wants_portability = true};
    script->remarks = &remarks;
    explain(planner_review(planner, script).jobs);
    script->remarks = NULL;
    for (size_t i = 0; i < remarks.list.count; i++)
        expect_reportable(ERR_SQL, &remarks.list.items[i]->error);
}

/* What the shell does with text that is being typed. */
static void complete(Arena *arena, Planner *planner, const Script *script) {
    Str text = {script->text, script->size};
    size_t cursor = take_until(&(Str){text.data, text.size}, STR("\t")).size;
    EXPECT(planner_complete(planner, arena, script, cursor).start <= cursor);
    EXPECT(lexer_skim(arena, (Span){script, 0, (uint32_t)text.size}).span.end <= text.size);
    Buffer masked = {0};
    if (!secrets_mask(&masked, text)) expect_same("no secret", buffer_view(&masked), text);
    buffer_free(&masked);
}

static Script *fill_variables(Arena *arena, Str text) {
    Properties variables = {0};
    properties_set(arena, &variables, (Property){.key = "v", .value = "it's `1`"});
    Buffer filled = {0};
    variables_fill(&filled, text, &variables, NULL);
    Script script = {"fuzz.sql", arena_cstr(arena, buffer_view(&filled)), .size = filled.size};
    buffer_free(&filled);
    return arena_copy(arena, &script, sizeof script);
}

static void run(Arena *arena, Str input) {
    Mode mode = (Mode)take_choice(&input, MODES);
    Script *script = fill_variables(arena, input);
    Planner *planner = planner_new(arena, &(PlannerOptions){0});
    Error err = {0};
    expect_ok(planner_set(planner, "table.local-time-zone", "UTC", &err), &err);
    if (mode == REVIEW) {
        review(arena, planner, script);
        return;
    }
    JobList jobs = {0};
    Status status = planner_plan(planner, script, &jobs, &err);
    expect_reportable(status, &err);
    if (status == OK) explain(jobs);
    if (mode == COMPLETE) complete(arena, planner, script);
}

/* Without the lines of comment, which hold the expected rows. */
static Str statements_of(Arena *arena, const char *path) {
    Buffer kept = {0};
    for (Str rest = read_whole_file(arena, path); rest.size;) {
        Str line = take_until(&rest, STR("\n"));
        if (!str_starts_with(line, STR("--"))) buffer_printf(&kept, "%.*s\n", STR_ARGS(line));
    }
    return keep_buffer(arena, &kept);
}

static void add_scripts(Corpus *corpus, const char *pattern) {
    glob_t found;
    EXPECT(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        ADD_SEED(corpus, CHOICES(i % 4 ? PLAN : REVIEW),
                 statements_of(corpus->arena, found.gl_pathv[i]));
    globfree(&found);
}

static void add_functions(Corpus *corpus) {
    for (FunctionCursor at = {0}; function_next(&at);) {
        add_words(corpus, at.row->name);
        if (at.row->example.sql)
            ADD_SEED(corpus, CHOICES(PLAN), STR("SELECT "), str_of(at.row->example.sql));
    }
}

static void fill(Corpus *corpus) {
    static const char table[] =
        "CREATE TABLE t (a INT, s STRING, r ROW<x INT>, ts TIMESTAMP(3), p AS PROCTIME(), "
        "WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');\n";
    static const char *const statements[] = {
        "SELECT t.\t FROM t",
        "SELECT r.\t FROM t AS u JOIN t ON `u",
        "CREATE TABLE k (a INT) WITH ('connector' = 'kafka', 'password' = 'x', 'sc\t",
        "SELECT '${v}', ${n:-1} AS `${v}` /* ${v} */ FROM t /*+ OPTIONS('number-of-rows' = '1') */",
        "ALTER TABLE t ADD (b INT AFTER a); ALTER TABLE t RENAME s TO z; SHOW CREATE TABLE t",
        "ALTER TABLE t MODIFY a BIGINT FIRST; ALTER TABLE t DROP WATERMARK; DESCRIBE t",
        "CREATE TABLE u WITH ('connector' = 'print') LIKE t (EXCLUDING ALL); DROP TABLE u",
        "CREATE TABLE u WITH ('connector' = 'blackhole') AS SELECT a FROM t; SHOW TABLES LIKE 'u%'",
        "CREATE DATABASE d; USE d; CREATE VIEW v (x) AS SELECT 1; SHOW CREATE VIEW v; RESET",
        "CREATE FUNCTION f AS 'f' LANGUAGE C USING JAR 'f.so'; ADD JAR 'kafka.jar'",
        "SET 'table.exec.state.ttl' = '1 h'; EXPLAIN SELECT s, COUNT(*) FROM t GROUP BY s; SET",
        ("CREATE TABLE d (a INT, PRIMARY KEY (a) NOT ENFORCED) WITH ('connector' = 'jdbc', "
         "'url' = 'jdbc:mysql://localhost/d', 'table-name' = 'd'); EXECUTE STATEMENT SET BEGIN "
         "INSERT INTO d SELECT d.a FROM t JOIN d FOR SYSTEM_TIME AS OF t.p ON t.a = d.a; END"),
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        ADD_SEED(corpus, CHOICES(strchr(statements[i], '\t') ? COMPLETE : PLAN), str_of(table),
                 str_of(statements[i]));
    add_scripts(corpus, SOURCE_FOLDER "/tests/conformance/cases/*/*.sql");
    add_scripts(corpus, SOURCE_FOLDER "/examples/*.sql");
    add_functions(corpus);
    add_words(corpus, "NULL TRUE DISTINCT ALL * ,* .* () (SELECT(1)) ROW(1,'a') ARRAY[1] MAP[1,2] "
                      "[1] OVER() COUNT(*) GROUPING(a) CUBE ROLLUP LATERAL UNNEST UNION EXCEPT "
                      "INTERSECT NATURAL FULL USING HAVING LIMIT OFFSET EXISTS BETWEEN => ? "
                      "window_start window_end window_time DESCRIPTOR DECIMAL(38,38) TIME(9) "
                      "TIMESTAMP_LTZ(9) CHAR(0) MULTISET<INT> YEAR MONTH SECOND U&'\\0041' x'ff' "
                      "0 -1 1e308 0.0 '' 2147483647 -2147483648 9223372036854775807 "
                      "-9223372036854775808 99999999999999999999999999999999999999");
}

const FuzzTarget fuzz_target = {run, fill, 5000};
