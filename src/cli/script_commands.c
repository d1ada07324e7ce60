#include "script_commands.h"

#include "weir/authoring.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool script_load(Console *console, const char *path, weir_script *script) {
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    /* A zero byte ends the read. The lexer refuses it, which catches UTF-16 and binary files. */
    ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
    bool loaded = file && !ferror(file);
    if (!loaded) console_say(console, SAY_ERROR, "cannot read %s: %s", path, strerror(errno));
    if (file && !is_stdin) fclose(file);
    if (size <= 0) {
        free(text);
        text = checked(strdup(""));
    }
    *script = (weir_script){is_stdin ? "<stdin>" : path, text, size > 0 ? (size_t)size : 0};
    return loaded;
}

int script_call(Console *console, const Arguments *arguments, ScriptCall *call) {
    if (arguments->operand_count + (arguments->inline_sql != NULL) != 1)
        return console_misuse(console, "give one script: a file, - for standard input, or -e SQL");
    weir_script script = {.name = "<command line>", .text = arguments->inline_sql};
    int status = EXIT_FAILURE;
    if (arguments->inline_sql || script_load(console, arguments->operands[0], &script)) {
        console_begin_last(console);
        status = console_end(console, call(console, arguments, &script));
    }
    if (!arguments->inline_sql) free((char *)script.text);
    return status;
}

static weir_status run(Console *console, const Arguments *arguments, const weir_script *script) {
    (void)arguments;
    return weir_run(console_session(console), script);
}

int command_run(Console *console, const Arguments *arguments) {
    return script_call(console, arguments, run);
}

static void show_mistake(void *console, const weir_error *mistake) {
    console_show_error(console, mistake);
}

static weir_status review(Console *console, const Arguments *arguments, const weir_script *script) {
    weir_review_options options = {.connect = arguments->connect,
                                   .portable = arguments->portable,
                                   .context = console,
                                   .on_mistake = show_mistake};
    weir_review(console_session(console), script, &options);
    return WEIR_OK; /* The mistakes have been shown. */
}

int command_check(Console *console, const Arguments *arguments) {
    int status = script_call(console, arguments, review);
    bool has_mistakes = weir_last_error(console_session(console))->status != WEIR_OK;
    return has_mistakes ? EXIT_FAILURE : status;
}

static weir_status explain(Console *console, const Arguments *arguments,
                           const weir_script *script) {
    (void)arguments;
    return weir_explain(console_session(console), script);
}

int command_explain(Console *console, const Arguments *arguments) {
    return script_call(console, arguments, explain);
}

static weir_status offsets(Console *console, const Arguments *arguments,
                           const weir_script *script) {
    return weir_offsets(console_session(console), script, &arguments->offsets);
}

int command_offsets(Console *console, const Arguments *arguments) {
    return script_call(console, arguments, offsets);
}

static weir_status delete_state(Console *console, const Arguments *arguments,
                                const weir_script *script) {
    (void)arguments;
    return weir_state_delete(console_session(console), script);
}

int command_state_delete(Console *console, const Arguments *arguments) {
    return script_call(console, arguments, delete_state);
}
