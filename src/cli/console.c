#include "console.h"

#include "commands.h"
#include "output.h"
#include "status.h"
#include "stop_signals.h"
#include "summary.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FRAME_NS = 100 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

struct Console {
    weir_session *session;
    Log log;
    bool is_quiet;
    bool keeps_signals;
    StopHandlers callers_handlers;
    uint64_t last_earlier_job; /* Of the calls that are over. */
    bool has_painter;
    pthread_t painter;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t call_ended;
    bool in_call;
    Screen screen;
    Output output;
    Status status;
};

static Console *enter(void *context) {
    Console *console = context;
    pthread_mutex_lock(&console->lock);
    return console;
}

static int leave(Console *console, int result) {
    pthread_mutex_unlock(&console->lock);
    return result;
}

/* Writes the lines to standard error, and frees them. */
static void tell(Console *console, Text *lines) {
    Screen *screen = &enter(console)->screen;
    table_make_way(&console->output.table, &screen->err, screen);
    leave(console, screen_write(screen, &screen->err, text_view(lines)));
    text_free(lines);
}

static int on_rows(void *context, weir_rows *rows) {
    return leave(context, output_rows(&enter(context)->output, rows));
}

static int on_flush(void *context) {
    Console *console = enter(context);
    return leave(console, table_flush(&console->output.table, &console->screen));
}

static int on_result_end(void *context, weir_rows *rows) {
    return leave(context, output_end_result(&enter(context)->output, rows));
}

static int on_print(void *context, bool to_stderr, weir_text lines) {
    Console *console = enter(context);
    const Stream *stream = to_stderr ? &console->screen.err : &console->screen.out;
    table_make_way(&console->output.table, stream, &console->screen);
    return leave(console, output_lines(&console->output, stream, lines, SAFE_LINES));
}

static void on_message(void *context, weir_level level, const char *message) {
    console_say(context, level == WEIR_NOTE ? SAY_NOTE : SAY_WARNING, "%s", message);
}

static OutputForm first_form(const Arguments *arguments, Look look) {
    if (arguments->output != OUTPUT_DEFAULT) return arguments->output;
    bool is_piped_run = arguments->command == command_find("run", NULL) && !look.is_terminal;
    return is_piped_run ? OUTPUT_CHANGELOG : OUTPUT_TABLE;
}

Console *console_open(const Arguments *arguments) {
    Console *console = checked(malloc(sizeof *console));
    Screen screen = screen_new();
    *console = (Console){
        .log = {screen.err.look, .is_json = arguments->log_format == LOG_JSON},
        .is_quiet = arguments->quiet,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .call_ended = PTHREAD_COND_INITIALIZER,
        .screen = screen,
        .output = {&console->screen, .form = first_form(arguments, screen.out.look)},
        .status = {screen.err.look, .paces = {{0}}},
    };
    console->session = weir_open(&(weir_options){
        .context = console,
        .on_rows = on_rows,
        .on_flush = on_flush,
        .on_result_end = on_result_end,
        .on_print = on_print,
        .on_message = on_message,
        .embedded_kafka = arguments->embedded_kafka,
        .fresh = arguments->fresh,
        .accept_state_loss = arguments->accept_state_loss,
        .distributed = arguments->distributed,
    });
    if (console->session) return console;
    console_say(console, SAY_ERROR, "cannot open a session: %s", strerror(errno));
    free(console);
    return NULL;
}

void console_close(Console *console) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    weir_close(console->session);
    screen_end(&console->screen);
    free(console);
}

weir_session *console_session(const Console *console) {
    return console->session;
}

/* Returns the lines that it takes. */
static size_t paint_status(Console *console, const Jobs *jobs, TerminalSize room) {
    Text *out = screen_part(&console->screen, LIVE_STATUS);
    if (!stop_signals_last()) return status_draw(&console->status, jobs, room, out);
    return status_draw_stopping(&console->status, stop_signals_next_interrupt_ends(), room, out);
}

static void paint_frame(Console *console, const Jobs *jobs) {
    Screen *screen = &console->screen;
    Table *table = &console->output.table;
    /* A job that is never idle would hold a few rows back for long. */
    if (screen->out.look.is_terminal) table_flush(table, screen);
    TerminalSize room = screen_room(screen);
    if (screen->shows_status) room.rows -= paint_status(console, jobs, room);
    table_draw(table, room, screen);
    screen_refresh(screen);
}

/* Returns false as soon as the call has ended. */
static bool wait_for_frame(Console *console) {
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += (due.tv_nsec + FRAME_NS) / SECOND_NS;
    due.tv_nsec = (due.tv_nsec + FRAME_NS) % SECOND_NS;
    while (console->in_call &&
           pthread_cond_clockwait(&console->call_ended, &console->lock, CLOCK_MONOTONIC, &due) == 0)
        continue;
    return console->in_call;
}

static void *paint_frames(void *context) {
    Console *console = enter(context);
    while (wait_for_frame(console) && console->screen.live) {
        Jobs jobs = jobs_take(console->session, console->last_earlier_job);
        if (jobs_read_keyboard(&jobs)) {
            screen_end(&console->screen); /* The user must see what they type. */
        } else {
            paint_frame(console, &jobs);
        }
        jobs_free(&jobs);
    }
    leave(console, 0);
    return NULL;
}

void console_begin(Console *console) {
    console->callers_handlers = stop_signals_catch(console->session);
    enter(console)->in_call = true;
    bool wants_status = !console->is_quiet && !console->log.is_json;
    /* Without the thread nothing is live, and all else is as usual. */
    console->has_painter = screen_begin(&console->screen, wants_status) &&
                           pthread_create(&console->painter, NULL, paint_frames, console) == 0;
    leave(console, 0);
}

void console_begin_last(Console *console) {
    console->keeps_signals = true;
    console_begin(console);
}

static void sum_up(Console *console) {
    Jobs jobs = jobs_take(console->session, console->last_earlier_job);
    console->last_earlier_job = jobs.last_id;
    Text lines = {0};
    for (const weir_job_metrics *job = jobs.items; job < jobs.items + jobs.count; job++) {
        bool was_watched = console->log.look.is_terminal && job->elapsed_ms >= STATUS_DELAY_MS;
        summary_write(console->log, job, was_watched, &lines);
    }
    tell(console, &lines);
    jobs_free(&jobs);
}

int console_end(Console *console, weir_status status) {
    enter(console)->in_call = false;
    screen_end(&console->screen);
    pthread_cond_signal(&console->call_ended);
    leave(console, 0);
    if (!console->keeps_signals) stop_signals_hand_to(&console->callers_handlers);
    if (console->has_painter) pthread_join(console->painter, NULL);
    if (!console->is_quiet) sum_up(console);
    return console_report(console, status);
}

void console_show_error(Console *console, const weir_error *error) {
    Text lines = {0};
    log_error(console->log, error, &lines);
    tell(console, &lines);
}

int console_report(Console *console, weir_status status) {
    if (status == WEIR_OK) return EXIT_SUCCESS;
    console_show_error(console, weir_last_error(console->session));
    return EXIT_FAILURE;
}

int console_misuse(Console *console, const char *mistake) {
    Text lines = {0};
    log_misuse(console->log, mistake, &lines);
    tell(console, &lines);
    return EXIT_USAGE;
}

void console_say(Console *console, SayLevel level, const char *format, ...) {
    if (level == SAY_NOTE && console->is_quiet) return;
    Text message = {0}, line = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&message, format, args);
    va_end(args);
    log_message(console->log, level, text_string(&message), &line);
    tell(console, &line);
    text_free(&message);
}

int console_print(Console *console, weir_text lines) {
    return on_print(console, false, lines);
}
