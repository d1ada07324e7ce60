/* authoring.c: the calls of weir/authoring.h, but for the review. */
#include "weir/authoring.h"

#include "api/session.h"
#include "base/secrets.h"
#include "plan/completion.h"
#include "plan/infer/infer.h"
#include "sql/lexer.h"

static Script script_of(weir_text text) {
    return (Script){.text = text.size ? text.data : "", .size = MIN(text.size, INT32_MAX)};
}

weir_statement weir_first_statement(weir_text text) {
    Arena arena = {0};
    Script script = script_of(text);
    Skimmed first = lexer_skim(&arena, (Span){&script, 0, (uint32_t)script.size});
    arena_free(&arena);
    return (weir_statement){first.span.start, first.span.end, first.is_finished};
}

static void note_if_endless(const weir_session *session, const JobPlan *job) {
    for (size_t i = 0; !job->shows_rows && i < job->nodes.count; i++) {
        const PlanNode *node = job->nodes.items[i];
        if (node->kind != &PLAN_SCAN || !node->scan.table.facts.unbounded) continue;
        report_note(&session->host.reporter,
                    "`%s` has no end, so this INSERT may run until it is stopped (Ctrl-C); what "
                    "it has written by then stays",
                    node->scan.table.name);
        return;
    }
}

static Status run_part(weir_session *session, const weir_script *part, size_t first_line,
                       Error *err) {
    Script *script = NULL;
    TRY(session_script(session, part, &script, err));
    script->lines_before = MAX(first_line, 1) - 1;
    JobList jobs = {0};
    TRY(session_plan_script(session, script, &jobs, err));
    for (size_t i = 0; i < jobs.count; i++) note_if_endless(session, jobs.items[i]);
    return session_run(session, jobs, err);
}

weir_status weir_run_part(weir_session *session, const weir_script *part, size_t first_line) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    return session_return(session, run_part(session, part, first_line, &session->error));
}

static void *allocate_for_caller(size_t size) {
    void *memory = malloc(size);
    if (!memory) memory_exhausted("a result");
    return memory;
}

char *weir_mask_secrets(weir_text text) {
    Buffer masked = {0};
    secrets_mask(&masked, (Str){text.size ? text.data : "", text.size});
    char *copy = allocate_for_caller(masked.size + 1);
    memcpy(copy, buffer_cstr(&masked), masked.size + 1);
    buffer_free(&masked);
    return copy;
}

/* A NULL-terminated array, followed by the text of its strings. */
static const char *const *pack(StringList words) {
    size_t array_size = (words.count + 1) * sizeof(char *), size = array_size;
    for (size_t i = 0; i < words.count; i++) size += strlen(words.items[i]) + 1;
    char **array = allocate_for_caller(size);
    char *text = (char *)array + array_size;
    for (size_t i = 0; i < words.count; i++) {
        array[i] = text;
        text = stpcpy(text, words.items[i]) + 1;
    }
    array[words.count] = NULL;
    return (const char *const *)array;
}

weir_completions weir_complete(weir_session *session, weir_text text, size_t cursor) {
    if (!session_is_free(session)) return (weir_completions){0};
    Arena arena = {0};
    Script script = script_of(text);
    Completions found =
        planner_complete(session->planner, &arena, &script, MIN(cursor, script.size));
    weir_completions result = {found.start, pack(found.words), found.words.count};
    arena_free(&arena);
    return result;
}

static Status parse_options(Arena *arena, const char *const *words, Properties *out, Error *err) {
    for (; words && *words; words++) {
        const char *equals = strchr(*words, '=');
        if (!equals) return error_set(err, ERR_SQL, NO_SPAN, "an option is written as key=value");
        Str key = {*words, (size_t)(equals - *words)};
        properties_set(arena, out, (Property){arena_cstr(arena, key), .value = equals + 1});
    }
    return OK;
}

weir_status weir_infer(weir_session *session, const char *source, const char *name,
                       const char *const *options) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    InferRequest request = {
        .source = source,
        .name = name && *name ? name : NULL,
        .rules = &planner_settings(session->planner)->rules,
        .reporter = &session->host.reporter,
        .stopping = &session->host.stopping,
    };
    Arena arena = {0};
    Buffer definition = {0};
    Error *err = &session->error;
    Status status = source ? parse_options(&arena, options, &request.options, err)
                           : error_set(err, ERR_SQL, NO_SPAN, "the source is missing");
    if (status == OK) status = infer_table(&arena, &request, &definition, err);
    if (status == OK)
        status = session_show_text(session, "definition", buffer_view(&definition), err);
    buffer_free(&definition);
    arena_free(&arena);
    return session_return(session, status);
}
