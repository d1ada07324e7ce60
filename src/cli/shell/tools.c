/* tools.c: `weir check` and `weir infer`. */
#include "shell.h"

#include "cli/script_commands.h"
#include "cli/text.h"
#include "weir/authoring.h"

#include <stdlib.h>
#include <string.h>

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

int command_review(Console *console, const Arguments *arguments) {
    int status = script_call(console, arguments, review);
    bool has_mistakes = weir_last_error(console_session(console))->status != WEIR_OK;
    return has_mistakes ? EXIT_FAILURE : status;
}

int command_infer(Console *console, const Arguments *arguments) {
    size_t count = arguments->operand_count;
    bool is_usable = count && !arguments->inline_sql;
    for (size_t i = 1; i < count; i++) is_usable &= strchr(arguments->operands[i], '=') != NULL;
    if (!is_usable)
        return console_misuse(console, "give one file, folder or kafka://HOST:PORT/TOPIC, and "
                                       "then any options as KEY=VALUE");
    const char **options = checked(calloc(count, sizeof *options));
    for (size_t i = 1; i < count; i++) options[i - 1] = arguments->operands[i];
    console_begin_last(console);
    weir_status status = weir_infer(console_session(console), arguments->operands[0],
                                    arguments->table_name, options);
    free((void *)options);
    return console_end(console, status);
}
