/* reference.c: the reference pages, written from the registries. */
#include "api/session.h"
#include "connector/lookup.h"
#include "function/aggregate_kernel.h"
#include "function/function.h"
#include "operator/over/over.h"
#include "plan/side_outputs.h"

/* Writes one cell of a Markdown table, with the bar that closes it. */
static void write_cell(Buffer *out, const char *text, bool as_code) {
    const char *fence = !as_code || !text || !*text ? "" : strchr(text, '`') ? "``" : "`";
    buffer_printf(out, " %s", fence);
    for (const char *c = text; c && *c; c++) buffer_add(out, *c == '|' ? STR("\\|") : (Str){c, 1});
    buffer_printf(out, "%s |", fence);
}

static void write_function(Arena *arena, Buffer *out, const Function *function) {
    buffer_add_char(out, '|');
    write_cell(out, arena_printf(arena, "%s%s", function->name, function->signature), true);
    write_cell(out,
               function->alias
                   ? arena_printf(arena, "%s Also `%s`.", function->doc, function->alias)
                   : function->doc,
               false);
    write_cell(out, function->example.sql, true);
    write_cell(out, function->example.result, true);
    buffer_add_char(out, '\n');
}

static void write_group_function(Buffer *out, const char *name, const char *takes, const char *doc,
                                 Example example) {
    buffer_add_char(out, '|');
    write_cell(out, name, true);
    write_cell(out, takes, false);
    write_cell(out, doc, false);
    write_cell(out, example.sql, true);
    write_cell(out, example.result, true);
    buffer_add_char(out, '\n');
}

#define GROUP_FUNCTION_HEADINGS                                                                    \
    "| Function | Takes | Gives | Example | Result |\n| --- | --- | --- | --- | --- |\n"

static void write_group_functions(Arena *arena, Buffer *out) {
    buffer_add(out, STR("\n## Aggregates\n\nThey take `DISTINCT`, `FILTER (WHERE ...)` and `OVER`. "
                        "The examples read\n`" EXAMPLE_TABLE "`.\n\n" GROUP_FUNCTION_HEADINGS));
    StringList names = {0};
    aggregate_list_names(arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const AggregateFunction *row = aggregate_find(names.items[i]);
        write_group_function(out, row->name, row->takes, row->doc, row->example);
    }
    buffer_add(out, STR("\n## Functions of OVER\n\nThe examples read the same table in batch mode, "
                        "and give a result for each row.\n\n" GROUP_FUNCTION_HEADINGS));
    for (size_t i = 0; i < COUNT_OF(over_functions); i++) {
        const OverFunctionRow *row = &over_functions[i];
        write_group_function(out, row->name, row->takes, row->doc, row->example);
    }
}

static void write_functions(Arena *arena, Buffer *out) {
    buffer_add(out, STR("# Functions\n\n`weir help functions` prints this page.\n"));
    for (const FunctionFamily *family = function_families; family->rows; family++) {
        buffer_printf(out, "\n## %s\n\n| Function | Gives | Example | Result |\n", family->title);
        buffer_add(out, STR("| --- | --- | --- | --- |\n"));
        for (const Function *row = family->rows; row->name; row++) write_function(arena, out, row);
    }
    write_group_functions(arena, out);
}

static const char *describe_option(Arena *arena, const Option *option) {
    const char *doc = option->doc ? option->doc : "Accepted; it has no bearing on results.";
    for (const char *const *choice = option->choices; choice && *choice; choice++) {
        const char *lead = choice == option->choices ? " One of" : ",";
        doc = arena_printf(arena, "%s%s `%s`%s", doc, lead, *choice, choice[1] ? "" : ".");
    }
    return option->alias ? arena_printf(arena, "%s Also `%s`.", doc, option->alias) : doc;
}

static void write_option_table(Arena *arena, Buffer *out, const Option *options,
                               const char *prefix) {
    if (!options || !options->key) return;
    buffer_add(out, STR("\n| Option | Default | Meaning |\n| --- | --- | --- |\n"));
    for (const Option *option = options; option->key; option++) {
        buffer_add_char(out, '|');
        write_cell(out, arena_printf(arena, "%s%s", prefix, option->key), true);
        write_cell(out, option->required ? "required" : option->fallback, !option->required);
        write_cell(out, describe_option(arena, option), false);
        buffer_add_char(out, '\n');
    }
}

static void write_metadata_table(Buffer *out, const Metadata *metadata) {
    if (!metadata || !metadata->key) return;
    buffer_add(out, STR("\n| Metadata | Type | Access | Meaning |\n| --- | --- | --- | --- |\n"));
    for (; metadata->key; metadata++) {
        buffer_add_char(out, '|');
        write_cell(out, metadata->key, true);
        write_cell(out, type_name(metadata->type).text, true);
        write_cell(out, metadata->writable ? "read, write" : "read", false);
        write_cell(out, metadata->doc, false);
        buffer_add_char(out, '\n');
    }
}

static void write_options(Arena *arena, Buffer *out) {
    buffer_add(out, STR("# Options\n\n`weir help options` prints this page.\n\n## Settings\n\n"
                        "`SET 'key' = 'value'` in a script, or `-D key=value`.\n"));
    write_option_table(arena, out, setting_options, "");
    buffer_add(out, STR("\n## Every table that is read\n"));
    write_option_table(arena, out, errors_options, "");
    buffer_add(out, STR("\n## Every table with a watermark\n"));
    write_option_table(arena, out, watermark_options, "");
    for (const Connector *const *connector = connectors; *connector; connector++) {
        buffer_printf(out, "\n## Connector `%s`\n\n%s\n", (*connector)->name, (*connector)->doc);
        write_option_table(arena, out, (*connector)->options, "");
        if ((*connector)->open_lookup) write_option_table(arena, out, lookup_cache_options, "");
        write_metadata_table(out, (*connector)->metadata);
    }
    for (const Format *const *format = formats; *format; format++) {
        buffer_printf(out, "\n## Format `%s`\n\n%s\n", (*format)->name, (*format)->doc);
        write_option_table(arena, out, (*format)->options,
                           arena_printf(arena, "%s.", (*format)->name));
        write_metadata_table(out, (*format)->metadata);
    }
}

weir_status weir_reference(weir_session *session, weir_reference_page page) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Arena arena = {0};
    Buffer text = {0};
    (page == WEIR_REFERENCE_FUNCTIONS ? write_functions : write_options)(&arena, &text);
    Status status = session_show_text(session, "page", buffer_view(&text), &session->error);
    buffer_free(&text);
    arena_free(&arena);
    return session_return(session, status);
}
