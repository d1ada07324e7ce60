#include "state_commands.h"

#include "script_commands.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef enum { LIST, INSPECT, SAVE } Verb;

/* Checkpoint files are named by a number and their stage; any other file is a script. */
static bool is_script(const char *path) {
    const char *ending = strrchr(path, '.');
    if (ending && words_find(".checkpoint .prepared .ended", text_of(ending))) return false;
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode));
}

static int call_with_jobs(Console *console, const Arguments *arguments, Verb verb) {
    size_t count = arguments->operand_count;
    if (count > (verb == SAVE ? 2 : 1))
        return console_misuse(console, "too many words after `weir state`");
    weir_jobs jobs = {.path = count ? arguments->operands[0] : NULL};
    weir_script script = {0};
    if (jobs.path && is_script(jobs.path)) jobs.script = &script;
    int status = EXIT_FAILURE;
    if (!jobs.script || script_load(console, jobs.path, &script)) {
        weir_session *session = console_session(console);
        const char *folder = count > 1 ? arguments->operands[1] : NULL;
        console_begin_last(console);
        status = console_end(console, verb == LIST   ? weir_state_list(session, jobs)
                                      : verb == SAVE ? weir_state_save(session, jobs, folder)
                                                     : weir_state_inspect(session, jobs));
    }
    free((char *)script.text);
    return status;
}

int command_state_list(Console *console, const Arguments *arguments) {
    return call_with_jobs(console, arguments, LIST);
}

int command_state_inspect(Console *console, const Arguments *arguments) {
    return call_with_jobs(console, arguments, INSPECT);
}

int command_state_save(Console *console, const Arguments *arguments) {
    return call_with_jobs(console, arguments, SAVE);
}

int command_state(Console *console, const Arguments *arguments) {
    return call_with_jobs(console, arguments, arguments->operand_count ? INSPECT : LIST);
}
