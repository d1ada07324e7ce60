/* main.c: the weir command, a client of the public library and of nothing else. */
#include "commands.h"
#include "http/server.h"

#include <signal.h>
#include <stdlib.h>

static int run_command(Console *console, const Arguments *arguments) {
    if (!arguments->command) return console_misuse(console, arguments->mistake);
    weir_session *session = console_session(console);
    for (size_t i = 0; i < arguments->assignment_count; i++) {
        const Assignment *assignment = &arguments->assignments[i];
        if (assignment->is_variable) {
            weir_define(session, assignment->key, assignment->value);
            continue;
        }
        weir_status status = weir_set(session, assignment->key, assignment->value);
        if (status != WEIR_OK) return console_report(console, status);
    }
    if (arguments->http) return http_serve_during_command(console, arguments);
    return arguments->command->run(console, arguments);
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* A file past its size limit is then an error like a full disk. */
    Arguments arguments = arguments_parse(argc, argv);
    Console *console = console_open(&arguments);
    int status = console ? run_command(console, &arguments) : EXIT_FAILURE;
    if (console) console_close(console);
    arguments_free(&arguments);
    return status;
}
