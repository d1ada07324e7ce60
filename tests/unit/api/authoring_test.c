/* The calls of weir/authoring.h take any text, however it is cut off. */
#include "weir/authoring.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char script[] =
    "CREATE TABLE t (`a;b` ROW<c INT>, value INT) WITH ('connector' = 'datagen', 'pwd' = 'x');\n"
    "SET pipeline.name = it's; /* ; */ SELECT E'\\';', U&'\\00e9', \"x\" -- ;\n"
    "FROM t /*+ OPTIONS('a' = 'b') */ AS u WHERE u.`a;b`.c != 1 + NULL; ALTER TABLE t ADD é INT;\n"
    "EXECUTE STATEMENT SET BEGIN INSERT INTO t SELECT CASE WHEN TRUE THEN 1 END; END;";

static void statements_end_where_the_grammar_ends_them(void **state) {
    (void)state;
    static const char *const openings[] = {"CREATE", "SET", "SELECT", "ALTER", "EXECUTE"};
    weir_text rest = {script, strlen(script)};
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++) {
        weir_statement first = weir_first_statement(rest);
        assert_true(first.is_finished);
        assert_memory_equal(rest.data + first.start, openings[i], strlen(openings[i]));
        for (size_t size = 0; size < first.end; size++)
            assert_false(weir_first_statement((weir_text){rest.data, size}).is_finished);
        rest = (weir_text){rest.data + first.end, rest.size - first.end};
    }
    assert_int_equal(rest.size, 0);
}

static void expect_order(void *context, const weir_error *mistake) {
    size_t *last = context, place = mistake->line * sizeof script + mistake->column;
    assert_true(place >= *last);
    *last = place;
}

static void every_start_of_a_script_is_reviewed_completed_and_masked(void **state) {
    (void)state;
    for (size_t size = 1; size < sizeof script; size++) {
        char *text = memcpy(malloc(size), script, size); /* With nothing after it to read. */
        weir_session *session = weir_open(NULL);
        size_t last = 0;
        weir_review_options options = {
            .portable = true, .context = &last, .on_mistake = expect_order};
        weir_status status = weir_review(session, &(weir_script){"test", text, size}, &options);
        assert_int_equal(status != WEIR_OK, last > 0);
        weir_completions found = weir_complete(session, (weir_text){text, size}, size);
        assert_true(found.start <= size);
        for (size_t i = 1; i < found.count; i++)
            assert_true(strcmp(found.words[i - 1], found.words[i]) < 0);
        char *masked = weir_mask_secrets((weir_text){text, size});
        assert_null(strstr(masked, "'x"));
        free(masked);
        free((void *)found.words);
        weir_close(session);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_end_where_the_grammar_ends_them),
        cmocka_unit_test(every_start_of_a_script_is_reviewed_completed_and_masked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
