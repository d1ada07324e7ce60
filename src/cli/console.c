#include "console.h"

#include "commands.h"
#include "output.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct Console {
    weir_session *session;
    Output output;
    struct sigaction on_interrupt, on_terminate;
};

static weir_session *running_session; /* For the signal handler. */
static volatile sig_atomic_t stop_signal;

static void stop_session(int signal_number) {
    stop_signal = signal_number;
    weir_stop(running_session);
}

Console *console_open(const Arguments *arguments) {
    Console *console = checked(calloc(1, sizeof *console));
    bool piped_run = arguments->command == command_find("run", NULL) && !isatty(STDOUT_FILENO);
    console->output.form = arguments->output ? arguments->output
                           : piped_run       ? OUTPUT_CHANGELOG
                                             : OUTPUT_TABLE;
    weir_options options = output_callbacks(&console->output);
    options.embedded_kafka = arguments->embedded_kafka;
    options.fresh = arguments->fresh;
    options.accept_state_loss = arguments->accept_state_loss;
    options.distributed = arguments->distributed;
    console->session = weir_open(&options);
    if (console->session) return console;
    perror("error: cannot open a session");
    free(console);
    return NULL;
}

void console_close(Console *console) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    weir_close(console->session);
    free(console);
}

weir_session *console_session(const Console *console) {
    return console->session;
}

void console_begin(Console *console) {
    running_session = console->session;
    stop_signal = 0;
    struct sigaction action = {.sa_handler = stop_session, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, &console->on_interrupt);
    sigaction(SIGTERM, &action, &console->on_terminate);
}

int console_end(Console *console, weir_status status) {
    sigaction(SIGINT, &console->on_interrupt, NULL);
    sigaction(SIGTERM, &console->on_terminate, NULL);
    return console_report(console, status);
}

int console_stop_signal(const Console *console) {
    (void)console;
    return stop_signal;
}

int console_report(Console *console, weir_status status) {
    if (status == WEIR_OK) return EXIT_SUCCESS;
    fputs(weir_last_error(console->session)->report, stderr);
    return EXIT_FAILURE;
}

int console_misuse(Console *console, const char *mistake) {
    (void)console;
    fprintf(stderr, "weir: %s\nhint: `weir help` shows the usage\n", mistake);
    return EXIT_USAGE;
}

void console_say(Console *console, SayLevel level, const char *format, ...) {
    static const char *const names[] = {"note", "warning", "error"};
    (void)console;
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    fprintf(stderr, "%s: %s\n", names[level], text_string(&text));
    text_free(&text);
}

int console_print(Console *console, weir_text lines) {
    return output_callbacks(&console->output).on_print(&console->output, false, lines);
}

void console_set_output(Console *console, OutputForm form) {
    console->output.form = form;
}

bool console_has_colour(const Console *console) {
    (void)console;
    return isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
}
