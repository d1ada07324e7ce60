/* main.c: the weir command, a client of the public library and of nothing else. */
#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static weir_session *running_session; /* For the signal handler. */

static void stop_session(int signal_number) {
    (void)signal_number;
    weir_stop(running_session);
}

/* The first signal stops the job on a checkpoint. A second of its kind ends the process at once,
 * which is as safe as any crash. */
static void stop_on_signals(weir_session *session) {
    running_session = session;
    struct sigaction action = {.sa_handler = stop_session, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* The caller frees script->text. Says what is wrong if it fails. */
static bool load_script(const char *path, weir_script *script) {
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    /* A zero byte ends the read; the lexer then refuses it, which catches UTF-16 and binary files.
     */
    ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
    bool loaded = file && !ferror(file);
    if (!loaded) fprintf(stderr, "error: cannot read %s: %s\n", path, strerror(errno));
    if (file && !is_stdin) fclose(file);
    if (size <= 0) {
        free(text);
        text = strdup("");
    }
    *script = (weir_script){is_stdin ? "<stdin>" : path, text, size > 0 ? (size_t)size : 0};
    return loaded;
}

static int exit_status(const weir_session *session, weir_status status) {
    if (status == WEIR_OK) return EXIT_SUCCESS;
    fputs(weir_last_error(session)->report, stderr);
    return EXIT_FAILURE;
}

static weir_status call_with_script(weir_session *session, const Arguments *arguments,
                                    const weir_script *script) {
    stop_on_signals(session);
    switch (arguments->command) {
    case COMMAND_CHECK: return weir_check(session, script);
    case COMMAND_EXPLAIN: return weir_explain(session, script);
    case COMMAND_STATE: return weir_state_delete(session, script);
    case COMMAND_OFFSETS: return weir_offsets(session, script, &arguments->offsets);
    default: return weir_run(session, script);
    }
}

static int script_command(weir_session *session, const Arguments *arguments) {
    if (arguments->operand_count + (arguments->inline_sql != NULL) != 1) {
        usage_error("give one script: a file, - for standard input, or -e SQL");
        return EXIT_USAGE;
    }
    if (arguments->inline_sql) {
        weir_script script = {.name = "<command line>", .text = arguments->inline_sql};
        return exit_status(session, call_with_script(session, arguments, &script));
    }
    weir_script script;
    int status = load_script(arguments->operands[0], &script)
                     ? exit_status(session, call_with_script(session, arguments, &script))
                     : EXIT_FAILURE;
    free((char *)script.text);
    return status;
}

/* Checkpoint files are named by a number and their stage; any other file is a script. */
static bool is_script(const char *path) {
    const char *ending = strrchr(path, '.');
    if (ending && (!strcmp(ending, ".checkpoint") || !strcmp(ending, ".prepared") ||
                   !strcmp(ending, ".ended")))
        return false;
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode));
}

static int state_command(weir_session *session, const Arguments *arguments) {
    char **words = arguments->operands;
    size_t count = arguments->operand_count;
    const char *verb = count ? words[0] : "list";
    if (strcmp(verb, "delete") == 0) {
        Arguments rest = *arguments;
        rest.operands++, rest.operand_count--;
        return script_command(session, &rest);
    }
    bool lists = strcmp(verb, "list") == 0;
    bool saves = strcmp(verb, "save") == 0;
    if (count && (lists || saves || strcmp(verb, "inspect") == 0)) words++, count--;
    if (count > (saves ? 2 : 1)) {
        usage_error("too many words after `weir state`");
        return EXIT_USAGE;
    }
    weir_jobs jobs = {.path = count ? words[0] : NULL};
    weir_script script = {0};
    if (jobs.path && is_script(jobs.path)) jobs.script = &script;
    int status = EXIT_FAILURE;
    if (!jobs.script || load_script(jobs.path, &script)) {
        stop_on_signals(session);
        const char *folder = count > 1 ? words[1] : NULL;
        status = exit_status(session, lists   ? weir_state_list(session, jobs)
                                      : saves ? weir_state_save(session, jobs, folder)
                                              : weir_state_inspect(session, jobs));
    }
    free((char *)script.text);
    return status;
}

static int help_command(weir_session *session, const Arguments *arguments) {
    const char *topic = arguments->operand_count ? arguments->operands[0] : "";
    if (strcmp(topic, "functions") == 0)
        return exit_status(session, weir_reference(session, WEIR_REFERENCE_FUNCTIONS));
    if (strcmp(topic, "options") == 0)
        return exit_status(session, weir_reference(session, WEIR_REFERENCE_OPTIONS));
    fputs(usage, stdout);
    return EXIT_SUCCESS;
}

static int run_command(weir_session *session, const Arguments *arguments) {
    for (size_t i = 0; i < arguments->assignment_count; i++) {
        const Assignment *assignment = &arguments->assignments[i];
        if (assignment->is_variable) {
            weir_define(session, assignment->key, assignment->value);
            continue;
        }
        weir_status status = weir_set(session, assignment->key, assignment->value);
        if (status != WEIR_OK) return exit_status(session, status);
    }
    switch (arguments->command) {
    case COMMAND_STATE: return state_command(session, arguments);
    case COMMAND_HELP: return help_command(session, arguments);
    case COMMAND_VERSION: printf("weir %s\n", weir_version()); return EXIT_SUCCESS;
    default: return script_command(session, arguments);
    }
}

static int run_in_session(const Arguments *arguments) {
    Output output = {.form = arguments->output};
    weir_options options = output_callbacks(&output);
    options.embedded_kafka = arguments->embedded_kafka;
    options.fresh = arguments->fresh;
    options.accept_state_loss = arguments->accept_state_loss;
    options.distributed = arguments->distributed;
    weir_session *session = weir_open(&options);
    if (!session) {
        perror("error: cannot open a session");
        return EXIT_FAILURE;
    }
    int status = run_command(session, arguments);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    weir_close(session);
    return status;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* A file past its size limit is then an error like a full disk. */
    Arguments arguments;
    int status = arguments_parse(argc, argv, &arguments) ? run_in_session(&arguments) : EXIT_USAGE;
    free(arguments.assignments);
    return status;
}
